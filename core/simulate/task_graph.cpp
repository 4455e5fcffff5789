#include "core/simulate/task_graph.h"

#include "core/base/required.h"
#include "core/cost/tile_cost.h"
#include "core/plan/phases.h"
#include "core/plan/reduction.h"
#include "core/simulate/graph_writer.h"

namespace shardscape {
namespace {

using Holdings = std::vector<Holding>;
/// The first transfer of a box from each sender through each node that can copy it.
using Leaders = std::map<std::pair<NodeId, NodeId>, TaskId>;

/// A box of a producer's output that has been gathered on a device. Later readers of no more than that reuse it.
struct Delivery {
    Box box;
    /// By the tile that each part came from, in order.
    std::vector<std::pair<int, Holding>> parts;
};

struct LayerOutput {
    Tiling tiling;
    /// By tile.
    Holdings kept{};
    /// By device. Empty while only one feed reads the output.
    IdVector<NodeId, std::vector<Delivery>> deliveries{};
};

class GraphBuilder {
public:
    GraphBuilder(const Network& network, const Fabric& fabric, const Plan& plan, Details details)
        : m_network(network), m_fabric(fabric), m_system(fabric.system()), m_plan(plan),
          m_writer(m_system, findStations(network, m_system), details), m_streamUsers(m_system.nodes.size()),
          m_launched(m_system.nodes.size())
    {
        m_outputs.reserve(network.layers.size());
        m_unreadFeeds.resize(network.layers.size());
        for (const Layer& layer : network.layers) {
            for (const Operand& operand : layer.operands) {
                for (const Feed& feed : operand.feeds) {
                    ++m_unreadFeeds[feed.producer];
                }
            }
        }
    }

    void addLayer(LayerId id)
    {
        m_layer = id;
        m_homes = homesOf(m_network, m_plan, id);
        m_writer.beginLayer(id);
        LayerOutput& output = m_outputs.emplace_back(LayerOutput{{m_network.layers[id], m_plan.shards[id]}});
        const Tiling& tiling = output.tiling;
        output.kept.resize(tiling.count());
        gatherInputs(tiling);
        if (tiling.layer().kind == LayerKind::Input) {
            placeInput(output);
        }
        if (tiling.layer().isBoundary()) {
            return;
        }
        reserveResidents(tiling);
        if (tiling.shard().sharing == Sharing::None) {
            addTiles(output);
        } else {
            addRings(output);
        }
        addReduction(output);
    }

    TaskGraph take() { return m_writer.take(); }

private:
    /// Whether the device keeps in its buffer what the plan wants on chip.
    [[nodiscard]] Tier tierOn(NodeId device, bool wanted) const
    {
        const DesignId design = wanted ? m_plan.configuration[device] : DesignId();
        return design.valid() && m_system.designs[design].keepOnChip ? Tier::Buffer : Tier::Dram;
    }

    [[nodiscard]] Tier tierOfOutput(LayerId layer, NodeId device) const
    {
        return tierOn(device, m_plan.shards[layer].outputOnChip);
    }

    void placeInput(LayerOutput& output)
    {
        const NodeId node = output.tiling.deviceOf(0);
        m_writer.allocate({node, tierOfOutput(m_layer, node), MemoryKind::Activations},
                          output.tiling.layer().output.bytes());
        output.kept.front().input = m_layer;
    }

    /// Adds the transfers that bring each tile its operands, and lists those in `m_inputs`.
    void gatherInputs(const Tiling& tiling)
    {
        m_inputs.resize(std::max<std::size_t>(m_inputs.size(), tiling.count()));
        for (int tile = 0; tile < tiling.count(); ++tile) {
            m_inputs[tile].clear();
        }
        const auto& operands = tiling.layer().operands;
        for (std::size_t operand = 0; operand < operands.size(); ++operand) {
            for (const Feed& feed : operands[operand].feeds) {
                const bool readAgain = --m_unreadFeeds[feed.producer] > 0;
                m_multicasts.clear();
                for (int tile = 0; tile < tiling.count(); ++tile) {
                    if (const auto box = feed.producerBox(neededBy(tiling, tile, operand))) {
                        gather(feed.producer, *box, tiling.deviceOf(tile), readAgain, m_inputs[tile]);
                    }
                }
                if (!readAgain) {
                    m_outputs[feed.producer].deliveries = {};
                }
            }
        }
    }

