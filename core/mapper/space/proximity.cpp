#include "core/mapper/space/proximity.h"

#include <algorithm>

namespace shardscape {

Proximity::Proximity(const Fabric& fabric) : m_fabric(fabric), m_hops(fabric.system().nodes.size()) {}

const IdVector<NodeId, std::int16_t>& Proximity::hopsFrom(NodeId origin)
{
    auto& hops = m_hops[origin];
    if (hops.empty()) {
        hops.assign(m_hops.size(), -1);
        hops[origin] = 0;
        std::vector<NodeId> reached{origin};
        for (std::size_t next = 0; next < reached.size(); ++next) {
            // A host that links to everything would make all nodes neighbours, so a way through it counts as long.
            const NodeId node = reached[next];
            if ((node == m_fabric.host() || !m_fabric.system().nodes[node].forwards) && node != origin) {
                continue;
            }
            for (const Fabric::Port& port : m_fabric.ports(node)) {
                if (hops[port.neighbour] < 0) {
                    hops[port.neighbour] = static_cast<std::int16_t>(hops[node] + 1);
                    reached.push_back(port.neighbour);
                }
            }
        }
        std::ranges::replace(hops, std::int16_t{-1}, static_cast<std::int16_t>(m_hops.size()));
    }
    return hops;
}

std::int64_t Proximity::summedHops(NodeId origin, std::span<const NodeId> nodes)
{
    const auto& hops = hopsFrom(origin);
    std::int64_t sum = 0;
    for (const NodeId node : nodes) {
        sum += hops[node];
    }
    return sum;
}

std::int64_t Proximity::spread(std::span<const NodeId> nodes)
{
    std::int64_t sum = 0;
    for (const NodeId node : nodes) {
        sum += summedHops(node, nodes);
    }
    return sum;
}

// The nodes nearer to one end of a link than to the other form a straight cut through a mesh, torus or hypercube, and
// the links of the most central node give the even cuts.
std::vector<std::vector<NodeId>> Proximity::candidateOrders(const std::vector<NodeId>& nodes)
{
    constexpr std::size_t mostPivots = 6; // The links of a node in a three-dimensional mesh.
    const NodeId centre = std::ranges::min(nodes, {}, [&](NodeId node) { return summedHops(node, nodes); });
    const auto& fromCentre = hopsFrom(centre);
    std::vector<NodeId> nearest = nodes;
    std::ranges::stable_sort(nearest, {}, [&](NodeId node) { return fromCentre[node]; });
    std::vector<std::vector<NodeId>> orders{nodes, nearest};
    for (std::size_t pivot = 1; pivot < std::min(nearest.size(), mostPivots + 1); ++pivot) {
        const auto& fromPivot = hopsFrom(nearest[pivot]);
        std::ranges::stable_sort(orders.emplace_back(nodes), {},
                                 [&](NodeId node) { return fromCentre[node] - fromPivot[node]; });
    }
    return orders;
}

std::array<std::vector<NodeId>, 2> Proximity::halves(const std::vector<NodeId>& nodes)
{
    if (const auto known = m_halves.find(nodes); known != m_halves.end()) {
        return known->second;
    }
    const auto larger = (std::ssize(nodes) + 1) / 2;
    const std::vector<NodeId> order =
        std::ranges::min(candidateOrders(nodes), {}, [&](std::span<const NodeId> candidate) {
            return spread(candidate.first(larger)) + spread(candidate.subspan(larger));
        });
    std::array<std::vector<NodeId>, 2> parts{
        {{order.begin(), order.begin() + larger}, {order.begin() + larger, order.end()}}};
    std::ranges::sort(parts[0]);
    std::ranges::sort(parts[1]);
    const auto rank = [&](const std::vector<NodeId>& part) {
        return std::tuple(-std::ssize(part), summedHops(m_fabric.host(), part), part.front());
    };
    if (rank(parts[1]) < rank(parts[0])) {
        std::swap(parts[0], parts[1]);
    }
    return m_halves[nodes] = parts;
}

std::vector<NodeId> Proximity::compactOrder(const std::vector<NodeId>& nodes)
{
    if (nodes.size() < 2) {
        return nodes;
    }
    const auto [first, second] = halves(nodes);
    std::vector<NodeId> order = compactOrder(first);
    const std::vector<NodeId> rest = compactOrder(second);
    order.insert(order.end(), rest.begin(), rest.end());
    return order;
}

} // namespace shardscape
