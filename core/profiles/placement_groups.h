#pragma once

#include "core/profiles/profile.h"
#include "core/staging/lattice.h"

#include <set>

namespace shardscape {

/// Nodes of a placement profile that go to one device together.
struct NodeGroup {
    std::vector<int> nodes{};
    double acceleratorTime = 0;
    double cpuTime = 0;
    Bytes size{};
    bool supported = true;
};

struct GroupGraph {
    std::vector<NodeGroup> groups{};
    StageGraph graph{};
    /// By net.
    std::vector<double> netCosts{};
};

/// For each node, the group that it must share with its colour class and with any cycle that the classes form.
/// Groups are numbered from 0.
[[nodiscard]] std::vector<int> forcedGroups(const Profile& profile);

/// `groupOf` must keep each forced group whole, and form no cycle.
[[nodiscard]] GroupGraph groupGraph(const Profile& profile, const std::vector<int>& groupOf);

struct LeafMerge {
    std::vector<int> groupOf{};
    /// By forced group: whether it went into another.
    std::vector<bool> merged{};
};

/// Merges each forced group that takes no time, runs anywhere and has one neighbour into that neighbour, but for those
/// in `keptApart`. Memory aside, that loses no optimum, and each merge may halve the number of ideals.
[[nodiscard]] LeafMerge mergeIdleLeaves(const Profile& profile, const std::vector<int>& forced,
                                        const std::set<int>& keptApart);

} // namespace shardscape
