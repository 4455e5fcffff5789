#pragma once

#include <nlohmann/json_fwd.hpp>

#include <optional>
#include <string>

namespace shardscape::testing {

// The rules of the two profile formats once more, straight from the JSON and sharing no code with the planner.

/// What is wrong with a printed plan: a rule that it breaks, or a figure that differs from its own. Empty if nothing.
[[nodiscard]] std::string printedPlanFault(const nlohmann::json& profile, const nlohmann::json& plan);

/// The least time per sample over every assignment of nodes to stages. Nothing if none fits.
[[nodiscard]] std::optional<double> bruteForceOptimum(const nlohmann::json& profile);

} // namespace shardscape::testing
