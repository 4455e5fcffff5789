#include "core/goal/margins.h"

#include <algorithm>

namespace shardscape {
namespace {

void keepBetter(const Objective& objective, const Metrics& totals, std::optional<Metrics>& known)
{
    if (!known || objective.rank(totals) < objective.rank(*known)) {
        known = totals;
    }
}

} // namespace

void noteIfEased(const Goal& goal, const Metrics& totals, const std::vector<Breach>& breaches, PlansIfEased& ifEased)
{
    ifEased.resize(goal.limits.size());
    if (breaches.size() == 1) {
        const auto broken = std::ranges::find(goal.limits, breaches.front().limit) - goal.limits.begin();
        keepBetter(goal.objective, totals, ifEased.at(broken));
    }
}

void mergeIfEased(const Goal& goal, const PlansIfEased& other, PlansIfEased& ifEased)
{
    ifEased.resize(goal.limits.size());
    for (std::size_t index = 0; index < other.size(); ++index) {
        if (const std::optional<Metrics>& totals = other[index]) {
            keepBetter(goal.objective, *totals, ifEased.at(index));
        }
    }
}

std::vector<LimitMargin> marginsOf(const Goal& goal, const Metrics& shown, const Metrics* recommended,
                                   const PlansIfEased& ifEased)
{
    std::vector<LimitMargin> margins;
    for (const Limit& limit : goal.limits) {
        const std::optional<Metrics> rival = margins.size() < ifEased.size() ? ifEased[margins.size()] : std::nullopt;
        const bool binds = rival && (recommended == nullptr || goal.objective.prefers(*rival, *recommended));
        const bool gainsLittle = binds && recommended != nullptr &&
                                 goal.objective.burden(*rival) * 1.01 > goal.objective.burden(*recommended);
        margins.push_back({limit, limit.metric->value(shown), binds ? rival : std::nullopt, gainsLittle});
    }
    return margins;
}

} // namespace shardscape
