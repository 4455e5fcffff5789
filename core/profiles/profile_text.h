#pragma once

#include "core/profiles/profile.h"

namespace shardscape {

// Words for a profile's plan, shared by the terminal, the window and reports.

/// "6 x 16.0 GiB and 1 CPU".
[[nodiscard]] std::string machineText(const Profile& profile);

/// The time per sample and whether it is proven, or else why there is no plan.
[[nodiscard]] std::string verdictText(const ProfilePlan& plan);

/// "CPU", "1 accelerator" or "4 replicas x 2 shards".
[[nodiscard]] std::string devicesText(const ProfileStage& stage);

/// The nodes' ids in rising order, with runs shortened: "0-17, 20".
[[nodiscard]] std::string idsText(const Profile& profile, const std::vector<int>& nodes);

/// The stage's nodes, by the name of their way. A placement profile has one list, with no name.
[[nodiscard]] std::map<std::string, std::vector<int>> nodesByWay(const Profile& profile, const ProfileStage& stage);

} // namespace shardscape
