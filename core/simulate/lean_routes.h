#pragma once

#include "core/hardware/fabric.h"
#include "core/simulate/task_graph.h"

#include <unordered_map>
#include <vector>

namespace shardscape {

/// The routes of a graph's transfers, with only one of each set of resources that always fill together, as the links to
/// parallel switches do. Flows get the same rates from far fewer resources.
class LeanRoutes {
public:
    LeanRoutes(const TaskGraph& graph, const Fabric& fabric);

    /// Requires the route of one of the transfers. Only its resources and their shares differ.
    [[nodiscard]] const Route& of(const Route& whole) const { return m_lean.empty() ? whole : m_lean.at(&whole).route; }

private:
    struct Lean {
        Route route{};
        std::vector<ResourceId> resources{};
        std::vector<double> shares{};
    };

    /// Empty unless transfers spread over several paths.
    std::unordered_map<const Route*, Lean> m_lean;
};

} // namespace shardscape
