#pragma once

#include "core/mapper/solution_pool.h"

namespace shardscape {

/// Where a few layers on a few accelerators have only thousands of plans, simulates them all: every even split on every
/// subset, with every design. That answers any goal exactly. It does nothing on a larger space.
void tryEveryPlanIfFew(const Workspace& workspace, SolutionPool& solutions);

} // namespace shardscape
