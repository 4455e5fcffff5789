#pragma once

#include "core/mapper/solution_pool.h"

namespace shardscape {

/// The two-level genetic algorithm of MARS (Shen et al., DAC 2023). An outer population picks disjoint accelerator
/// sets, their designs and their ranges of layers. For each of its members, an inner population picks every layer's
/// exclusive and shared shards. Both are judged by the cached step model, and each generation's best by the simulator.
void runGenetic(const Workspace& workspace, const SolverSettings& settings, SolutionPool& solutions);

} // namespace shardscape
