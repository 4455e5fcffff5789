#include "core/staging/device_order.h"

#include "core/hardware/clusters.h"
#include "core/hardware/node_keys.h"
#include "core/mapper/space/proximity.h"

#include <algorithm>
#include <map>

namespace shardscape {

DeviceOrder::DeviceOrder(std::vector<Cluster> clusters) : m_clusters(std::move(clusters))
{
    for (const Cluster& cluster : m_clusters) {
        std::ranges::copy(cluster.devices, std::back_inserter(m_order));
    }
}

DeviceOrder DeviceOrder::first(int count) const
{
    std::vector<Cluster> kept;
    for (auto cluster = m_clusters.begin(); cluster != m_clusters.end() && count > 0; ++cluster) {
        std::vector<NodeId>& devices = kept.emplace_back(*cluster).devices;
        devices.resize(std::min<std::size_t>(devices.size(), count));
        count -= static_cast<int>(devices.size());
    }
    return DeviceOrder(std::move(kept));
}

DeviceOrder DeviceOrder::exchanging(NodeId one, NodeId other) const
{
    std::vector<Cluster> clusters = m_clusters;
    for (Cluster& cluster : clusters) {
        for (NodeId& device : cluster.devices) {
            device = device == one ? other : device == other ? one : device;
        }
    }
    return DeviceOrder(std::move(clusters));
}

std::vector<NodeId> DeviceOrder::devicesOf(NodeId kind) const
{
    std::vector<NodeId> devices;
    for (const Cluster& cluster : m_clusters) {
        if (cluster.kind == kind) {
            std::ranges::copy(cluster.devices, std::back_inserter(devices));
        }
    }
    return devices;
}

std::vector<int> DeviceOrder::groupStarts(NodeId kind, int shards) const
{
    std::vector<int> starts;
    int end = 0;
    int gathered = 0;
    for (const Cluster& cluster : m_clusters) {
        const auto size = static_cast<int>(cluster.devices.size());
        end += size;
        gathered = cluster.kind == kind && size < shards ? gathered + size : 0;
        for (int start = end - size; cluster.kind == kind && start + shards <= end; start += shards) {
            starts.push_back(start);
        }
        if (gathered == shards) {
            starts.push_back(end - shards);
        }
        gathered = gathered < shards ? gathered : 0;
    }
    return starts;
}

std::vector<NodeId> DeviceOrder::groupAt(int start, int shards) const
{
    std::vector<NodeId> group(m_order.begin() + start, m_order.begin() + start + shards);
    std::ranges::sort(group);
    return group;
}

std::vector<DeviceOrder> findDeviceOrders(const Fabric& fabric)
{
    constexpr std::size_t fewKinds = 3; // Up to here every order is tried, which makes six at most.
    const System& system = fabric.system();
    std::vector<NodeId> kinds;
    const auto kindOf = [&](NodeId device) {
        const auto traits = [&](NodeId id) { return stageKey(system.nodes[id]); };
        const auto known = std::ranges::find(kinds, traits(device), traits);
        return known == kinds.end() ? kinds.emplace_back(device) : *known;
    };
    Proximity proximity(fabric);
    std::multimap<NodeId, DeviceOrder::Cluster> byKind;
    for (const std::vector<NodeId>& cluster : findClusters(system)) {
        std::map<NodeId, std::vector<NodeId>> alike;
        std::ranges::for_each(cluster, [&](NodeId device) { alike[kindOf(device)].push_back(device); });
        for (const auto& [kind, devices] : alike) {
            byKind.emplace(kind, DeviceOrder::Cluster{kind, proximity.compactOrder(devices)});
        }
    }
    const auto inOrderOfKinds = [&] {
        std::vector<DeviceOrder::Cluster> clusters;
        for (const NodeId kind : kinds) {
            const auto [first, last] = byKind.equal_range(kind);
            std::for_each(first, last, [&](const auto& entry) { clusters.push_back(entry.second); });
        }
        return DeviceOrder(std::move(clusters));
    };
    std::ranges::sort(kinds);
    std::vector<DeviceOrder> deviceOrders{inOrderOfKinds()};
    while (kinds.size() <= fewKinds && std::ranges::next_permutation(kinds).found) {
        deviceOrders.push_back(inOrderOfKinds());
    }
    if (kinds.size() > fewKinds) {
        std::ranges::reverse(kinds);
        deviceOrders.push_back(inOrderOfKinds());
    }
    return deviceOrders;
}

} // namespace shardscape
