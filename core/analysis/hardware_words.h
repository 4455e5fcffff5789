#pragma once

#include "core/base/wording.h"
#include "core/plan/plan.h"

#include <map>
#include <string>
#include <vector>

// Words for the hardware that a plan uses.
namespace shardscape {

/// The accelerators that a plan uses.
[[nodiscard]] std::map<DesignId, std::vector<NodeId>> nodesByDesign(const Plan& plan);
[[nodiscard]] std::map<Fitting, std::vector<NodeId>> nodesByFitting(const Plan& plan);

/// "U55C (systolic)", or with no part just the design's name.
[[nodiscard]] std::string fittingText(const System& system, Fitting fitting);

/// "4 × winograd + 4 × systolic".
[[nodiscard]] std::string designsText(const System& system, const Plan& plan);

} // namespace shardscape
