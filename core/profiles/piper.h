#pragma once

#include "core/profiles/profile.h"
#include "core/staging/planner.h"

namespace shardscape {

/// Requires a profile with `PiperCosts`.
[[nodiscard]] ProfilePlan planPiper(const Profile& profile, const PlannerLimits& limits);

} // namespace shardscape
