#pragma once

#include "core/profiles/profile.h"
#include "core/staging/planner.h"

namespace shardscape {

/// Requires a profile with `PlacementCosts`.
[[nodiscard]] ProfilePlan planPlacement(const Profile& profile, const PlannerLimits& limits);

} // namespace shardscape
