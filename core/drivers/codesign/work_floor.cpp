#include "core/drivers/codesign/work_floor.h"

#include "core/mapper/space/layer_graph.h"
#include "core/regimes/pipelined/training_work.h"
#include "core/regimes/pipelined/pipelined_regime.h"
#include "core/regimes/pipelined/stage_search.h"

#include <bit>
#include <limits>
#include <numeric>

namespace shardscape {
namespace {

/// A pipeline's pace is measured over a stretch of its run, which may come out a little ahead of the steady state.
constexpr double slackOfMeasuredPace = 0.98;

/// A number of the network's batches that every microbatch divides. No smaller one takes less for each sample.
std::int64_t commonCopies(const Network& network, const SolverSettings& settings)
{
    const PipelineSettings& pipeline = settings.pipeline;
    const std::int64_t samples = settings.objective == Objective::Training
                                     ? pipeline.microbatch.value_or(pipeline.globalBatch)
                                     : pipeline.maxBatch.value_or(1);
    const auto most = static_cast<std::uint64_t>(std::max<std::int64_t>(samples / network.batch, 1));
    return static_cast<std::int64_t>(settings.objective == Objective::Training ? most
                                                                               : std::lcm(most, std::bit_floor(most)));
}

} // namespace

WorkFloor::WorkFloor(const std::shared_ptr<const Network>& network, const SolverSettings& settings) : m_network(network)
{
    const std::size_t layerCount = network->layers.size();
    m_leastMemory = settings.objective == Objective::Training ? network->weightBytes : Bytes{};
    for (const Layer& layer : network->layers) {
        m_leastMemory = std::max(m_leastMemory, layer.isBoundary() ? Bytes{} : layer.output.bytes());
    }
    if (!isPipelined(settings.objective)) {
        addLayers(*network, IdVector<LayerId, double>(layerCount, 1));
        if (network->serving) {
            addLayers(*network->serving->decode,
                      IdVector<LayerId, double>(layerCount, network->serving->decodeSteps()));
        }
        return;
    }
    const std::int64_t copies = commonCopies(*network, settings);
    std::optional<Network> microbatch = microbatchOf(*network, copies);
    if (!microbatch) {
        return; // Too large to form, which leaves the floor at zero.
    }
    m_network = std::make_shared<const Network>(std::move(*microbatch));
    IdVector<LayerId, double> repeats =
        settings.objective == Objective::Training ? backwardFactors(*m_network) : IdVector<LayerId, double>(layerCount);
    for (double& passes : repeats) {
        passes = (passes + 1) * slackOfMeasuredPace / static_cast<double>(copies) / static_cast<double>(network->batch);
    }
    addLayers(*m_network, repeats);
}

void WorkFloor::addLayers(const Network& network, const IdVector<LayerId, double>& repeats)
{
    const LayerGraph graph(network);
    IdVector<LayerClassId, double> totals(graph.examples.size());
    for (const LayerId layer : network.layers.ids()) {
        totals[graph.classOf[layer]] += repeats[layer];
    }
    for (const LayerClassId layerClass : totals.ids()) {
        if (const Layer& example = network.layers[graph.examples[layerClass]]; !example.isBoundary()) {
            m_layers.emplace_back(LeastWork(example), totals[layerClass]);
        }
    }
}

// As in `latencyFloor`, each chip's busy time is weighted by its speed, and each layer counts where that is least.
WorkFloor::Floors WorkFloor::on(const std::vector<ChipCount>& chips) const
{
    constexpr double endless = std::numeric_limits<double>::infinity();
    std::vector<Floors> least(m_layers.size(), {{endless}, {endless}, {endless}});
    std::vector<Seconds> busy(m_layers.size());
    double speed = 0;
    for (const auto& [chip, count] : chips) {
        Seconds alone{std::numeric_limits<double>::min()};
        for (std::size_t layer = 0; layer < busy.size(); ++layer) {
            alone += busy[layer] = m_layers[layer].first.busyTime(chip->board, chip->design) * m_layers[layer].second;
        }
        speed += count / alone.value;
        const Watts staticPower = chip->expenses().staticPower;
        for (std::size_t layer = 0; layer < busy.size(); ++layer) {
            const Joules dynamic = m_layers[layer].first.energy(chip->board, chip->design) * m_layers[layer].second;
            least[layer] = {std::min(least[layer].time, busy[layer] / alone.value),
                            std::min(least[layer].dynamicEnergy, dynamic),
                            std::min(least[layer].energy, dynamic + staticPower * busy[layer])};
        }
    }
    Floors total{};
    for (const Floors& layer : least) {
        total = {total.time + layer.time / speed, total.dynamicEnergy + layer.dynamicEnergy,
                 total.energy + layer.energy};
    }
    return total;
}

} // namespace shardscape
