#pragma once

#include "core/mapper/solution_pool.h"

namespace shardscape {

/// Where a few layers on a few accelerators have only thousands of plans, simulates them all: every even split on every
/// subset, with every design. That answers any goal exactly. It does nothing on a larger space.
void tryEveryPlanIfFew(const Workspace& workspace, SolutionPool& solutions);

/// Whether that many full searches of the network on the system, each with the above, take a few seconds in all.
[[nodiscard]] bool canAffordSearches(double searches, const Network& network, const System& system);

} // namespace shardscape
