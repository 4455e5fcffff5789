#include "core/mapper/budgets.h"

#include "core/base/format.h"
#include "core/base/overloaded.h"

#include <fmt/core.h>

#include <algorithm>

namespace shardscape {

std::optional<OverBudget> worstExcess(const Budgets& budgets, const Metrics& metrics)
{
    // Sums of areas and prices may round a hair above a budget that they meet exactly.
    double worstFactor = 1 + 1e-12;
    std::optional<OverBudget> worst;
    const auto check = [&](std::string_view key, double limit) {
        const Metric& metric = metricWithKey(key);
        const double reached = metric.value(metrics);
        if (reached > limit * worstFactor) {
            worstFactor = limit > 0 ? reached / limit : worstFactor;
            worst = OverBudget{&metric, reached, limit};
        }
    };
    const auto checkGiven = [&](std::string_view key, const auto& limit) {
        if (limit) {
            check(key, limit->value);
        }
    };
    checkGiven("latency_s", budgets.latency);
    checkGiven("area_mm2", budgets.area);
    checkGiven("power_w", budgets.power);
    checkGiven("price", budgets.price);
    if (budgets.accelerators) {
        check("accelerators", *budgets.accelerators);
    }
    return worst;
}

std::array<double, 3> objectiveKey(Objective objective, const Metrics& metrics)
{
    switch (objective) {
    case Objective::Energy:
        return {metrics.energy.value, metrics.latency.value, metrics.area.value};
    case Objective::Price:
        return {metrics.price.value, metrics.latency.value, metrics.energy.value};
    case Objective::Throughput:
    case Objective::Training:
        return {-metrics.throughput, metrics.latency.value, metrics.energy.value};
    case Objective::Latency:
        break;
    }
    return {metrics.latency.value, metrics.energy.value, metrics.area.value};
}

std::pair<int, double> distanceOf(const Rejection& miss)
{
    return std::visit(
        Overloaded{[](const OutOfMemory& memory) { return std::pair(1, memory.needed / memory.capacity); },
                   [](const OverBudget& budget) {
                       return std::pair(0, budget.reached / (budget.limit > 0 ? budget.limit : 1));
                   },
                   [](const NoRoute&) { return std::pair(2, 0.0); }},
        miss);
}

bool Budgets::allow(const Metrics& metrics) const
{
    return !worstExcess(*this, metrics);
}

std::string toText(const System& system, const Rejection& rejection)
{
    const auto memory = [&](const OutOfMemory& miss) {
        return fmt::format(
            "No plan found fits in memory: in the closest, '{}' needs {} and has {}, so it is short by {}.",
            system.nodes[miss.device].name, toText(miss.needed), toText(miss.capacity),
            toText(miss.needed - miss.capacity));
    };
    const auto budget = [](const OverBudget& miss) {
        return fmt::format(
            "No plan found keeps the budgets. {} binds: the closest plan has {}, which is {} over the limit of {}.",
            miss.metric->label, miss.metric->text(miss.reached), miss.metric->text(miss.reached - miss.limit),
            miss.metric->text(miss.limit));
    };
    const auto route = [&](const NoRoute& miss) {
        return fmt::format(
            "No plan found can move its data: '{}' cannot reach '{}', as the nodes between them do not forward.",
            system.nodes[miss.source].name, system.nodes[miss.target].name);
    };
    return std::visit(Overloaded{memory, budget, route}, rejection);
}

} // namespace shardscape
