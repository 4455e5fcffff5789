#include "core/mapper/improve/near_inputs.h"

#include "core/base/required.h"

namespace shardscape {

Incumbent betterNearInputs(const Workspace& workspace, const Incumbent& incumbent)
{
    constexpr int rounds = 3; // A round more than the widening takes, as whole branches must move.
    constexpr std::size_t breadth = 20;
    const DeviceSet* anywhere = workspace.sets.whole;
    const LayerGraph& graph = workspace.graph();
    Incumbent near = incumbent;
    AllowedSets& allowedSets = near.scenario.allowedSets;
    allowedSets.assign(graph.incoming.size(), anywhere);
    for (const LayerId layer : workspace.layers()) {
        const auto allowedSetBefore = [&](EdgeId edge) { return allowedSets[graph.edges[edge].producer]; };
        const std::vector<EdgeId>& incoming = graph.incoming[layer];
        if (workspace.network().layers[layer].kind == LayerKind::Input) {
            const NodeId station = required(workspace.fixed[layer]).set->devices().front();
            allowedSets[layer] =
                workspace.tables.sets().setOf({nearestTo(workspace.tables.fabric(), station, anywhere->devices())});
        } else if (!incoming.empty() && std::ranges::count(incoming, allowedSetBefore(incoming.front()),
                                                           allowedSetBefore) == std::ssize(incoming)) {
            allowedSets[layer] = allowedSetBefore(incoming.front());
        }
    }
    near.simulated = simulatePlan(
        workspace, descend(workspace, near.scenario, incumbent.simulated.assignment, rounds, breadth).assignment);
    return near.simulated.beats(incumbent.simulated) ? near : incumbent;
}

} // namespace shardscape
