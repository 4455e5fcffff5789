#pragma once

#include <cstdlib>
#include <filesystem>

namespace shardscape::testing {

/// A file in the optional folder of reference data, which docs/data.md describes.
inline std::filesystem::path sharedPath(const std::filesystem::path& relative)
{
    const char* named = std::getenv("SHARDSCAPE_REFERENCE_DATA");
    return (named != nullptr ? named : SHARDSCAPE_SOURCE_DIR "/../shared") / relative;
}

} // namespace shardscape::testing
