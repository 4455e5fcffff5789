#pragma once

#include "core/hardware/fabric.h"

#include <array>
#include <map>

namespace shardscape {

/// Finds which accelerators are neighbours, by counting hops. For one thread.
class Proximity {
public:
    explicit Proximity(const Fabric& fabric);

    /// Cuts at least two nodes into the halves with the least summed distance within them, the larger one first, and of
    /// two equal ones that nearer the host. A mesh falls into rectangles, and a ring into arcs. Both keep the order.
    [[nodiscard]] std::array<std::vector<NodeId>, 2> halves(const std::vector<NodeId>& nodes);

    /// The nodes in the order of repeated halving, so that each prefix is compact.
    [[nodiscard]] std::vector<NodeId> compactOrder(const std::vector<NodeId>& nodes);

private:
    const IdVector<NodeId, std::int16_t>& hopsFrom(NodeId origin);
    std::int64_t summedHops(NodeId origin, std::span<const NodeId> nodes);
    std::int64_t spread(std::span<const NodeId> nodes);
    std::vector<std::vector<NodeId>> candidateOrders(const std::vector<NodeId>& nodes);

    const Fabric& m_fabric;
    IdVector<NodeId, IdVector<NodeId, std::int16_t>> m_hops;
    std::map<std::vector<NodeId>, std::array<std::vector<NodeId>, 2>> m_halves;
};

} // namespace shardscape
