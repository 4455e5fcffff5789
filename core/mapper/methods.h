#pragma once

#include "core/mapper/solution_pool.h"

namespace shardscape {

/// The optimum of the core space. Where memory, a budget or another objective than latency rules that out, it records
/// the best core plans that it finds instead, with streamed weights if need be.
void runExact(const Workspace& workspace, const SolverSettings& settings, SolutionPool& solutions);

/// Starts from the core space's optimum, widens and polishes it, and traces the front.
void runAuto(const Workspace& workspace, const SolverSettings& settings, SolutionPool& solutions);

} // namespace shardscape
