#include "core/hardware/clusters.h"

#include "core/base/disjoint_sets.h"
#include "core/hardware/configuration.h"
#include "core/hardware/reach.h"
#include "core/hardware/tiers.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

namespace shardscape {
namespace {

/// A label for each node, shared by those that links faster than `dropped` connect.
IdVector<NodeId, NodeId> islandsWithout(const System& system, const IdVector<LinkId, LinkSpeed>& speeds,
                                        LinkSpeed dropped)
{
    // A fast link to a memory, or to a node that passes nothing on, makes no neighbours.
    const auto joins = [&](NodeId id) {
        const Node& node = system.nodes[id];
        return node.kind == NodeKind::Accelerator || (node.forwards && node.kind != NodeKind::Memory);
    };
    DisjointSets<NodeId> islands(system.nodes.size());
    for (const LinkId link : system.links.ids()) {
        if (const auto& ends = system.links[link].ends; speeds[link] > dropped && std::ranges::all_of(ends, joins)) {
            islands.join(ends[0], ends[1]);
        }
    }
    IdVector<NodeId, NodeId> labels;
    for (const NodeId node : system.nodes.ids()) {
        labels.push_back(islands.rootOf(node));
    }
    return labels;
}

IdVector<NodeId, NodeId> groupsByLinks(const System& system, const std::vector<NodeId>& accelerators)
{
    const IdVector<LinkId, LinkSpeed> speeds = speedTiersOfLinks(system);
    for (const LinkSpeed& dropped : std::set(speeds.begin(), speeds.end())) {
        auto islands = islandsWithout(system, speeds, dropped);
        std::map<NodeId, std::size_t> sizes;
        for (const NodeId node : accelerators) {
            ++sizes[islands[node]];
        }
        // A few faster links among many alike make no groups.
        const auto alone = std::ranges::count_if(sizes, [](const auto& island) { return island.second == 1; });
        if (2 * alone > std::ssize(accelerators)) {
            break;
        }
        if (sizes.size() > 1) {
            return islands;
        }
    }
    return IdVector<NodeId, NodeId>(system.nodes.size());
}

} // namespace

std::vector<std::vector<NodeId>> findClusters(const System& system)
{
    const std::vector<NodeId> accelerators = system.accelerators();
    const auto groups = groupsByLinks(system, accelerators);
    std::vector<std::vector<NodeId>> clusters;
    std::map<std::pair<NodeId, std::set<Fitting>>, std::vector<std::size_t>> positions;
    const bool allReach = allNodesForward(system);
    Reach reach(system);
    for (const NodeId node : accelerators) {
        const std::vector<Fitting> offered = fittingsOf(system, node);
        std::vector<std::size_t>& alike = positions[{groups[node], {offered.begin(), offered.end()}}];
        const auto reached = std::ranges::find_if(alike, [&](std::size_t cluster) {
            return allReach ||
                   std::ranges::all_of(clusters[cluster], [&](NodeId other) { return reach.connects(node, other); });
        });
        if (reached != alike.end()) {
            clusters[*reached].push_back(node);
        } else {
            alike.push_back(clusters.size());
            clusters.push_back({node});
        }
    }
    return clusters;
}

} // namespace shardscape
