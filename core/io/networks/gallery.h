#pragma once

#include "core/io/networks/network_file.h"

namespace shardscape {

/// A well-known network that comes with Shardscape.
struct GalleryEntry {
    std::string title{};
    /// One line.
    std::string description{};
    /// Under examples/networks.
    std::string fileName{};
    /// Binds every size that the file leaves open.
    NetworkOptions options{};
};

/// In the order in which to show them.
[[nodiscard]] const std::vector<GalleryEntry>& gallery();

} // namespace shardscape
