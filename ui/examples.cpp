#include "ui/examples.h"

#include "ui/look/text.h"

namespace shardscape::ui {

std::vector<ExampleSystem> exampleSystems()
{
    return {
        {"Two groups of four FPGAs", "Fast links within a group, slow ones to the host", ":/examples/two-groups.json"},
        {"Twelve FPGAs on a switch", "Three fixed designs, four cards of each", ":/examples/mixed-12.json"},
        {"8 × 8 chiplet mesh", "64 systolic arrays, with the host at a corner", ":/examples/mesh-64.json"}};
}

NetworkSource sourceOf(const GalleryEntry& entry)
{
    return {":/examples/networks/" + qt(entry.fileName), entry.options};
}

std::vector<ExampleStudy> exampleStudies()
{
    const NetworkSource llama{":/examples/networks/llama3_70b.json",
                              {.batch = 8, .requests = RequestLengths{.prompt = 1024, .output = 128}}};
    const OptionValues cheapest{{"minimise", {"price"}}, {"limit", {"latency_s<=10ms"}}};
    const OptionValues compact{{"limit", {"area_mm2<=120"}}};
    return {{{"4 × 4 chiplet package", "ResNet-50 on chiplets that have only SRAM, and share four HBM stacks",
              ":/examples/chiplets-16.json"},
             {":/examples/networks/resnet50.onnx"}},
            {{"Eight GPUs on NVSwitch", "Llama 3 70B serving eight requests of 1,024 tokens in and 128 out",
              ":/examples/gpus-nvswitch.json"},
             llama},
            {{"Eight GPUs on PCIe", "The same requests, behind a PCIe root", ":/examples/gpus-pcie.json"}, llama},
            {{"FPGA cards with cameras", "The cheapest cards that run colour, depth and infrared within 10 ms",
              ":/examples/fpga-cards.json"},
             {":/examples/networks/casia_surf.onnx"},
             cheapest},
            {{"Eight chips to design", "The best of 10,000 designs for ResNet-50 within 120 mm², and how many to use",
              ":/examples/codesign.json"},
             {":/examples/networks/resnet50.onnx"},
             compact}};
}

} // namespace shardscape::ui
