#include "core/goal/goal.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace shardscape {
namespace {

/// Sums of areas and prices may round a hair past a limit that they meet exactly.
constexpr double roundingOfTotals = 1e-12;

/// The same with room for sums of many simulated times, which two orders of events round differently.
constexpr double roundingOfObjectives = 1e-9;

/// The tightest value among the limits on a metric that don't have the `opposite` relation.
template <typename Tighter>
std::optional<double> tightestOf(const Goal& goal, const Metric& metric, Relation opposite, Tighter isTighter)
{
    std::optional<double> tightest;
    for (const Limit& limit : goal.limits) {
        if (limit.metric == &metric && limit.relation != opposite && (!tightest || isTighter(limit.value, *tightest))) {
            tightest = limit.value;
        }
    }
    return tightest;
}

} // namespace

double Objective::value(const Metrics& metrics) const
{
    const double divisor = per != nullptr ? per->value(metrics) : 1;
    return divisor > 0 ? metric->value(metrics) / divisor : std::numeric_limits<double>::infinity();
}

std::array<double, 4> Objective::rank(const Metrics& metrics) const
{
    return {cost(metrics), metrics.latency.value, metrics.energy.value, metrics.area.value};
}

bool Objective::prefers(const Metrics& a, const Metrics& b) const
{
    const double own = cost(a);
    return own < cost(b) && (std::isinf(own) || cost(b) - own > std::abs(own) * roundingOfObjectives);
}

bool Objective::seeksSpeed() const
{
    return *this == best(*metric) && (metric == &metric::latency || metric->kind == MetricKind::Rate);
}

double Limit::margin(double reached) const
{
    switch (relation) {
    case Relation::AtMost:
        return value - reached;
    case Relation::AtLeast:
        return reached - value;
    case Relation::Exactly:
        break;
    }
    return std::min(value - reached, reached - value);
}

bool Limit::allows(double reached) const
{
    return margin(reached) >= -value * roundingOfTotals;
}

double Breach::factor() const
{
    const auto [smaller, larger] = std::minmax(reached, limit.value);
    return smaller > 0 ? larger / smaller : 1 + larger;
}

bool Goal::allows(const Metrics& metrics) const
{
    return std::ranges::all_of(limits, [&](const Limit& limit) { return limit.allows(limit.metric->value(metrics)); });
}

bool Goal::allows(const Metric& metric, double value) const
{
    return std::ranges::all_of(limits,
                               [&](const Limit& limit) { return limit.metric != &metric || limit.allows(value); });
}

std::vector<Breach> Goal::breachesOf(const Metrics& metrics) const
{
    std::vector<Breach> breaches;
    for (const Limit& limit : limits) {
        if (const double reached = limit.metric->value(metrics); !limit.allows(reached)) {
            breaches.push_back({limit, reached});
        }
    }
    std::ranges::stable_sort(breaches, std::greater(), &Breach::factor);
    return breaches;
}

std::optional<double> Goal::most(const Metric& metric) const
{
    return tightestOf(*this, metric, Relation::AtLeast, std::less());
}

std::optional<double> Goal::least(const Metric& metric) const
{
    return tightestOf(*this, metric, Relation::AtMost, std::greater());
}

std::vector<const Metric*> Goal::metrics() const
{
    std::vector<const Metric*> named{objective.metric};
    const auto add = [&](const Metric* metric) {
        if (metric != nullptr && std::ranges::count(named, metric) == 0) {
            named.push_back(metric);
        }
    };
    add(objective.per);
    std::ranges::for_each(limits, add, &Limit::metric);
    return named;
}

bool Goal::names(const Metric& metric) const
{
    return std::ranges::count(metrics(), &metric) > 0;
}

void Goal::setLimit(const Limit& limit)
{
    const auto same = std::ranges::find_if(
        limits, [&](const Limit& known) { return known.metric == limit.metric && known.relation == limit.relation; });
    if (same == limits.end()) {
        limits.push_back(limit);
    } else {
        *same = limit;
    }
}

bool Goal::isBudgeted() const
{
    const std::array budgets{&metric::latency, &metric::power, &metric::area, &metric::price, &metric::accelerators};
    const auto isBudget = [&](const Limit& limit) {
        return limit.relation == Relation::AtMost && std::ranges::count(budgets, limit.metric) > 0;
    };
    const bool saves = objective == Objective::best(metric::energy) || objective == Objective::best(metric::price);
    return (objective.seeksSpeed() || saves) && std::ranges::all_of(limits, isBudget);
}

bool Goal::dependsOnBatch() const
{
    const auto growsWithBatch = [](const Metric* metric) {
        return metric != nullptr && (metric->kind == MetricKind::Rate || metric->kind == MetricKind::Batch);
    };
    const auto asksForMore = [&](const Limit& limit) {
        return growsWithBatch(limit.metric) && limit.relation != Relation::AtMost;
    };
    return growsWithBatch(objective.maximises ? objective.metric : objective.per) ||
           std::ranges::any_of(limits, asksForMore);
}

} // namespace shardscape
