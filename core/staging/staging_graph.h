#pragma once

#include "core/staging/planner.h"
#include "core/workload/network.h"

namespace shardscape {

/// A network as the planner sees it: its layers without the boundaries, and with the edges reversed. Stages are chosen
/// last to first, as what one keeps in training depends on how many follow it.
struct StagingGraph {
    StageGraph reversed{};
    /// Its lattice with no lookahead.
    Lattice prefixes{};
    /// By node.
    std::vector<LayerId> layers{};
    /// By node: the network's inputs that it reads and the outputs that it gives, in bytes for one of its batches.
    std::vector<std::array<double, 2>> terminalBytes{};
    /// By net.
    std::vector<double> netBytes{};
    /// The largest input and the largest output. Either may be invalid.
    std::array<LayerId, 2> terminals{};
};

[[nodiscard]] StagingGraph stagingGraphOf(const Network& network);

} // namespace shardscape
