#pragma once

#include "core/mapper/simulated_plan.h"

namespace shardscape {

/// Keeps the simulated plan's placement, and streams as few weights from the host as make it fit. If none do, the
/// result is the closest miss.
[[nodiscard]] SimulatedPlan streamUntilItFits(const Workspace& workspace, SimulatedPlan simulated);

} // namespace shardscape
