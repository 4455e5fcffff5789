#pragma once

#include "core/export/report.h"
#include "core/profiles/profile.h"

namespace shardscape::report {

/// It has no illustration, and so needs no session to be drawn. Requires a plan with stages.
[[nodiscard]] Report profileReport(const Profile& profile, const ProfilePlan& plan,
                                   const std::vector<std::string>& warnings);

} // namespace shardscape::report
