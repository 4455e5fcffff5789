#pragma once

#include "core/base/parallel.h"
#include "core/base/random.h"
#include "core/mapper/space/shard_space.h"

#include <map>

namespace shardscape {

/// The set that each layer must stay within; null for anywhere. Empty if that holds for all.
using AllowedSets = IdVector<LayerId, const DeviceSet*>;

/// Which shards the solver may choose from, and what it minimises.
struct Scenario {
    const ShardSpace* space = nullptr;
    CostWeights weights{};
    /// A layer with no offer in its allowed set may leave it.
    AllowedSets allowedSets{};
    std::size_t largestSet = SIZE_MAX;
    /// Whether equal blocks with equal choices must take equal shards.
    bool tiesBlocks = true;

    [[nodiscard]] const DeviceSet* allowedSetOf(LayerId layer) const
    {
        return allowedSets.empty() ? nullptr : allowedSets[layer];
    }
};

/// The choices of each layer in one solve. Layers share lists, and so tables, wherever they can.
struct Domains {
    std::vector<ChoiceList> lists{};
    /// A layer that uses each list.
    std::vector<LayerId> users{};
    IdVector<LayerId, std::size_t> listOf{};
    bool tiesBlocks = true;
};

/// Layers with equal keys share the list that `makeList` gives for the first of them.
template <typename KeyOf, typename MakeList>
[[nodiscard]] Domains shareLists(const Workspace& workspace, const KeyOf& keyOf, const MakeList& makeList)
{
    Domains domains;
    domains.listOf.reserve(workspace.fixed.size());
    std::map<std::invoke_result_t<KeyOf, LayerId>, std::size_t> known;
    for (const LayerId layer : workspace.layers()) {
        if (const LayerId twin = workspace.graph().twinOf[layer]; twin.valid() && keyOf(twin) == keyOf(layer)) {
            domains.listOf.push_back(domains.listOf[twin]);
            continue;
        }
        const auto [entry, isNew] = known.try_emplace(keyOf(layer), domains.users.size());
        domains.listOf.push_back(entry->second);
        if (isNew) {
            domains.users.push_back(layer);
        }
    }
    domains.lists = parallelMap(domains.users.size(), [&](std::size_t list) {
        workspace.cancellation.throwIfDue();
        return makeList(domains.users[list]);
    });
    return domains;
}

/// The layer's offers that the scenario allows. Never empty.
[[nodiscard]] std::vector<const ShardOption*> allowedOptions(const Workspace& workspace, const Scenario& scenario,
                                                             const Configuration& configuration, LayerId layer);

[[nodiscard]] Domains fullDomains(const Workspace& workspace, const Scenario& scenario,
                                  const Configuration& configuration);

/// Which choices near an assignment's to consider.
struct Neighbourhood {
    std::size_t breadth = 24;
    /// Breaks ties of distance, so that another stream gives other neighbours.
    Random random{0};
    /// The most by which that may stretch a distance. Moving a factor of two to another loop is a distance of 4.
    double reach = 1.4;
    /// The layers that may change; all, if it is empty.
    IdVector<LayerId, bool> movable{};
};

/// Each layer's choice in the assignment, if the scenario allows it, and the offers most like it.
[[nodiscard]] Domains nearDomains(const Workspace& workspace, const Scenario& scenario, const Assignment& assignment,
                                  const Neighbourhood& neighbourhood);

} // namespace shardscape
