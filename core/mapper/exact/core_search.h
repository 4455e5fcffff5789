#pragma once

#include "core/mapper/exact/step_solver.h"
#include "core/mapper/solution_pool.h"

namespace shardscape {

/// What an exact solve may cost.
inline constexpr FullWork exactLimit{.tables = 1.5e8, .elimination = 2e10};

/// The network on the one accelerator that runs it fastest. It needs no candidate sets, so it is ready at once.
[[nodiscard]] Assignment singleAcceleratorAssignment(const Workspace& workspace);

struct CoreOutcome {
    /// The best assignment of each configuration that came close, best first. Memory and budgets are not considered.
    std::vector<Solved> ranked{};
    /// Whether the first has the least step-model latency of the core space.
    bool proven = false;
    /// With a price on tasks, if the system is so large that plans would otherwise be too slow to simulate.
    CostWeights weights{};
    /// Larger sets were not worth trying.
    std::size_t largestSet = SIZE_MAX;
};

/// Searches the core space: exactly if it can, and otherwise by growing the exact solution for small sets into larger
/// and larger ones. The solution pool gets the plans on the way there, but not the last.
[[nodiscard]] CoreOutcome searchCoreSpace(const Workspace& workspace, const ShardSpace& space, SolutionPool& solutions);

} // namespace shardscape