    static bool reuseDelivery(const LayerOutput& output, const Box& box, NodeId device, Holdings& inputs)
    {
        if (output.deliveries.empty()) {
            return false;
        }
        const auto& earlier = output.deliveries[device];
        const auto found = std::ranges::find_if(earlier, [&](const Delivery& old) { return old.box.contains(box); });
        if (found == earlier.end()) {
            return false;
        }
        auto part = found->parts.begin();
        output.tiling.forEachHolder(box, [&](int holder, std::int64_t) {
            while (part->first != holder) {
                ++part;
            }
            inputs.push_back(part->second);
        });
        return true;
    }

    Leaders& leadersFor(const Box& box)
    {
        const auto known = std::ranges::find(m_multicasts, box, &std::pair<Box, Leaders>::first);
        return known != m_multicasts.end() ? known->second : m_multicasts.emplace_back(box, Leaders()).second;
    }

    /// How far back the transfer is that the next one can ride with; 0 if it must go itself.
    std::int32_t joinMulticast(const Task& transfer, Leaders& leaders) const
    {
        const NodeId copier = m_fabric.copierOf(transfer.source, transfer.target);
        const TaskId next = m_writer.nextId();
        if (!copier.valid() || m_fabric.route(transfer.source, transfer.target).blocked) {
            return 0;
        }
        return next.value - leaders.try_emplace({transfer.source, copier}, next).first->second.value;
    }

    void gather(LayerId producer, const Box& box, NodeId device, bool readAgain, Holdings& inputs)
    {
        LayerOutput& output = m_outputs[producer];
        if (reuseDelivery(output, box, device, inputs)) {
            return;
        }
        const Tiling& tiling = output.tiling;
        Leaders* leaders = m_fabric.hasMulticast() ? &leadersFor(box) : nullptr;
        std::vector<std::pair<int, Holding>> parts;
        tiling.forEachHolder(box, [&](int holder, std::int64_t elements) {
            Holding holding = output.kept[holder];
            if (tiling.deviceOf(holder) != device) {
                Task task{.kind = TaskKind::Activations,
                          .producer = producer,
                          .source = tiling.deviceOf(holder),
                          .target = device,
                          .bytes = tiling.layer().output.bytesOf(elements)};
                task.ridesWith = leaders != nullptr ? joinMulticast(task, *leaders) : 0;
                m_writer.read(holding);
                holding = m_writer.addTransfer(task, tierOfOutput(producer, device), MemoryKind::Activations, [&] {
                    return TaskDetail{.box = intersection(box, tiling.keptBy(holder))};
                });
            }
            inputs.push_back(holding);
            if (readAgain) {
                parts.emplace_back(holder, holding);
            }
        });
        if (readAgain) {
            output.deliveries.resize(m_system.nodes.size());
            output.deliveries[device].push_back({box, std::move(parts)});
        }
    }

    void reserveResidents(const Tiling& tiling)
    {
        for (int tile = 0; tile < tiling.count(); ++tile) {
            const Resident resident = residentOf(tiling, tile);
            const NodeId device = tiling.deviceOf(tile);
            m_writer.allocate({device, tierOn(device, tiling.shard().weightsOnChip), MemoryKind::Weights},
                              resident.weights);
            m_writer.allocate({device, Tier::Dram, MemoryKind::State}, resident.state);
        }
    }

    void readInputs(int tile)
    {
        for (const Holding& input : m_inputs[tile]) {
            m_writer.read(input);
        }
    }

