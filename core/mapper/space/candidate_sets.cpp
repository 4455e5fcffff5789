#include "core/mapper/space/candidate_sets.h"

#include "core/hardware/clusters.h"
#include "core/hardware/reach.h"
#include "core/mapper/space/proximity.h"
#include "core/mapper/space/symmetry.h"

#include <algorithm>
#include <bit>
#include <set>

namespace shardscape {
namespace {

/// Past this many, the core space follows only the first half of each set.
constexpr std::size_t plentyOfCoreSets = 32;
/// Up to this many clusters, each is worked through in full, and they are combined in every pair.
constexpr std::size_t fewClusters = 4;
/// Sets are halved this many times over to give disjoint sets for branches.
constexpr int depthOfParts = 3;

void addOnce(SetList& list, const DeviceSet* set)
{
    if (std::ranges::find(list, set) == list.end()) {
        list.push_back(set);
    }
}

class SetFinder {
public:
    SetFinder(const Fabric& fabric, DeviceSetPool& pool, std::size_t extraSize)
        : m_fabric(fabric), m_pool(pool), m_proximity(fabric), m_extraSize(extraSize)
    {
    }

    CandidateSets find(const DeviceSet* whole)
    {
        m_sets.whole = whole;
        for (std::vector<NodeId>& cluster : findClusters(m_fabric.system())) {
            std::erase_if(cluster, [&](NodeId node) { return !std::ranges::binary_search(whole->devices(), node); });
            if (!cluster.empty()) {
                addCluster(m_pool.setOf(cluster));
            }
        }
        const SetList distinct = foldedClusters();
        for (const DeviceSet* cluster : distinct) {
            addCoreSets(cluster);
        }
        addOnce(m_sets.core, m_sets.whole);
        for (const NodeId anchor : anchorsOf(m_fabric, whole->devices())) {
            addOnce(m_sets.core, m_pool.setOf({anchor}));
        }

        m_sets.wide = m_sets.core;
        addUnions(m_sets.clusters);
        for (const DeviceSet* cluster : distinct) {
            addParts(cluster, distinct.size() <= fewClusters ? depthOfParts : 0);
            addOtherSizes(m_orders.at(cluster));
        }
        addSpanningSets();
        if (!allNodesForward(m_fabric.system())) {
            Reach reach(m_fabric.system());
            for (SetList* sets : {&m_sets.core, &m_sets.wide}) {
                std::erase_if(*sets, [&](const DeviceSet* set) { return !reach.connectsAll(set->devices()); });
            }
        }
        return std::move(m_sets);
    }

private:
    void addCluster(const DeviceSet* cluster)
    {
        std::size_t twin = 0;
        while (twin < m_sets.clusters.size() &&
               (m_sets.twins[twin] != twin || !interchangeable(m_fabric, *m_sets.clusters[twin], *cluster))) {
            ++twin;
        }
        m_sets.clusters.push_back(cluster);
        m_sets.twins.push_back(twin);
        std::ranges::copy(m_orders[cluster] = m_proximity.compactOrder(cluster->devices()),
                          std::back_inserter(m_sets.order));
    }

    [[nodiscard]] SetList foldedClusters() const
    {
        SetList kept;
        std::vector<int> seen(m_sets.clusters.size());
        for (std::size_t cluster = 0; cluster < seen.size(); ++cluster) {
            const int rank = ++seen[m_sets.twins[cluster]];
            if (rank <= 2) {
                kept.push_back(m_sets.clusters[cluster]);
            }
        }
        return kept;
    }

    SetList halvesOf(const DeviceSet* set)
    {
        const auto [first, second] = m_proximity.halves(set->devices());
        return {m_pool.setOf(first), m_pool.setOf(second)};
    }

    void addCoreSets(const DeviceSet* set)
    {
        if (set->size() > 1) {
            const SetList halves = halvesOf(set);
            addCoreSets(halves[0]);
            const auto alike = [&](const DeviceSet* known) {
                return set->contains(*known) && lookAlike(m_fabric, *known, *halves[1]);
            };
            if (m_sets.core.size() < plentyOfCoreSets && std::ranges::none_of(m_sets.core, alike)) {
                addCoreSets(halves[1]);
            }
        }
        addOnce(m_sets.core, set);
    }

    void addParts(const DeviceSet* set, int depth)
    {
        addOnce(m_sets.wide, set);
        if (set->size() > 1 && depth > 0) {
            for (const DeviceSet* half : m_sets.parts[set] = halvesOf(set)) {
                addParts(half, depth - 1);
            }
        }
    }

