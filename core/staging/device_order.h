#pragma once

#include "core/hardware/fabric.h"

namespace shardscape {

/// Accelerators in the order in which a pipeline's stages take them: like ones together, and neighbours side by side.
class DeviceOrder {
public:
    /// Accelerators of one kind offer the same, and have the same memory. A kind goes by its first accelerator.
    struct Cluster {
        NodeId kind;
        std::vector<NodeId> devices;
    };

    explicit DeviceOrder(std::vector<Cluster> clusters);

    [[nodiscard]] int size() const { return static_cast<int>(m_order.size()); }
    [[nodiscard]] NodeId operator[](int place) const { return m_order[place]; }
    [[nodiscard]] const std::vector<Cluster>& clusters() const { return m_clusters; }
    /// Only its first `count` accelerators.
    [[nodiscard]] DeviceOrder first(int count) const;
    /// With each of two like accelerators in the place of the other. Either may be absent.
    [[nodiscard]] DeviceOrder exchanging(NodeId one, NodeId other) const;
    /// In their order.
    [[nodiscard]] std::vector<NodeId> devicesOf(NodeId kind) const;

    /// Where each of the disjoint groups of that kind and size begins. A group lies within a cluster, or is made of
    /// whole clusters.
    [[nodiscard]] std::vector<int> groupStarts(NodeId kind, int shards) const;
    /// In file order, so that like groups have their accelerators in like places.
    [[nodiscard]] std::vector<NodeId> groupAt(int start, int shards) const;

private:
    std::vector<Cluster> m_clusters;
    std::vector<NodeId> m_order;
};

/// One for each order of the system's kinds, or for a few of them if there are many.
[[nodiscard]] std::vector<DeviceOrder> findDeviceOrders(const Fabric& fabric);

} // namespace shardscape
