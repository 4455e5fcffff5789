#pragma once

#include "core/mapper/improve/memory_fit.h"

namespace shardscape {

/// The price of dynamic energy at which the step model minimises the total energy of that hardware: one second costs
/// its static power.
[[nodiscard]] double leastEnergyWeight(const System& system, const Configuration& configuration, const DeviceSet& set);

/// Records the best plans for subsets of the accelerators, for their designs, and for several prices of energy.
/// The subsets are those of `sets`, and `fastest` is where searches too large to solve fully start from.
void traceFront(const Workspace& workspace, const ShardSpace& space, const SetList& sets, const Incumbent& fastest,
                SolutionPool& solutions);

} // namespace shardscape
