#include "core/simulate/lean_routes.h"

#include <map>

namespace shardscape {

LeanRoutes::LeanRoutes(const TaskGraph& graph, const Fabric& fabric)
{
    if (!fabric.system().multipath) {
        return;
    }
    // The routes that cross each resource, and how much of it a byte a second on each would take.
    using Uses = std::vector<std::pair<std::size_t, double>>;
    IdVector<ResourceId, Uses> uses(fabric.capacities().size());
    for (const TaskId task : graph.tasks.ids()) {
        const Route* route = graph.tasks[task].isTransfer() ? &graph.routeOf(task, fabric) : nullptr;
        const bool isNew = route != nullptr && m_lean.try_emplace(route).second;
        for (std::size_t position = 0; isNew && position < route->resources.size(); ++position) {
            const ResourceId resource = route->resources[position];
            uses[resource].emplace_back(m_lean.size(), route->shareOf(position) / fabric.capacities()[resource].value);
        }
    }
    std::map<Uses, ResourceId> firstWith;
    IdVector<ResourceId, bool> isKept(uses.size());
    for (const ResourceId resource : uses.ids()) {
        isKept[resource] = !uses[resource].empty() && firstWith.try_emplace(std::move(uses[resource]), resource).second;
    }
    for (auto& [whole, lean] : m_lean) {
        for (std::size_t position = 0; position < whole->resources.size(); ++position) {
            if (isKept[whole->resources[position]]) {
                lean.resources.push_back(whole->resources[position]);
                lean.shares.push_back(whole->shareOf(position));
            }
        }
        lean.route = {.resources = lean.resources,
                      .shares = lean.shares.data(),
                      .latency = whole->latency,
                      .energyPerByte = whole->energyPerByte};
    }
}

} // namespace shardscape
