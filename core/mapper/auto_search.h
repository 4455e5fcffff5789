#pragma once

#include "core/mapper/solution_pool.h"

namespace shardscape {

/// Starts from the core space's optimum, widens and polishes it, and traces the front.
void runAuto(const Workspace& workspace, const SolverSettings& settings, SolutionPool& solutions);

} // namespace shardscape
