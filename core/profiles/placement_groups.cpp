#include "core/profiles/placement_groups.h"

#include <algorithm>
#include <numeric>

namespace shardscape {
namespace {

std::size_t groupCount(const std::vector<int>& groupOf)
{
    return std::ranges::max(groupOf) + 1;
}

std::vector<int> colourClasses(const PlacementCosts& costs)
{
    std::map<std::int64_t, int> numbers;
    std::vector<int> classOf;
    int count = 0;
    for (const PlacementCosts::Node& node : costs.nodes) {
        classOf.push_back(node.colourClass ? numbers.try_emplace(*node.colourClass, count).first->second : count);
        count = std::max(count, classOf.back() + 1);
    }
    return classOf;
}

/// Edges between forward nodes order their groups. An edge between backward nodes does so in reverse, but only where
/// it touches a colour class that has no forward node to give it a place.
Predecessors orderOfGroups(const Profile& profile, const std::vector<int>& groupOf)
{
    const auto& costs = std::get<PlacementCosts>(profile.costs);
    const std::vector<int> classOf = colourClasses(costs);
    std::vector<bool> hasForward(groupCount(classOf));
    for (std::size_t node = 0; node < classOf.size(); ++node) {
        hasForward[classOf[node]] = hasForward[classOf[node]] || !costs.nodes[node].backward;
    }
    Predecessors order(groupCount(groupOf));
    for (const auto& [source, target, cost] : profile.edges) {
        const bool backward = costs.nodes[source].backward;
        if (groupOf[source] == groupOf[target] || backward != costs.nodes[target].backward) {
            continue;
        }
        if (!backward) {
            order[groupOf[target]].push_back(groupOf[source]);
        } else if (!hasForward[classOf[source]] || !hasForward[classOf[target]]) {
            order[groupOf[source]].push_back(groupOf[target]);
        }
    }
    return order;
}

std::vector<NodeGroup> totalGroups(const Profile& profile, const std::vector<int>& groupOf)
{
    const auto& costs = std::get<PlacementCosts>(profile.costs);
    std::vector<NodeGroup> groups(groupCount(groupOf));
    for (int node = 0; node < std::ssize(groupOf); ++node) {
        NodeGroup& group = groups[groupOf[node]];
        group.nodes.push_back(node);
        group.acceleratorTime += costs.nodes[node].acceleratorTime;
        group.cpuTime += costs.nodes[node].cpuTime;
        group.size += costs.nodes[node].size;
        group.supported = group.supported && costs.nodes[node].supported;
    }
    return groups;
}

/// For each group, the one that it has gone into, or else itself.
std::vector<int> absorbLeaves(std::vector<std::set<int>> neighbours, const std::vector<bool>& mayMerge)
{
    std::vector<int> into(neighbours.size());
    std::iota(into.begin(), into.end(), 0);
    std::vector<int> pending(into.rbegin(), into.rend());
    // A group with no neighbour at all may go anywhere, so it joins one that stays.
    const auto anchor = static_cast<int>(std::ranges::find(mayMerge, false) - mayMerge.begin()) % std::ssize(into);
    while (!pending.empty()) {
        const int leaf = pending.back();
        pending.pop_back();
        if (mayMerge[leaf] && leaf != anchor && into[leaf] == leaf && neighbours[leaf].size() <= 1) {
            into[leaf] = neighbours[leaf].empty() ? static_cast<int>(anchor) : *neighbours[leaf].begin();
            neighbours[into[leaf]].erase(leaf);
            pending.push_back(into[leaf]);
        }
    }
    return into;
}

} // namespace

std::vector<int> forcedGroups(const Profile& profile)
{
    std::vector<int> groupOf = colourClasses(std::get<PlacementCosts>(profile.costs));
    const std::vector<int> component = orderedComponents(orderOfGroups(profile, groupOf));
    std::ranges::transform(groupOf, groupOf.begin(), [&](int colour) { return component[colour]; });
    return groupOf;
}

GroupGraph groupGraph(const Profile& profile, const std::vector<int>& groupOf)
{
    GroupGraph result;
    result.groups = totalGroups(profile, groupOf);
    result.graph.order = orderOfGroups(profile, groupOf);
    std::vector<std::set<int>> members(groupOf.size());
    std::vector<double> costs(groupOf.size());
    for (const ProfileEdge& edge : profile.edges) {
        members[edge.source].insert({groupOf[edge.source], groupOf[edge.target]});
        costs[edge.source] = std::max(costs[edge.source], edge.cost);
    }
    // Nets with the same groups always cross together.
    std::map<std::set<int>, double> nets;
    for (std::size_t producer = 0; producer < members.size(); ++producer) {
        if (members[producer].size() > 1 && costs[producer] > 0) {
            nets[members[producer]] += costs[producer];
        }
    }
    for (const auto& [groups, cost] : nets) {
        result.graph.nets.emplace_back(groups.begin(), groups.end());
        result.netCosts.push_back(cost);
    }
    return result;
}

LeafMerge mergeIdleLeaves(const Profile& profile, const std::vector<int>& forced, const std::set<int>& keptApart)
{
    std::vector<bool> mayMerge;
    for (const NodeGroup& group : totalGroups(profile, forced)) {
        mayMerge.push_back(group.acceleratorTime == 0 && group.cpuTime == 0 && group.supported &&
                           !keptApart.contains(static_cast<int>(mayMerge.size())));
    }
    std::vector<std::set<int>> neighbours(mayMerge.size());
    for (const ProfileEdge& edge : profile.edges) {
        if (forced[edge.source] != forced[edge.target]) {
            neighbours[forced[edge.source]].insert(forced[edge.target]);
            neighbours[forced[edge.target]].insert(forced[edge.source]);
        }
    }
    const std::vector<int> into = absorbLeaves(std::move(neighbours), mayMerge);

    LeafMerge result;
    std::vector<int> numberOf;
    for (int group = 0, count = 0; group < std::ssize(into); ++group) {
        result.merged.push_back(into[group] != group);
        numberOf.push_back(result.merged.back() ? -1 : count++);
    }
    for (int group : forced) {
        while (into[group] != group) {
            group = into[group];
        }
        result.groupOf.push_back(numberOf[group]);
    }
    return result;
}

} // namespace shardscape
