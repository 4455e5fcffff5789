#pragma once

#include "core/goal/goal.h"
#include "core/hardware/fabric.h"
#include "core/mapper/space/device_set.h"

#include <map>

namespace shardscape {

/// The sets of accelerators that a layer may run on.
struct CandidateSets {
    const DeviceSet* whole = nullptr;
    SetList clusters{};
    /// Cluster after cluster, and within each such that any first few are neighbours.
    std::vector<NodeId> order{};
    /// For each cluster, the first one that it is interchangeable with, which may be itself.
    std::vector<std::size_t> twins{};

    /// Those of the core space: the whole system, its clusters, and their halves, recursively. Of two halves that look
    /// alike it keeps the one nearer the host, and of many interchangeable clusters the first two. Each anchor
    /// is a set too.
    SetList core{};
    /// Those and more: the other halves, sizes between the powers of two, and sets that span some clusters.
    SetList wide{};
    /// How sets of `wide` fall into disjoint sets of `wide`, from the whole system down.
    std::map<const DeviceSet*, SetList> parts{};

    /// Empty for a set that is not divided further.
    [[nodiscard]] const SetList& partsOf(const DeviceSet* set) const;
};

/// `extraSize` asks for wide sets of that size too, as a budget on accelerators does. With `among`, the system counts
/// as having only those accelerators. The members of each core or wide set can all reach each other.
[[nodiscard]] CandidateSets findCandidateSets(const Fabric& fabric, DeviceSetPool& pool, std::size_t extraSize = 0,
                                              const DeviceSet* among = nullptr);

/// The `extraSize` that a goal's limit on accelerators asks for. 0 if it has none.
[[nodiscard]] std::size_t wantedSetSize(const Goal& goal);

/// Of some accelerators, the one with the widest route to a node, then the shortest.
[[nodiscard]] NodeId nearestTo(const Fabric& fabric, NodeId node, const std::vector<NodeId>& accelerators);

/// Those nearest to where the system's inputs arrive and its outputs leave. With nodes that do not forward, that
/// nearest to the host too.
[[nodiscard]] std::vector<NodeId> anchorsOf(const Fabric& fabric, const std::vector<NodeId>& accelerators);

} // namespace shardscape
