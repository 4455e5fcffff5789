#pragma once

#include "core/simulate/evaluation.h"
#include "core/simulate/task_graph.h"

#include <optional>
#include <string>

namespace shardscape {

enum class ReplayMode {
    /// Runs every tile on random integers, and compares each layer's result with that of the unsharded network.
    Values,
    /// Tracks which boxes of each tensor every task has at hand, and which sums they hold.
    Regions,
};

/// Runs a plan's task graph, which must have its details. A task sees only what its device was loaded with, and what
/// the tasks that it waits for have left there. Returns the first way in which that fails to compute the network.
/// Requires a plan in which `findPlanFault` finds nothing.
[[nodiscard]] std::optional<std::string> replay(const Network& network, const System& system, const Plan& plan,
                                                const TaskGraph& graph, ReplayMode mode, std::uint64_t seed = 1);

struct Verdict {
    /// `Values` includes the check by regions.
    ReplayMode mode = ReplayMode::Regions;
    /// Nothing if the plan computes the network and fits in memory.
    std::optional<std::string> fault{};
    std::size_t computeTasks = 0;
    std::size_t transfers = 0;
    Seconds latency{};
};

/// One forward pass among those that a plan is made of.
struct ForwardPass {
    const Network* network;
    Plan plan;
    /// Starts the text of a fault: "in decoding, ".
    std::string where{};
    /// Whether it is the pass before it on other accelerators. It is then checked by regions, and not counted.
    bool isReplica = false;
};

/// Replays the passes, and checks that their run fits in memory. With no `mode`, replays values where that takes a few
/// seconds at most. Throws `InputError` if values are asked for and would not fit in memory. Requires plans in which
/// `findPlanFault` finds nothing.
[[nodiscard]] Verdict verifyPasses(const std::vector<ForwardPass>& passes, const Fabric& fabric, const Evaluation& run,
                                   std::optional<ReplayMode> mode);

} // namespace shardscape
