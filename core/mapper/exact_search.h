#pragma once

#include "core/mapper/exact/core_search.h"
#include "core/mapper/solution_pool.h"

namespace shardscape {

/// The optimum of the core space. Where memory, a limit or another objective than speed rules that out, it records the
/// best core plans that it finds instead, with streamed weights if need be.
void runExact(const Workspace& workspace, const SolverSettings& settings, SolutionPool& solutions);

/// Whether the core space's best plan, which is `simulated`, is the proven answer to the pool's goal.
[[nodiscard]] bool provesOptimum(const Workspace& workspace, const CoreOutcome& core, const SimulatedPlan& simulated,
                                 const SolutionPool& solutions);

} // namespace shardscape
