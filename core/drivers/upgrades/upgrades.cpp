#include "core/drivers/upgrades/upgrades.h"

#include <algorithm>

namespace shardscape {

const Metric& metricOf(Objective objective)
{
    constexpr std::array<std::string_view, 5> keys{"latency_s", "energy_j", "price", "throughput_per_s",
                                                   "throughput_per_s"};
    return metricWithKey(keys.at(static_cast<std::size_t>(objective)));
}

void rankUpgrades(const SearchRequest& request, const Metrics& current, const std::stop_token& stop,
                  const UpgradeCallback& onProgress)
{
    const Metric& metric = metricOf(request.settings.objective);
    std::vector<Upgrade> candidates = possibleUpgrades(*request.system);
    std::size_t remaining = candidates.size();
    std::vector<Upgrade> ranked;
    for (Upgrade& upgrade : candidates) {
        SearchRequest changed = request;
        changed.system = upgrade.system;
        const SolutionPtr best = stop.stop_requested() ? nullptr : search(changed, stop).best;
        if (stop.stop_requested()) {
            return;
        }
        if (best) {
            upgrade.saving = (metric.value(current) - metric.value(best->metrics)) * (metric.lowerIsBetter ? 1 : -1);
            ranked.push_back(std::move(upgrade));
            std::ranges::stable_sort(ranked, std::greater(), &Upgrade::saving);
        }
        onProgress(ranked, --remaining);
    }
}

} // namespace shardscape
