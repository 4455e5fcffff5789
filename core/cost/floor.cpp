#include "core/cost/floor.h"

#include "core/cost/measured.h"
#include "core/cost/tile_cost.h"
#include "core/hardware/node_keys.h"
#include "core/plan/phases.h"

#include <limits>
#include <map>
#include <utility>

namespace shardscape {
namespace {

/// The least time in which one accelerator could do all of a layer's MACs, and all of its unavoidable DRAM traffic.
struct LeastTimes {
    double compute = std::numeric_limits<double>::infinity();
    double memory = std::numeric_limits<double>::infinity();
};

bool writesDensely(const Layer& layer)
{
    return std::ranges::all_of(layer.output.axes, [](const AxisMap& map) { return map.stride == 1; });
}

/// Strides may skip inputs, so only what is stored and what is written certainly passes through DRAM.
Bytes storedAndWritten(const Layer& layer)
{
    Bytes bytes = writesDensely(layer)
                      ? layer.output.bytes() * std::min(1.0, 1.0 * layer.partialSumBits / layer.output.bits)
                      : Bytes{};
    if (layer.kind == LayerKind::Product && layer.operands[1].role != Role::Activation) {
        bytes += bytesRead(layer, 1, layer.wholeLoops());
    }
    return bytes;
}

LeastTimes leastTimes(const Layer& layer, const System& system, NodeId accelerator)
{
    const LoopBox whole = layer.wholeLoops();
    const Bytes bytes = storedAndWritten(layer);
    LeastTimes least;
    for (const Fitting fitting : fittingsOf(system, accelerator)) {
        const Design& design = system.designs[fitting.design];
        const Node& chip = chipOf(system, accelerator, fitting);
        const double rate = peakRate(design, productShape(layer, whole)).value;
        const double factor = layer.kind == LayerKind::Product ? leastMeasuredFactor(chip, design) : 1;
        least.compute = std::min(least.compute, factor * static_cast<double>(layer.macs()) / rate);
        const Bytes offChip = design.keepOnChip ? Bytes{} : bytes;
        least.memory = std::min(least.memory, factor * (offChip / dramBandwidth(chip, design)).value);
    }
    return least;
}

// Give each accelerator any weight w. Each is busy for at most the latency T, so T sum(w) >= sum(w busy), and however a
// layer is dealt out, it adds at least the smallest w t of any accelerator to the right-hand side. Weights in
// proportion to speed make that tight, and unlike a sum of per-layer floors it holds when branches run side by side.
Seconds floorOfRun(const Network& network, const System& system)
{
    std::map<std::pair<std::vector<Fitting>, decltype(tileTimeKey(Node()))>, std::vector<NodeId>> kinds;
    for (const NodeId node : system.accelerators()) {
        kinds[{fittingsOf(system, node), tileTimeKey(system.nodes[node])}].push_back(node);
    }
    IdVector<LayerId, LeastTimes> weighted(network.layers.size());
    double totalWeight = 0;
    for (const auto& [kind, nodes] : kinds) {
        IdVector<LayerId, LeastTimes> times;
        double alone = 0;
        for (const Layer& layer : network.layers) {
            times.push_back(layer.isBoundary() ? LeastTimes{0, 0} : leastTimes(layer, system, nodes.front()));
            alone += std::max(times.back().compute, times.back().memory);
        }
        if (alone == 0) {
            return {};
        }
        totalWeight += static_cast<double>(nodes.size()) / alone;
        for (const LayerId layer : times.ids()) {
            weighted[layer].compute = std::min(weighted[layer].compute, times[layer].compute / alone);
            weighted[layer].memory = std::min(weighted[layer].memory, times[layer].memory / alone);
        }
    }
    double work = 0;
    for (const LeastTimes& least : weighted) {
        work += std::max(least.compute, least.memory);
    }
    // Rounding must not lift the bound above a plan that meets it.
    return {work / totalWeight * (1 - 1e-12)};
}

} // namespace

LeastWork::LeastWork(const Layer& layer)
    : m_layer(&layer), m_shape(productShape(layer, layer.wholeLoops())), m_macs(layer.macs()),
      m_bytes(storedAndWritten(layer))
{
    const auto hasNoGaps = [&](std::size_t axis) { return layer.stride.at(axis) <= layer.kernel.at(axis); };
    const auto isPlain = [](const AxisMap& map) { return map.stride == 1; };
    if (layer.kind == LayerKind::Product) {
        const bool readsAll =
            std::ranges::all_of(layer.operands[0].access.axes, isPlain) && hasNoGaps(0) && hasNoGaps(1) && hasNoGaps(2);
        m_bytes += readsAll ? bytesRead(layer, 0, layer.wholeLoops()) : Bytes{};
    } else if (writesDensely(layer)) {
        m_elements = static_cast<double>(layer.output.elementsTouchedBy(layer.wholeLoops())) *
                     static_cast<double>(layer.kernel[0] * layer.kernel[1] * layer.kernel[2]);
    }
}

Seconds LeastWork::busyTime(const Node& chip, const Design& design) const
{
    const bool isProduct = m_layer->kind == LayerKind::Product;
    const Seconds engine = isProduct
                               ? design.engine.kind().leastTime(design, m_shape) * static_cast<double>(m_layer->steps)
                               : vectorTime(design, m_elements);
    Seconds time = std::max(engine, (design.keepOnChip ? Bytes{} : m_bytes) / dramBandwidth(chip, design));
    time += kernelLimitsOf(design).overheadInQueue();
    return time * (isProduct ? leastMeasuredFactor(chip, design) : 1);
}

Joules LeastWork::energy(const Node& chip, const Design& design) const
{
    return dynamicEnergy(m_macs, design.keepOnChip || !chip.backing.empty() ? Bytes{} : m_bytes, chip, design);
}

Seconds latencyFloor(const Network& network, const System& system)
{
    const auto& serving = network.decoding;
    return floorOfRun(network, system) +
           (serving ? floorOfRun(*serving->decode, system) * serving->decodeSteps() : Seconds{});
}

} // namespace shardscape
