#pragma once

#include "core/mapper/search.h"

#include <array>

namespace shardscape {

/// The budget that the totals exceed by the largest factor, if they exceed any.
[[nodiscard]] std::optional<OverBudget> worstExcess(const Budgets& budgets, const Metrics& metrics);

/// Orders totals from best to worst for the objective, with ties broken by the other metrics.
[[nodiscard]] std::array<double, 3> objectiveKey(Objective objective, const Metrics& metrics);

/// Orders misses from near to far. A plan that fits in memory is closer than any that doesn't.
[[nodiscard]] std::pair<int, double> distanceOf(const Rejection& miss);

} // namespace shardscape
