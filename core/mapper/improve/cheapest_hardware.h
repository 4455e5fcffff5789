#pragma once

#include "core/base/random.h"
#include "core/mapper/solution_pool.h"
#include "core/mapper/space/forks.h"

namespace shardscape {

/// Maps the network on one purchase after another, from the cheapest up, until one keeps the limits or they cost
/// more than the solution pool's best plan. Unlike the front, it mixes parts freely and leaves any socket empty.
void findCheapestHardware(const Workspace& workspace, const std::vector<Fork>& forks, Random random,
                          SolutionPool& solutions);

} // namespace shardscape
