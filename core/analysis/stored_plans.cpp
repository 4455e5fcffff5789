#include "core/analysis/stored_plans.h"

#include "core/base/format.h"
#include "core/base/text.h"

#include <fmt/core.h>

#include <cmath>
#include <set>

namespace shardscape {

std::optional<std::string> findStoredPlanFault(const Schedule& schedule)
{
    const System& system = schedule.system();
    for (const Tier tier : {Tier::Dram, Tier::Buffer}) {
        if (const auto full = findOverflow(system, schedule.plan().configuration, schedule.evaluation, tier)) {
            return fmt::format("a plan needs {} of memory on {}, which has {}", toText(full->needed),
                               inQuotes(system.nodes[full->node].name), toText(full->capacity));
        }
    }
    for (const Metric* each : metricsFor(*schedule.network)) {
        const Metric& metric = *each;
        const double stored = metric.value(schedule.metrics());
        const double simulated = metric.value(schedule.evaluation.metrics);
        // Another compiler may round sums differently.
        if (std::abs(stored - simulated) > 1e-6 * simulated) {
            return fmt::format("a plan's {} is given as {}, but is {} when simulated", lowered(metric.label),
                               metric.text(stored), metric.text(simulated));
        }
    }
    return std::nullopt;
}

std::optional<std::string> findStoredPlanFault(const SearchRequest& request, const SearchResult& result,
                                               const Cancellation& cancellation)
{
    std::vector<SolutionPtr> plans = result.front;
    plans.push_back(result.best);
    for (const auto& [method, plan] : result.comparators) {
        plans.push_back(plan);
    }
    std::set<SolutionPtr> checked{nullptr};
    for (const SolutionPtr& plan : plans) {
        if (checked.insert(plan).second) {
            if (auto fault = findStoredPlanFault(*makeSchedule(request.network, request.system, plan, cancellation))) {
                return fault;
            }
        }
    }
    return std::nullopt;
}

} // namespace shardscape
