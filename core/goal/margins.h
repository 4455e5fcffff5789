#pragma once

#include "core/goal/goal.h"

namespace shardscape {

/// By limit of a goal, the totals of the best plan seen that breaks that limit and no other.
using PlansIfEased = std::vector<std::optional<Metrics>>;

/// Adds what one plan shows. `breaches` are those of the goal's limits.
void noteIfEased(const Goal& goal, const Metrics& totals, const std::vector<Breach>& breaches, PlansIfEased& ifEased);

/// Adds what another search for the same goal has seen.
void mergeIfEased(const Goal& goal, const PlansIfEased& other, PlansIfEased& ifEased);

/// How one limit stands in a plan.
struct LimitMargin {
    Limit limit;
    double reached = 0;
    /// Set if the limit binds: the search has seen this better plan, which only that limit rules out.
    std::optional<Metrics> ifEased{};
    /// Whether that plan is better by under 1%, which results may be too coarse to show.
    bool gainsLittle = false;
};

/// One for each limit. `recommended` is null if there is no plan within them.
[[nodiscard]] std::vector<LimitMargin> marginsOf(const Goal& goal, const Metrics& shown, const Metrics* recommended,
                                                 const PlansIfEased& ifEased);

} // namespace shardscape
