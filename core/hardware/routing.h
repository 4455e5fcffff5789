#pragma once

#include "core/hardware/fabric.h"

#include <map>
#include <memory_resource>

namespace shardscape {

/// Finds the routes to one node, and keeps them. For one thread at a time.
class RouteFinder {
public:
    /// It uses all of the fabric but its routes.
    RouteFinder(const Fabric& fabric, NodeId target);

    /// Valid for as long as the finder.
    [[nodiscard]] const Route* routeFrom(NodeId source);

private:
    /// Where a node stands on the shortest paths of at least some width.
    struct Distance {
        std::int32_t hops = -1;
        /// The tier of the narrowest link on the best of those paths.
        SpeedTier narrowest = 0;
    };
    struct Paths {
        SpeedTier width = 0;
        IdVector<NodeId, Distance> distances;
    };

    [[nodiscard]] SpeedTier passageThrough(NodeId node) const;
    void findWidths();
    const Paths& pathsOf(SpeedTier width);
    [[nodiscard]] bool isStep(const Paths& paths, NodeId node, const Fabric::Port& port) const;
    void addResource(Route& route, ResourceId resource, double share);
    void addPreferredPath(const Paths& paths, NodeId source, Route& route);
    void addAllPaths(const Paths& paths, NodeId source, Route& route);
    template <typename Value>
    Value* kept(std::span<const Value> values);

    const Fabric& m_fabric;
    const System& m_system;
    NodeId m_target;
    /// Of each node's widest path to the target; zero where there is none.
    IdVector<NodeId, SpeedTier> m_widths;
    std::map<SpeedTier, Paths> m_paths;
    /// A route lies beside its arrays, as the search reads millions.
    std::pmr::monotonic_buffer_resource m_store;
    // Of the route at hand.
    std::vector<ResourceId> m_resources;
    std::vector<double> m_shares;
};

/// The union of the routes from one source to several receivers of the same data. Reusable, by one thread at a time.
class MulticastTree {
public:
    explicit MulticastTree(const Fabric& fabric) : m_fabric(&fabric) {}

    void clear();
    void add(const Route& route);
    /// Has the longest of the latencies, and no order among its resources. Valid until the tree changes.
    [[nodiscard]] Route route() const;

private:
    const Fabric* m_fabric;
    std::vector<ResourceId> m_resources;
    std::vector<double> m_shares;
    Seconds m_latency;
    /// Where each resource stands in `m_resources`, counted from 1.
    IdVector<ResourceId, std::uint32_t> m_positions;
};

} // namespace shardscape
