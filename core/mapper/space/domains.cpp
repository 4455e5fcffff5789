#include "core/mapper/space/domains.h"

#include "core/base/parallel.h"
#include "core/mapper/space/uneven.h"

#include <atomic>

namespace shardscape {
namespace {

bool allows(const Scenario& scenario, LayerId layer, const DeviceSet& set)
{
    const DeviceSet* allowedSet = scenario.allowedSetOf(layer);
    return set.size() <= scenario.largestSet && (allowedSet == nullptr || allowedSet->contains(set));
}

const Choice* choiceOf(const Workspace& workspace, const Configuration& configuration, LayerId layer,
                       const ShardOption& option)
{
    if (option.uneven) {
        ShardSpec spec = option.spec;
        spec.cuts = cutsBySpeed(workspace.network().layers[layer], spec, workspace.system(), configuration);
        return workspace.tables.choiceFor(layer, spec);
    }
    const std::atomic_ref known(option.choice);
    if (known.load(std::memory_order_acquire) == nullptr) {
        known.store(workspace.tables.choiceFor(layer, option.spec), std::memory_order_release);
    }
    return known.load(std::memory_order_acquire);
}

void addChoice(const Workspace& workspace, const Configuration& configuration, LayerId layer, const ShardOption& option,
               ChoiceList& list)
{
    const Choice* choice = choiceOf(workspace, configuration, layer, option);
    if (std::ranges::find(list, choice) == list.end()) {
        list.push_back(choice);
    }
}

/// A ratio: 1 for the same shard, 2 for a doubled factor, and so 4 for a factor moved to another loop.
double distance(const ShardSpec& from, const ShardOption& option)
{
    // Another variant is nearest. A nested set comes before a doubled factor, and any other set after it.
    constexpr double nestedSet = 1.5;
    constexpr double otherSet = 3.5;
    constexpr double otherVariant = 1.3;
    const ShardSpec& to = option.spec;
    double larger = 1;
    double smaller = 1;
    for (const Loop loop : allLoops) {
        larger *= std::max(from.split[loop], to.split[loop]);
        smaller *= std::min(from.split[loop], to.split[loop]);
    }
    if (from.set != to.set) {
        larger *= from.set->sharedWith(*to.set) == std::min(from.set->size(), to.set->size()) ? nestedSet : otherSet;
    }
    for (const bool differs :
         {from.sharing != to.sharing, from.cuts.empty() == option.uneven, from.streamed != to.streamed}) {
        larger *= differs ? otherVariant : 1;
    }
    return larger / smaller;
}

ChoiceList nearChoices(const Workspace& workspace, const Scenario& scenario, const Assignment& assignment,
                       LayerId layer, const Neighbourhood& neighbourhood)
{
    const ShardSpec& centre = assignment.choices[layer]->spec;
    const std::vector<const ShardOption*> options =
        allowedOptions(workspace, scenario, assignment.configuration, layer);
    std::vector<std::pair<double, const ShardOption*>> ranked;
    ranked.reserve(options.size());
    Random random = neighbourhood.random;
    for (const ShardOption* option : options) {
        ranked.emplace_back(distance(centre, *option) * random.between(1, neighbourhood.reach), option);
    }
    ChoiceList list;
    if (allows(scenario, layer, *centre.set)) {
        list.push_back(assignment.choices[layer]);
    }
    const auto takeNearest = [&](auto end, std::size_t count) {
        const auto taken = ranked.begin() + std::min<std::ptrdiff_t>(end - ranked.begin(), count);
        std::partial_sort(ranked.begin(), taken, end); // Offers lie in one array, so their addresses order ties.
        std::for_each(ranked.begin(), taken, [&](const auto& near) {
            addChoice(workspace, assignment.configuration, layer, *near.second, list);
        });
    };
    takeNearest(ranked.end(), neighbourhood.breadth);
    // The next larger set may be far away, as a whole system is from one of its many clusters.
    const auto smaller = std::ranges::partition(
        ranked, [&](const auto& near) { return near.second->spec.set->size() > centre.set->size(); });
    takeNearest(smaller.begin(), neighbourhood.breadth / 4);
    return list;
}

} // namespace

std::vector<const ShardOption*> allowedOptions(const Workspace& workspace, const Scenario& scenario,
                                               const Configuration& configuration, LayerId layer)
{
    const std::vector<ShardOption>& all = scenario.space->optionsFor(layer);
    std::vector<const ShardOption*> allowed;
    allowed.reserve(all.size());
    const DeviceSet* set = nullptr;
    bool setAllowed = false;
    bool setUnlike = false;
    for (const ShardOption& option : all) {
        if (option.spec.set != set) {
            set = option.spec.set;
            setAllowed = workspace.fixed[layer] || allows(scenario, layer, *set);
            setUnlike = setAllowed && isUnlike(*set, workspace.system(), configuration);
        }
        if (setAllowed && (setUnlike || !option.uneven)) {
            allowed.push_back(&option);
        }
    }
    if (allowed.empty()) {
        allowed.push_back(
            &*std::ranges::min_element(all, {}, [](const ShardOption& option) { return option.spec.set->size(); }));
    }
    return allowed;
}

Domains fullDomains(const Workspace& workspace, const Scenario& scenario, const Configuration& configuration)
{
    const auto keyOf = [&](LayerId layer) {
        return std::pair(scenario.space->listOf(layer), scenario.allowedSetOf(layer));
    };
    Domains domains = shareLists(workspace, keyOf, [&](LayerId layer) {
        ChoiceList list;
        for (const ShardOption* option : allowedOptions(workspace, scenario, configuration, layer)) {
            addChoice(workspace, configuration, layer, *option, list);
        }
        return list;
    });
    domains.tiesBlocks = scenario.tiesBlocks;
    return domains;
}

Domains nearDomains(const Workspace& workspace, const Scenario& scenario, const Assignment& assignment,
                    const Neighbourhood& neighbourhood)
{
    const auto moves = [&](LayerId layer) { return neighbourhood.movable.empty() || neighbourhood.movable[layer]; };
    const auto keyOf = [&](LayerId layer) {
        return std::tuple(scenario.space->listOf(layer), scenario.allowedSetOf(layer), assignment.choices[layer],
                          moves(layer));
    };
    Domains domains = shareLists(workspace, keyOf, [&](LayerId layer) {
        return moves(layer) ? nearChoices(workspace, scenario, assignment, layer, neighbourhood)
                            : ChoiceList{assignment.choices[layer]};
    });
    domains.tiesBlocks = scenario.tiesBlocks;
    return domains;
}

} // namespace shardscape
