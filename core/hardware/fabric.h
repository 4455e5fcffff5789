#pragma once

#include "core/hardware/system.h"
#include "core/hardware/tiers.h"

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

namespace shardscape {

/// The way that a transfer takes.
struct Route {
    /// All that limits it: first its links, and then the caps of its nodes and the bandwidth of a memory at its end.
    std::span<const ResourceId> resources;
    /// The share of its bytes that crosses each resource. Null if each carries them all.
    const double* shares = nullptr;
    /// That of its slowest path. Where there is no path, so long that any plan without the transfer is better.
    Seconds latency;
    Joules energyPerByte;
    std::uint32_t linkCount = 0;
    /// Whether nodes that do not forward leave it no path.
    bool blocked = false;

    /// Those of its preferred path come first, in order from the source.
    [[nodiscard]] std::span<const ResourceId> links() const { return resources.first(linkCount); }
    [[nodiscard]] double shareOf(std::size_t position) const { return shares == nullptr ? 1 : shares[position]; }
};

/// A system with its routes. A transfer takes the widest path by `RouteWidths`, then the one with the fewest hops, and
/// at each node steps to the neighbour that is closest in `nodesInOrder`, which is dimension order on a mesh. With
/// `multipath`, each node deals it out evenly to all neighbours that are as good.
/// Routes are found on first use. Safe on any thread.
class Fabric {
public:
    /// Requires a system with no faults.
    explicit Fabric(std::shared_ptr<const System> system);
    ~Fabric();
    Fabric(const Fabric&) = delete;
    Fabric& operator=(const Fabric&) = delete;

    [[nodiscard]] const System& system() const { return *m_system; }
    [[nodiscard]] const std::shared_ptr<const System>& sharedSystem() const { return m_system; }
    [[nodiscard]] NodeId host() const { return m_host; }
    [[nodiscard]] const IdVector<ResourceId, BytesPerSecond>& capacities() const { return m_capacities; }
    [[nodiscard]] Joules energyPerByte(ResourceId resource) const { return m_energies[resource]; }
    [[nodiscard]] bool isLink(ResourceId resource) const { return resource.index() < 2 * m_system->links.size(); }
    /// The resources of a node's `bandwidth` and of a memory node's `memoryBandwidth`. Invalid where it has none.
    [[nodiscard]] ResourceId capOf(NodeId node) const { return m_caps[node]; }
    [[nodiscard]] ResourceId memoryPortOf(NodeId node) const { return m_memoryPorts[node]; }
    [[nodiscard]] bool hasMulticast() const { return m_hasMulticast; }
    [[nodiscard]] bool hasMessageOverhead() const { return m_hasMessageOverhead; }

    /// It has no resources from a node to itself, or where it is blocked.
    [[nodiscard]] const Route& route(NodeId source, NodeId target) const
    {
        const Page* page = m_pages[pageOf(source, target)].load(std::memory_order_acquire);
        const Route* known =
            page != nullptr ? (*page)[slotOf(source, target)].load(std::memory_order_acquire) : nullptr;
        return known != nullptr ? *known : findRoute(source, target);
    }
    /// The nodes of the route's preferred path, both ends included.
    [[nodiscard]] std::vector<NodeId> path(NodeId source, NodeId target) const;
    /// The first node of that path that can copy the data for other receivers. Invalid if there is none.
    [[nodiscard]] NodeId copierOf(NodeId source, NodeId target) const;
    /// The rate of a transfer that has the route to itself.
    [[nodiscard]] BytesPerSecond widthOf(const Route& route) const;

    [[nodiscard]] const RouteWidths& widths() const { return m_widths; }

    struct Port {
        NodeId neighbour;
        ResourceId outward;
    };
    /// A node's links, in the order in which routes prefer them.
    [[nodiscard]] const std::vector<Port>& ports(NodeId node) const { return m_ports[node]; }
    /// The node that a direction of a link leads to.
    [[nodiscard]] NodeId headOf(ResourceId link) const
    {
        return m_system->links[linkOf(link)].ends[isReversed(link) ? 0 : 1];
    }

private:
    struct Inbound;
    /// The routes between two runs of nodes. Of a large system's, only a few are ever used.
    static constexpr std::size_t pageSide = 64;
    using Page = std::array<std::atomic<const Route*>, pageSide * pageSide>;

    [[nodiscard]] std::size_t pageOf(NodeId source, NodeId target) const
    {
        return target.index() / pageSide * m_pagesAcross + source.index() / pageSide;
    }
    [[nodiscard]] static std::size_t slotOf(NodeId source, NodeId target)
    {
        return target.index() % pageSide * pageSide + source.index() % pageSide;
    }
    const Route& findRoute(NodeId source, NodeId target) const;
    ResourceId addResource(BytesPerSecond capacity, Joules energyPerByte);

    std::shared_ptr<const System> m_system;
    NodeId m_host;
    IdVector<ResourceId, BytesPerSecond> m_capacities;
    IdVector<ResourceId, Joules> m_energies;
    IdVector<NodeId, ResourceId> m_caps;
    IdVector<NodeId, ResourceId> m_memoryPorts;
    bool m_hasMulticast = false;
    bool m_hasMessageOverhead = false;
    IdVector<NodeId, std::vector<Port>> m_ports;
    RouteWidths m_widths;
    mutable std::vector<Inbound> m_inbound;
    std::size_t m_pagesAcross;
    mutable std::vector<std::atomic<Page*>> m_pages;
    mutable std::mutex m_pageMutex;
    mutable std::vector<std::unique_ptr<Page>> m_ownedPages;
};

} // namespace shardscape
