#pragma once

#include "core/mapper/space/layer_graph.h"

namespace shardscape {

/// Branches that depend on none of each other's layers, and so can run side by side.
struct Fork {
    std::vector<std::vector<LayerId>> branches;
};

/// Decomposes the network in series and in parallel. A fork comes before those within its branches.
/// Networks of over 16,384 layers are not examined, as the work grows with their square.
[[nodiscard]] std::vector<Fork> findForks(const Network& network, const LayerGraph& graph);

} // namespace shardscape