    /// Adds one phase of a tile, after the one before it.
    TaskId addCompute(LayerOutput& output, int tile, const Phases& phases, int phase)
    {
        const Layer& layer = output.tiling.layer();
        const NodeId device = output.tiling.deviceOf(tile);
        const LoopBox loops = phases.loopsOf(phase);
        const Design& design = m_system.designs[m_plan.configuration[device]];
        const Node& chip = chipOf(m_system, m_plan.configuration, device);
        const TileCost cost = tileCost(layer, loops, chip, design, phases.accumulates(phase), m_homes);
        const Seconds launch = m_launched[device] ? Seconds{} : firstLaunchDelay(design);
        m_launched[device] = true;
        Holding& result = output.kept[tile];
        readInputs(tile);
        m_writer.read(result);
        result.ready = m_writer.add({.source = device,
                                     .target = device,
                                     .bytes = cost.dramBytes,
                                     .macs = cost.macs,
                                     .engineTime = cost.engineTime,
                                     .duration = cost.time + launch},
                                    [&] { return TaskDetail{.loops = loops}; });
        if (phase == 0) {
            const MemoryKind kind =
                reductionRounds(output.tiling) > 0 ? MemoryKind::PartialSums : MemoryKind::Activations;
            result.memory = m_writer.allocate({device, tierOfOutput(m_layer, device), kind},
                                              bytesWritten(layer, phases.tile), result.ready);
        }
        if (design.keepOnChip) {
            m_writer.allocate({device, Tier::Buffer, MemoryKind::WeightsInTransit}, cost.workingSpace, result.ready);
        }
        m_writer.addBackingTraffic(result.ready, cost.backingReads, cost.backingWrites);
        return result.ready;
    }

    Holding addPiece(Task task, const Layer& layer, std::size_t operand, const LoopBox& loops)
    {
        task.bytes = bytesRead(layer, operand, loops);
        const Operand& moved = layer.operands[operand];
        return m_writer.addTransfer(
            task, tierOn(task.target, m_homes.hasOnChip(operand)),
            moved.role == Role::Weight ? MemoryKind::WeightsInTransit : MemoryKind::Activations,
            [&] { return TaskDetail{.box = moved.access.touchedBy(loops), .operand = operand}; });
    }

    void addTiles(LayerOutput& output)
    {
        const Tiling& tiling = output.tiling;
        for (int tile = 0; tile < tiling.count(); ++tile) {
            const Phases phases = phasesOf(tiling, tile, m_system);
            for (int phase = 0; phase < phases.count; ++phase) {
                if (tiling.shard().streamed) {
                    addStreamedPhase(output, tile, phases, phase);
                } else {
                    addCompute(output, tile, phases, phase);
                }
            }
        }
    }

    /// A device has two buffers for streamed weights, so each piece waits for the use of the one before the last.
    void addStreamedPhase(LayerOutput& output, int tile, const Phases& phases, int phase)
    {
        const Layer& layer = output.tiling.layer();
        const NodeId device = output.tiling.deviceOf(tile);
        auto& users = m_streamUsers[device];
        m_writer.waitFor(users[0]);
        m_writer.read(addPiece({.kind = TaskKind::StreamedWeights, .source = m_fabric.host(), .target = device}, layer,
                               required(streamableOperand(layer)), phases.loopsOf(phase)));
        users = {users[1], addCompute(output, tile, phases, phase)};
    }

