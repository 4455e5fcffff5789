#include "core/hardware/clusters.h"

#include "core/hardware/configuration.h"
#include "core/hardware/reach.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

namespace shardscape {
namespace {

/// Orders links from slow to fast.
std::pair<double, double> speedOf(const Link& link)
{
    return {link.payloadRate().value, -link.latency.value};
}

/// A label for each node, shared by those that links faster than `dropped` connect.
IdVector<NodeId, NodeId> islandsWithout(const System& system, std::pair<double, double> dropped)
{
    IdVector<NodeId, NodeId> parents;
    for (const NodeId node : system.nodes.ids()) {
        parents.push_back(node);
    }
    const auto root = [&](NodeId node) {
        while (parents[node] != node) {
            node = parents[node] = parents[parents[node]];
        }
        return node;
    };
    // A fast link to a memory, or to a node that passes nothing on, makes no neighbours.
    const auto joins = [&](NodeId id) {
        const Node& node = system.nodes[id];
        return node.kind == NodeKind::Accelerator || (node.forwards && node.kind != NodeKind::Memory);
    };
    for (const Link& link : system.links) {
        if (speedOf(link) > dropped && std::ranges::all_of(link.ends, joins)) {
            const NodeId joined = root(link.ends[1]);
            parents[root(link.ends[0])] = joined;
        }
    }
    for (const NodeId node : system.nodes.ids()) {
        parents[node] = root(node);
    }
    return parents;
}

IdVector<NodeId, NodeId> groupsByLinks(const System& system, const std::vector<NodeId>& accelerators)
{
    std::set<std::pair<double, double>> classes;
    for (const Link& link : system.links) {
        classes.insert(speedOf(link));
    }
    for (const auto& dropped : classes) {
        auto islands = islandsWithout(system, dropped);
        std::set<NodeId> distinct;
        for (const NodeId node : accelerators) {
            distinct.insert(islands[node]);
        }
        if (distinct.size() == accelerators.size()) {
            break;
        }
        if (distinct.size() > 1) {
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
