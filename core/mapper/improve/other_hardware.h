#pragma once

#include "core/base/random.h"
#include "core/mapper/solution_pool.h"
#include "core/mapper/space/forks.h"

namespace shardscape {

/// Maps the network on each way to fill the sockets, for a goal that the fastest plan does not answer. Where there are
/// too many ways, it takes those whose estimates suit the goal best, and corrects the estimates as it goes.
void tryOtherHardware(const Workspace& workspace, const std::vector<Fork>& forks, const SimulatedPlan& fastest,
                      Random random, SolutionPool& solutions);

} // namespace shardscape
