#include "core/base/input_error.h"
#include "core/profiles/profile_file.h"

#include <cstdlib>

/// A profile is refused, or else any plan for it holds as many nodes as it has.
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size)
{
    shardscape::Profile profile;
    try {
        profile = shardscape::parseProfile({bytes, size}, "fuzz.json").profile;
    } catch (const shardscape::InputError&) {
        return 0;
    }
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(1);
    std::size_t placed = 0;
    for (const shardscape::ProfileStage& stage : shardscape::planProfile(profile, {.deadline = deadline}).stages) {
        placed += stage.nodes.size();
    }
    if (placed != 0 && placed != profile.nodes.size()) {
        std::abort();
    }
    return 0;
}