    /// In each phase a tile computes with a piece while it passes that piece on.
    void addRings(LayerOutput& output)
    {
        const Tiling& tiling = output.tiling;
        const std::size_t operand = sharedOperand(tiling.shard().sharing);
        const int size = ringSize(tiling.shard().split, tiling.shard().sharing);
        Holdings pieces(tiling.count());
        for (int phase = 0; phase < size; ++phase) {
            Holdings arriving(tiling.count());
            for (int tile = 0; tile < tiling.count() && phase + 1 < size; ++tile) {
                const int next = nextInRing(tiling, tile);
                const LoopBox loops = phasesOf(tiling, tile, m_system).loopsOf(phase);
                if (bytesRead(tiling.layer(), operand, loops).value == 0) {
                    continue;
                }
                if (phase == 0) {
                    readInputs(tile);
                }
                m_writer.read(pieces[tile]);
                m_writer.waitFor(output.kept[next].ready); // Its phase before this one frees the buffer.
                arriving[next] = addPiece({.kind = TaskKind::RingPiece,
                                           .resident = phase == 0 && tiling.layer().operands[operand].feeds.empty(),
                                           .source = tiling.deviceOf(tile),
                                           .target = tiling.deviceOf(next)},
                                          tiling.layer(), operand, loops);
            }
            for (int tile = 0; tile < tiling.count(); ++tile) {
                m_writer.read(pieces[tile]);
                addCompute(output, tile, phasesOf(tiling, tile, m_system), phase);
            }
            pieces = std::move(arriving);
        }
    }

    void addReduction(LayerOutput& output)
    {
        const Tiling& tiling = output.tiling;
        const int rounds = reductionRounds(tiling);
        for (int round = 0; round < rounds; ++round) {
            for (int tile = 0; tile < tiling.count(); ++tile) {
                m_inputs[tile].clear();
            }
            listPartialSums(tiling, round, m_sums);
            for (const PartialSum& sum : m_sums) {
                m_writer.read(output.kept[sum.sender]);
                m_inputs[sum.receiver].push_back(
                    m_writer.addTransfer({.kind = TaskKind::PartialSums,
                                          .source = tiling.deviceOf(sum.sender),
                                          .target = tiling.deviceOf(sum.receiver),
                                          .bytes = sum.bytes},
                                         tierOfOutput(m_layer, tiling.deviceOf(sum.receiver)), MemoryKind::PartialSums,
                                         [&] { return TaskDetail{.box = boxOf(tiling, sum)}; }));
            }
            for (int tile = 0; tile < tiling.count(); ++tile) {
                addSum(output, tile, round + 1 == rounds);
            }
        }
    }

    void addSum(LayerOutput& output, int tile, bool last)
    {
        const NodeId device = output.tiling.deviceOf(tile);
        Holding& result = output.kept[tile];
        readInputs(tile);
        m_writer.read(result);
        result.ready =
            m_writer.add({.kind = TaskKind::Sum, .source = device, .target = device}, [] { return TaskDetail{}; });
        if (last) {
            const Bytes finished = output.tiling.layer().output.bytesOf(output.tiling.keptBy(tile).elements());
            result.memory = m_writer.allocate({device, tierOfOutput(m_layer, device), MemoryKind::Activations},
                                              finished, result.ready);
        }
    }

    const Network& m_network;
    const Fabric& m_fabric;
    const System& m_system;
    const Plan& m_plan;
    GraphWriter m_writer;
    IdVector<LayerId, LayerOutput> m_outputs;
    IdVector<LayerId, int> m_unreadFeeds;
    /// The last two tasks on each device that used streamed weights.
    IdVector<NodeId, std::array<TaskId, 2>> m_streamUsers;
    IdVector<NodeId, bool> m_launched;

    // Of the layer being added.
    LayerId m_layer;
    Homes m_homes;
    /// Of the feed being gathered, by the box that tiles need.
    std::vector<std::pair<Box, Leaders>> m_multicasts;
    std::vector<Holdings> m_inputs;
    std::vector<PartialSum> m_sums;
};

} // namespace

TaskGraph buildTaskGraph(const Network& network, const Fabric& fabric, const Plan& plan, Details details,
                         const Cancellation& cancellation)
{
    GraphBuilder builder(network, fabric, plan, details);
    for (const LayerId layer : network.layers.ids()) {
        if (layer.value % 8 == 0 || plan.shards[layer].devices.size() > 16) {
            cancellation.throwIfDue();
        }
        builder.addLayer(layer);
    }
    return builder.take();
}

} // namespace shardscape
