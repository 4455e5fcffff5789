#pragma once

#include <cstdint>
#include <string_view>

namespace shardscape {

/// The newest. Raise it only for a change that an older release would misread. A session is written with the oldest
/// version that can express it.
constexpr std::int64_t sessionVersion = 2;

constexpr std::string_view sessionFormat = "shardscape-session";

} // namespace shardscape
