#include "core/drivers/upgrades/upgrades.h"

#include "core/analysis/bottlenecks.h"

#include <algorithm>

namespace shardscape {
namespace {

template <typename Value>
void doubleIt(Value& value)
{
    value += value;
}

void doubleClocks(System& system)
{
    for (Design& design : system.designs) {
        if (auto* roofline = std::get_if<RooflineEngine>(&design.engine)) {
            doubleIt(roofline->rate);
        } else {
            doubleIt(design.clock);
        }
    }
}

void doubleDramBandwidth(System& system)
{
    for (Node& node : system.nodes) {
        doubleIt(node.memoryBandwidth);
    }
    for (Part& part : system.parts) {
        doubleIt(part.memoryBandwidth);
    }
    for (Design& design : system.designs) {
        if (auto* roofline = std::get_if<RooflineEngine>(&design.engine); roofline && roofline->bandwidth) {
            doubleIt(*roofline->bandwidth);
        }
    }
}

void doubleBuffers(System& system)
{
    for (Design& design : system.designs) {
        doubleIt(design.buffer);
    }
}

void doubleMemory(System& system)
{
    for (Node& node : system.nodes) {
        doubleIt(node.memory);
    }
    for (Part& part : system.parts) {
        doubleIt(part.memory);
    }
}

void doubleCaps(System& system)
{
    for (Node& node : system.nodes) {
        if (node.bandwidth) {
            doubleIt(*node.bandwidth);
        }
    }
}

void doubleMessageRate(System& system)
{
    for (Node& node : system.nodes) {
        node.messageOverhead = node.messageOverhead / 2.0;
    }
}

void doubleLaunchRate(System& system)
{
    for (Design& design : system.designs) {
        if (auto* roofline = std::get_if<RooflineEngine>(&design.engine)) {
            roofline->launchOverhead = roofline->launchOverhead / 2.0;
            if (roofline->queuedOverhead) {
                *roofline->queuedOverhead = *roofline->queuedOverhead / 2.0;
            }
        }
    }
}

} // namespace

std::vector<Upgrade> possibleUpgrades(const System& system)
{
    std::vector<Upgrade> upgrades;
    const auto offer = [&](const std::string& subject, const std::function<void(System&)>& change) {
        auto upgraded = std::make_shared<System>(system);
        change(*upgraded);
        if (*upgraded != system) {
            upgrades.push_back({subject, std::move(upgraded)});
        }
    };
    for (const LinkClass& linkClass : findLinkClasses(system)) {
        offer("the " + linkClass.name, [&](System& upgraded) {
            for (const LinkId link : linkClass.links) {
                doubleIt(upgraded.links[link].bandwidth);
            }
        });
    }
    offer("the clocks", doubleClocks);
    offer("the DRAM bandwidth", doubleDramBandwidth);
    offer("the buffers", doubleBuffers);
    offer("the memory", doubleMemory);
    offer("the node caps", doubleCaps);
    offer("the message rate", doubleMessageRate);
    offer("the launch rate", doubleLaunchRate);
    return upgrades;
}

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