    /// The first `each` accelerators of every cluster.
    const DeviceSet* unionOf(const SetList& clusters, std::size_t each = SIZE_MAX)
    {
        std::vector<NodeId> devices;
        for (const DeviceSet* cluster : clusters) {
            const std::vector<NodeId>& order = m_orders.at(cluster);
            devices.insert(devices.end(), order.begin(),
                           order.begin() + static_cast<std::ptrdiff_t>(std::min(each, order.size())));
        }
        return m_pool.sortedSetOf(std::move(devices));
    }

    const DeviceSet* addUnions(const SetList& clusters, int depth = depthOfParts + 1)
    {
        const DeviceSet* all = unionOf(clusters);
        addOnce(m_sets.wide, all);
        if (clusters.size() > 3) {
            const auto middle = clusters.begin() + std::ssize(clusters) / 2;
            const DeviceSet* first = addUnions({clusters.begin(), middle}, depth - 1);
            if (depth > 0) {
                m_sets.parts[all] = {first, addUnions({middle, clusters.end()}, depth - 1)};
            }
        } else if (clusters.size() > 1 && depth > 0) {
            for (const DeviceSet* cluster : m_sets.parts[all] = clusters) {
                addOnce(m_sets.wide, cluster);
            }
        }
        return all;
    }

    /// Sizes of 2^k and 3 x 2^k, which have factors enough to cut most layers evenly.
    [[nodiscard]] bool worthTrying(std::size_t size) const
    {
        return size == m_extraSize || std::has_single_bit(size % 3 == 0 ? size / 3 : size);
    }

    void addOtherSizes(const std::vector<NodeId>& order)
    {
        std::vector<NodeId> prefix;
        for (const NodeId device : order) {
            prefix.push_back(device);
            if (worthTrying(prefix.size())) {
                addOnce(m_sets.wide, m_pool.sortedSetOf(prefix));
            }
        }
    }

    void addSpanningSets()
    {
        const SetList& clusters = m_sets.clusters;
        if (clusters.size() < 2) {
            return;
        }
        if (m_extraSize > clusters.front()->size() && m_extraSize < m_sets.whole->size()) {
            const auto& all = m_sets.whole->devices();
            addOnce(m_sets.wide, m_pool.setOf({all.begin(), all.begin() + static_cast<std::ptrdiff_t>(m_extraSize)}));
        }
        // What a smaller system of the same make would be. Two like clusters have all that matters of it in their
        // halves.
        if (clusters.size() > 2 || clusters.front()->size() != clusters.back()->size()) {
            addOtherSizes(m_sets.order);
        }
        if (clusters.size() > fewClusters) {
            return;
        }
        for (std::size_t first = 0; first < clusters.size(); ++first) {
            for (std::size_t second = first + 1; second < clusters.size(); ++second) {
                addOnce(m_sets.wide, unionOf({clusters[first], clusters[second]}));
            }
        }
        for (std::size_t each = 1; each < clusters.front()->size(); ++each) {
            if (worthTrying(each)) {
                addOnce(m_sets.wide, unionOf(clusters, each));
            }
        }
    }

    const Fabric& m_fabric;
    DeviceSetPool& m_pool;
    Proximity m_proximity;
    std::size_t m_extraSize;
    CandidateSets m_sets;
    /// Of each cluster.
    std::map<const DeviceSet*, std::vector<NodeId>> m_orders;
};

} // namespace

const SetList& CandidateSets::partsOf(const DeviceSet* set) const
{
    static const SetList none;
    const auto found = parts.find(set);
    return found == parts.end() ? none : found->second;
}

CandidateSets findCandidateSets(const Fabric& fabric, DeviceSetPool& pool, std::size_t extraSize,
                                const DeviceSet* among)
{
    return SetFinder(fabric, pool, extraSize)
        .find(among != nullptr ? pool.sortedSetOf(among->devices()) : pool.setOf(fabric.system().accelerators()));
}

NodeId nearestTo(const Fabric& fabric, NodeId node, const std::vector<NodeId>& accelerators)
{
    return std::ranges::min(accelerators, {}, [&](NodeId accelerator) {
        const Route& route = fabric.route(accelerator, node);
        return std::tuple(route.blocked, -fabric.widthOf(route).value, route.linkCount);
    });
}

std::vector<NodeId> anchorsOf(const Fabric& fabric, const std::vector<NodeId>& accelerators)
{
    const System& system = fabric.system();
    std::set<NodeId> anchors;
    for (const auto* terminals : {&system.inputs, &system.outputs}) {
        for (const Terminal& terminal : *terminals) {
            anchors.insert(nearestTo(fabric, terminal.node, accelerators));
        }
    }
    if (!allNodesForward(system)) {
        anchors.insert(nearestTo(fabric, fabric.host(), accelerators));
    }
    return {anchors.begin(), anchors.end()};
}

std::size_t wantedSetSize(const Goal& goal)
{
    return static_cast<std::size_t>(
        goal.most(metric::accelerators).value_or(goal.least(metric::accelerators).value_or(0)));
}

} // namespace shardscape
