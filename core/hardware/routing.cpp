#include "core/hardware/routing.h"

#include <algorithm>
#include <map>

namespace shardscape {
namespace {

/// Eleven days: more than any real plan takes, yet small enough for the solver's sums to keep their precision.
constexpr Seconds blockedLatency{1e6};

} // namespace

RouteFinder::RouteFinder(const Fabric& fabric, NodeId target)
    : m_fabric(fabric), m_system(fabric.system()), m_target(target)
{
    findWidths();
}

/// A cap at either end limits all paths alike.
SpeedTier RouteFinder::passageThrough(NodeId node) const
{
    return node == m_target ? topTier : m_fabric.widths().passage[node];
}

void RouteFinder::findWidths()
{
    m_widths.resize(m_system.nodes.size());
    m_widths[m_target] = topTier;
    std::map<SpeedTier, std::vector<NodeId>, std::greater<>> open{{topTier, {m_target}}};
    for (auto& [reached, nodes] : open) {
        while (!nodes.empty()) {
            const NodeId node = nodes.back();
            nodes.pop_back();
            const SpeedTier width = std::min(reached, passageThrough(node));
            for (const Fabric::Port& port : m_fabric.ports(node)) {
                const SpeedTier through = std::min(width, m_fabric.widths().counted[linkOf(port.outward)]);
                if (through > m_widths[port.neighbour]) {
                    m_widths[port.neighbour] = through;
                    (through == reached ? nodes : open[through]).push_back(port.neighbour);
                }
            }
        }
    }
}

const RouteFinder::Paths& RouteFinder::pathsOf(SpeedTier width)
{
    Paths& paths = m_paths[width];
    auto& distances = paths.distances;
    if (!distances.empty()) {
        return paths;
    }
    paths.width = width;
    distances.resize(m_system.nodes.size());
    distances[m_target] = {0, topTier};
    std::vector reached{m_target};
    for (std::size_t next = 0; next < reached.size(); ++next) {
        const Distance here = distances[reached[next]];
        if (passageThrough(reached[next]) < width) {
            continue;
        }
        for (const Fabric::Port& port : m_fabric.ports(reached[next])) {
            const LinkId link = linkOf(port.outward);
            Distance& there = distances[port.neighbour];
            if (m_fabric.widths().counted[link] < width || (there.hops >= 0 && there.hops <= here.hops)) {
                continue;
            }
            if (there.hops < 0) {
                reached.push_back(port.neighbour);
            }
            there = {here.hops + 1,
                     std::max(there.narrowest, std::min(here.narrowest, m_fabric.widths().ofLink[link]))};
        }
    }
    return paths;
}

bool RouteFinder::isStep(const Paths& paths, NodeId node, const Fabric::Port& port) const
{
    const Distance here = paths.distances[node];
    const Distance there = paths.distances[port.neighbour];
    const LinkId link = linkOf(port.outward);
    return there.hops == here.hops - 1 && m_fabric.widths().counted[link] >= paths.width &&
           passageThrough(port.neighbour) >= paths.width &&
           std::min(there.narrowest, m_fabric.widths().ofLink[link]) == here.narrowest;
}

void RouteFinder::addResource(Route& route, ResourceId resource, double share)
{
    if (resource.valid()) {
        m_resources.push_back(resource);
        m_shares.push_back(share);
        route.energyPerByte += m_fabric.energyPerByte(resource) * share;
        route.linkCount += m_fabric.isLink(resource) ? 1 : 0;
    }
}

void RouteFinder::addPreferredPath(const Paths& paths, NodeId source, Route& route)
{
    for (NodeId node = source; node != m_target;) {
        const Fabric::Port step = *std::ranges::find_if(
            m_fabric.ports(node), [&](const Fabric::Port& port) { return isStep(paths, node, port); });
        addResource(route, step.outward, 1);
        route.latency += m_system.links[linkOf(step.outward)].latency;
        node = step.neighbour;
    }
    addResource(route, m_fabric.capOf(source), 1);
    for (std::size_t hop = 0; hop < route.linkCount; ++hop) {
        addResource(route, m_fabric.capOf(m_fabric.headOf(m_resources[hop])), 1);
    }
}

void RouteFinder::addAllPaths(const Paths& paths, NodeId source, Route& route)
{
    struct Passing {
        double share = 0;
        Seconds latency;
    };
    // Farthest first, so that a node has all of its share before it deals that out.
    std::map<std::pair<int, NodeId>, Passing, std::greater<>> nodes{{{paths.distances[source].hops, source}, {1, {}}}};
    std::vector<std::pair<ResourceId, double>> detours;
    std::vector<Fabric::Port> steps;
    NodeId preferred = source;
    for (const auto& [place, passing] : nodes) {
        const NodeId node = place.second;
        steps.clear();
        std::ranges::copy_if(m_fabric.ports(node), std::back_inserter(steps),
                             [&](const Fabric::Port& port) { return node != m_target && isStep(paths, node, port); });
        for (const Fabric::Port& step : steps) {
            const double share = passing.share / static_cast<double>(steps.size());
            Passing& next = nodes[{place.first - 1, step.neighbour}];
            next.share += share;
            next.latency = std::max(next.latency, passing.latency + m_system.links[linkOf(step.outward)].latency);
            if (node == preferred) {
                addResource(route, step.outward, share);
                preferred = step.neighbour;
            } else {
                detours.emplace_back(step.outward, share);
            }
        }
    }
    for (const auto& [link, share] : detours) {
        addResource(route, link, share);
    }
    for (const auto& [place, passing] : nodes) {
        addResource(route, m_fabric.capOf(place.second), std::min(passing.share, 1.0));
    }
    route.latency = nodes.rbegin()->second.latency;
}

template <typename Value>
Value* RouteFinder::kept(std::span<const Value> values)
{
    Value* copy = std::pmr::polymorphic_allocator<Value>(&m_store).allocate(values.size());
    std::ranges::uninitialized_copy(values, std::span(copy, values.size()));
    return copy;
}

const Route* RouteFinder::routeFrom(NodeId source)
{
    Route route;
    if (m_widths[source] == 0) {
        route.latency = blockedLatency;
        route.blocked = true;
    } else if (source != m_target) {
        m_resources.clear();
        m_shares.clear();
        if (m_system.multipath) {
            addAllPaths(pathsOf(m_widths[source]), source, route);
        } else {
            addPreferredPath(pathsOf(m_widths[source]), source, route);
        }
        addResource(route, m_fabric.memoryPortOf(source), 1);
        addResource(route, m_fabric.memoryPortOf(m_target), 1);
        route.resources = {kept<ResourceId>(m_resources), m_resources.size()};
        route.shares = m_system.multipath ? kept<double>(m_shares) : nullptr;
    }
    return kept<Route>({&route, 1});
}

void MulticastTree::clear()
{
    for (const ResourceId resource : m_resources) {
        m_positions[resource] = 0;
    }
    m_resources.clear();
    m_shares.clear();
    m_latency = {};
}

void MulticastTree::add(const Route& route)
{
    m_positions.resize(m_fabric->capacities().size());
    for (std::size_t index = 0; index < route.resources.size(); ++index) {
        std::uint32_t& position = m_positions[route.resources[index]];
        if (position == 0) {
            m_resources.push_back(route.resources[index]);
            m_shares.push_back(0);
            position = m_resources.size();
        }
        m_shares[position - 1] = std::max(m_shares[position - 1], route.shareOf(index));
    }
    m_latency = std::max(m_latency, route.latency);
}

Route MulticastTree::route() const
{
    Route whole{.resources = m_resources, .shares = m_shares.data(), .latency = m_latency, .energyPerByte = {}};
    for (std::size_t index = 0; index < m_resources.size(); ++index) {
        whole.energyPerByte += m_fabric->energyPerByte(m_resources[index]) * m_shares[index];
    }
    return whole;
}

} // namespace shardscape
