#include "core/io/networks/onnx/onnx_file.h"
#include "core/workload/invariants.h"

#include <cstdlib>

/// A model is refused, or else gives a sound network. The file's length picks the batch size.
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size)
{
    const shardscape::NetworkOptions options{.dims = {{"seq", 4}},
                                             .batch = size % 4 == 0 ? std::optional(3) : std::nullopt};
    try {
        if (shardscape::findNetworkFault(shardscape::parseOnnx({bytes, size}, "fuzz.onnx", options))) {
            std::abort();
        }
    } catch (const shardscape::InputError&) {
    }
    return 0;
}
