#pragma once

#include "tests/support/reference_data.h"

#include <QTest>

#include <filesystem>

namespace shardscape::testing {

inline std::filesystem::path sourcePath(const std::filesystem::path& relative)
{
    return SHARDSCAPE_SOURCE_DIR / relative;
}

inline std::filesystem::path examplePath(const std::filesystem::path& relative)
{
    return sourcePath("examples") / relative;
}

} // namespace shardscape::testing

#define SKIP_WITHOUT_SHARED()                                                                                          \
    if (!std::filesystem::exists(::shardscape::testing::sharedPath("public"))) {                                       \
        QSKIP("Set SHARDSCAPE_REFERENCE_DATA to the folder of reference data; see docs/data.md.");                     \
    }
