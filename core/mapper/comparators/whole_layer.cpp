#include "core/mapper/comparators/whole_layer.h"

#include "core/base/required.h"
#include "core/cost/tile_cost.h"
#include "core/mapper/improve/weight_streaming.h"
#include "core/mapper/space/configurations.h"
#include "core/plan/phases.h"
#include "core/plan/terminals.h"

#include <set>
#include <utility>

namespace shardscape {
namespace {

/// List scheduling. An accelerator that offers several designs takes one with its first layer, unless it was given one.
class EarliestFinish {
public:
    EarliestFinish(const Workspace& workspace, Configuration given)
        : m_workspace(workspace), m_system(workspace.system()), m_accelerators(m_system.accelerators()),
          m_designs(std::move(given)), m_freeAt(m_system.nodes.size()), m_stored(m_system.nodes.size()),
          m_stations(findStations(workspace.network(), m_system))
    {
    }

    Assignment place()
    {
        Assignment assignment{.configuration = firstDesigns(m_system)};
        for (const LayerId layer : m_workspace.layers()) {
            m_workspace.cancellation.throwIfDue();
            const Slot slot = earliestSlot(layer);
            m_slots.push_back(slot);
            if (slot.fitting.design.valid()) {
                assignment.configuration.fit(slot.device, slot.fitting);
                m_designs.fit(slot.device, slot.fitting);
                m_freeAt[slot.device] = slot.finish;
                m_stored[slot.device] += weightsOf(layer);
            }
            assignment.choices.push_back(
                m_workspace.choose(layer, {.set = m_workspace.tables.sets().setOf({slot.device})}));
        }
        return assignment;
    }

private:
    struct Slot {
        NodeId device;
        Fitting fitting;
        Seconds finish;
    };

    [[nodiscard]] Bytes weightsOf(LayerId id) const
    {
        const Layer& layer = m_workspace.network().layers[id];
        const std::optional<std::size_t> operand = streamableOperand(layer);
        return operand ? layer.operands[*operand].access.bytes() : Bytes{};
    }

    [[nodiscard]] Seconds transferTime(NodeId source, NodeId target, Bytes bytes) const
    {
        const Fabric& fabric = m_workspace.tables.fabric();
        const Route& route = fabric.route(source, target);
        return bytes / fabric.widthOf(route) + route.latency;
    }

    [[nodiscard]] Seconds runTime(const Layer& layer, NodeId device, Fitting fitting) const
    {
        const Node& chip = chipOf(m_system, device, fitting);
        const TileCost cost = tileCost(layer, layer.wholeLoops(), chip, m_system.designs[fitting.design]);
        Seconds time = cost.time;
        for (const NodeId memory : chip.backing) {
            const Bytes stripe = (cost.backingReads + cost.backingWrites) / static_cast<double>(chip.backing.size());
            time = std::max(time, transferTime(memory, device, stripe));
        }
        return time;
    }

    [[nodiscard]] Seconds startOn(LayerId layer, NodeId device) const
    {
        Seconds start = m_freeAt[device];
        for (const EdgeId edge : m_workspace.graph().incoming[layer]) {
            const LayerId producer = m_workspace.graph().edges[edge].producer;
            const Bytes bytes = m_workspace.network().layers[producer].output.bytes();
            start = std::max(start, m_slots[producer].finish + transferTime(m_slots[producer].device, device, bytes));
        }
        if (m_stored[device] + weightsOf(layer) > availableMemory(m_system, m_designs, device)) {
            start += transferTime(m_workspace.tables.fabric().host(), device, weightsOf(layer));
        }
        return start;
    }

    [[nodiscard]] Slot earliestSlot(LayerId id) const
    {
        const Layer& layer = m_workspace.network().layers[id];
        if (layer.isBoundary()) {
            return {m_stations[id].node, {}, m_stations[id].ready};
        }
        std::optional<Slot> best;
        for (const NodeId device :
             m_workspace.fixed[id] ? required(m_workspace.fixed[id]).set->devices() : m_accelerators) {
            const Seconds start = startOn(id, device);
            for (const Fitting fitting : fittingsOf(m_system, device)) {
                if (m_designs[device].valid() && m_designs.fitting(device) != fitting) {
                    continue;
                }
                const Seconds finish = start + runTime(layer, device, fitting);
                if (!best || finish < best->finish) {
                    best = Slot{device, fitting, finish};
                }
            }
        }
        return required(best);
    }

    const Workspace& m_workspace;
    const System& m_system;
    std::vector<NodeId> m_accelerators;
    Configuration m_designs;
    IdVector<NodeId, Seconds> m_freeAt;
    IdVector<NodeId, Bytes> m_stored;
    IdVector<LayerId, Station> m_stations;
    IdVector<LayerId, Slot> m_slots;
};

/// Designs taken as they come can strand later layers on poor ones, so each design is also tried everywhere.
SimulatedPlan bestPlacement(const Workspace& workspace)
{
    const System& system = workspace.system();
    std::set<Configuration> givens{Configuration(system.nodes.size())};
    for (const Fitting fitting : allFittings(system)) {
        Configuration given(system.nodes.size());
        for (const NodeId node : system.accelerators()) {
            if (const auto offered = fittingsOf(system, node);
                offered.size() > 1 && std::ranges::count(offered, fitting) > 0) {
                given.fit(node, fitting);
            }
        }
        givens.insert(std::move(given));
    }
    std::optional<SimulatedPlan> best;
    for (const Configuration& given : givens) {
        SimulatedPlan simulated =
            streamUntilItFits(workspace, simulatePlan(workspace, EarliestFinish(workspace, given).place()));
        if (!best || simulated.beats(*best)) {
            best = std::move(simulated);
        }
    }
    return required(best);
}

/// The other accelerators on which the layer's producers and consumers run.
SetList neighboursSets(const Workspace& workspace, const Choices& choices, LayerId layer)
{
    SetList sets;
    const auto add = [&](LayerId other) {
        const DeviceSet* set = choices[other]->spec.set;
        if (!workspace.fixed[other] && set != choices[layer]->spec.set && std::ranges::count(sets, set) == 0) {
            sets.push_back(set);
        }
    };
    const LayerGraph& graph = workspace.graph();
    std::ranges::for_each(graph.incoming[layer], [&](EdgeId edge) { add(graph.edges[edge].producer); });
    std::ranges::for_each(graph.outgoing[layer], [&](EdgeId edge) { add(graph.edges[edge].consumer); });
    return sets;
}

} // namespace

SimulatedPlan wholeLayerPlan(const Workspace& workspace, const Cancellation& patience)
{
    // Enough for thousands of moves on a network of a few hundred layers.
    constexpr std::size_t mostTasks = 2'000'000;
    SimulatedPlan best = bestPlacement(workspace);
    std::size_t tasks = 0;
    for (bool improved = true; std::exchange(improved, false);) {
        for (const LayerId layer : workspace.layers()) {
            for (const DeviceSet* set :
                 workspace.fixed[layer] ? SetList() : neighboursSets(workspace, best.assignment.choices, layer)) {
                tasks += best.tasks;
                if (tasks > mostTasks || patience.isDue()) {
                    return best;
                }
                Assignment assignment = best.assignment;
                assignment.choices[layer] = workspace.choose(layer, {.set = set});
                if (SimulatedPlan moved = streamUntilItFits(workspace, simulatePlan(workspace, assignment));
                    moved.beats(best)) {
                    best = std::move(moved);
                    improved = true;
                }
            }
        }
    }
    return best;
}

} // namespace shardscape
