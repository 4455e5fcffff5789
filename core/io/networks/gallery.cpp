#include "core/io/networks/gallery.h"

namespace shardscape {

const std::vector<GalleryEntry>& gallery()
{
    static const std::vector<GalleryEntry> entries{
        {"AlexNet", "Five convolutions, then three dense layers that hold nearly all its weights", "alexnet.onnx"},
        {"VGG-16", "A plain chain of 3 x 3 convolutions on large feature maps", "vgg16.onnx"},
        {"ResNet-18", "The smallest residual network", "resnet18.onnx"},
        {"ResNet-34", "Residual blocks of two 3 x 3 convolutions", "resnet34.onnx"},
        {"ResNet-50", "The usual benchmark: residual blocks with 1 x 1 bottlenecks", "resnet50.onnx"},
        {"ResNet-101", "ResNet-50 with a much longer third stage", "resnet101.onnx"},
        {"Wide ResNet-50-2", "ResNet-50 with bottlenecks twice as wide", "wide_resnet50_2.onnx"},
        {"GoogLeNet", "Inception blocks of four branches side by side", "googlenet.onnx"},
        {"MobileNetV2", "Depthwise convolutions, with few MACs for each byte moved", "mobilenet_v2.onnx"},
        {"DenseNet-121", "Each layer reads all the earlier ones of its block", "densenet121.onnx"},
        {"U-Net", "Segmentation, with transposed convolutions and long skips", "unet.onnx"},
        {"CASIA-SURF", "Colour, depth and infrared streams that merge, against face spoofing", "casia_surf.onnx"},
        {"FaceBagNet", "Three streams on small patches of a face, with many small layers", "facebagnet.onnx"},
        {"ViT-B/16", "A vision transformer on the 196 patches of an image", "vit_b_16.onnx"},
        {"BERT-base", "A 12-layer encoder on 128 tokens", "bert_base.onnx"},
        {"GPT-2 small", "A 12-layer decoder reading a prompt of 128 tokens", "gpt2_small.onnx"},
        {"Llama 3 8B, prompt",
         "A 32-layer decoder reading 512 tokens; 15 GiB of weights",
         "llama3_8b.json",
         {.dims = {{"seq", 512}}}},
        {"Llama 3 8B, decoding",
         "One new token against a key-value cache of 2,048",
         "llama3_8b.json",
         {.dims = {{"past", 2048}}}},
        {"Llama 3 70B, decoding",
         "80 layers and 131 GiB of weights; one new token after 2,048",
         "llama3_70b.json",
         {.dims = {{"past", 2048}}}},
        {"Small residual network", "Typed as JSON: a start for a network of your own", "small_resnet.json"},
    };
    return entries;
}

} // namespace shardscape
