#pragma once

#include <vector>

namespace shardscape {

/// For each node, the nodes that come before it.
using Predecessors = std::vector<std::vector<int>>;

/// Numbers the strongly connected components from 0, each after all that come before it, and gives each node's.
/// Without cycles that is a topological order, in which a node stands close to the first that needs it.
[[nodiscard]] std::vector<int> orderedComponents(const Predecessors& graph);

/// The nodes of one cycle, each before the next. Empty if there is none.
[[nodiscard]] std::vector<int> findCycle(const Predecessors& graph);

} // namespace shardscape
