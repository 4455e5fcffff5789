#include "core/base/input_error.h"
#include "core/io/systems/system_file.h"

#include <cstdlib>

/// A system is refused, or else survives being written and read again.
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size)
{
    shardscape::System system;
    try {
        system = shardscape::parseSystem({bytes, size}, "fuzz.json").system;
    } catch (const shardscape::InputError&) {
        return 0;
    }
    if (shardscape::parseSystem(shardscape::systemToText(system), "again.json").system != system) {
        std::abort();
    }
    return 0;
}
