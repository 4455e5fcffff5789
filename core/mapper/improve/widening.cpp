#include "core/mapper/improve/widening.h"

#include "core/base/parallel.h"
#include "core/mapper/space/configurations.h"

namespace shardscape {
namespace {

/// Up to here the wide shards are solved exactly on the core sets. Past it, only the best core plan is widened.
constexpr FullWork wideningLimit{.tables = 4e7, .elimination = 1e9};

/// A short descent, as the polish follows it.
Solved descendBriefly(const Workspace& workspace, const Scenario& wide, const Assignment& start)
{
    constexpr int rounds = 2;
    constexpr std::size_t breadth = 20;
    return descend(workspace, wide, start, rounds, breadth);
}

/// The last half and the last quarter of each cluster.
SetList partsToRedesign(const CandidateSets& sets)
{
    constexpr std::size_t mostParts = 4; // Each costs a descent for every design.
    SetList parts;
    for (const DeviceSet* set : sets.clusters) {
        for (int depth = 0; depth < 2 && parts.size() < mostParts && !sets.partsOf(set).empty(); ++depth) {
            set = sets.partsOf(set).back();
            parts.push_back(set);
        }
    }
    return parts;
}

} // namespace

std::vector<SimulatedPlan> widenedPlans(const Workspace& workspace, const CoreOutcome& core, const Scenario& wide)
{
    constexpr double stillInTheRace = 1.1; // Wider shards must gain more than this to change the order of two designs.
    const ShardSpace onCoreSets(workspace, workspace.sets.core, wideKinds);
    const Scenario narrow{.space = &onCoreSets, .weights = core.weights, .largestSet = core.largestSet};
    const auto rivals = std::ranges::count_if(
        core.ranked, [&](const Solved& solved) { return solved.cost <= core.ranked[0].cost * stillInTheRace; });
    const bool isSolvable = fullWork(workspace, narrow, core.ranked[0].assignment.configuration).within(wideningLimit);
    std::vector<Solved> widened = parallelMap(isSolvable ? rivals : 1, [&](std::size_t rank) {
        Assignment start = core.ranked[rank].assignment;
        if (isSolvable) {
            const Domains domains = fullDomains(workspace, narrow, start.configuration);
            start = solve(workspace, domains, start.configuration, core.weights).assignment;
        }
        return descendBriefly(workspace, wide, start);
    });

    const Solved best = std::ranges::min(widened, {}, &Solved::cost);
    const auto mixes = configurationsNear(workspace.system(), best.assignment.configuration,
                                          isSolvable ? partsToRedesign(workspace.sets) : SetList());
    const auto mixed = parallelMap(mixes.size(), [&](std::size_t mix) {
        return descendBriefly(workspace, wide, {mixes[mix], best.assignment.choices});
    });
    std::ranges::copy_if(mixed, std::back_inserter(widened),
                         [&](const Solved& solved) { return solved.cost < best.cost; });
    std::erase_if(widened, [&, &known = core.ranked[0].assignment](const Solved& solved) {
        return solved.assignment.choices == known.choices && solved.assignment.configuration == known.configuration;
    });
    return parallelMap(widened.size(),
                       [&](std::size_t index) { return simulatePlan(workspace, widened[index].assignment); });
}

} // namespace shardscape
