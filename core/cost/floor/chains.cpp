// Layers that follow each other may overlap, as a tile starts once its own inputs are there. So the bound is not on
// when a layer ends, but on M, the mean over its output's elements of the time at which each is finished.
//
// Draw an element of a layer's output evenly, and one of the iterations that make it. If the layer `touchesEvenly` an
// operand, this is paired with an element that is drawn evenly from the operand's producer. The iteration's tile starts
// after that element is finished, and ends before the layer's own element is. A tile with the share f of the iterations
// is drawn with probability f, and takes at least f t + overhead, where t is its accelerator's time for the whole
// layer. An accelerator has at most one tile of a layer, so
//
//     M(layer) - M(producer) >= overhead + sum(f f t) >= overhead + 1 / sum(1 / t),
//
// by Cauchy and Schwarz: the time of a perfectly balanced cut over all accelerators. The latency is at least any M.

#include "core/cost/floor/chains.h"

#include "core/cost/floor/least_work.h"
#include "core/plan/terminals.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace shardscape {
namespace {

/// Whether as many iterations make each element of the output, which is not so for a transposed convolution.
bool writesEvenly(const Layer& layer)
{
    for (std::size_t axis = 0; axis < layer.output.axes.size(); ++axis) {
        const AxisMap& map = layer.output.axes[axis];
        if (map.loop && (map.stride != 1 || map.kernel != 1 || map.pad != 0 ||
                         layer.output.shape[axis] != layer.loops[*map.loop])) {
            return false;
        }
    }
    return true;
}

/// Every view but a slice pairs the elements of its result evenly with those of its source.
bool feedsEvenly(const Feed& feed)
{
    return std::ranges::any_of(feed.chains, [](const ViewChain& chain) {
        return std::ranges::count(chain, ViewKind::Slice, &View::kind) == 0;
    });
}

bool mayRotate(const Layer& layer)
{
    return layer.kind == LayerKind::Product && layer.shareable;
}

} // namespace

// In a ring of n tiles, the drawn iteration's piece reaches its tile after m hops, and only the phases from then on
// follow it. The piece is drawn independently of the tile, so those phases are at least (n + 1) / 2n of the tile in the
// mean, and m is (n - 1) / 2. A single tile is no ring, and gives `together`.
Seconds RingSaving::delayOf(Seconds together) const
{
    if (together <= hop || mostTiles == 1) {
        return together;
    }
    const auto delayWith = [&](double tiles) { return (together * (1 + 1 / tiles) + hop * (tiles - 1)) / 2; };
    // The delay is convex in n, so it is least on either side of where its slope is 0.
    const double flat = std::min(std::sqrt(together / hop), mostTiles);
    return std::min(delayWith(std::floor(flat)), delayWith(std::ceil(flat)));
}

// There are at most N / n rings on N accelerators, and one with the share q of the iterations is drawn with probability
// q and rotates at least q of the input. So in the mean, even pieces hold at least 1 / N of it. Rounding may shrink a
// piece, and with it the chance that it is drawn, by `evenness`, as the pieces have at least C / N channels on average.
RingSaving Chains::ringSavingOf(const Layer& layer) const
{
    if (!mayRotate(layer) || !layer.splittable[Loop::K] || !layer.splittable[Loop::C]) {
        return {};
    }
    const auto channels = static_cast<double>(layer.loops[Loop::C]);
    const double evenness = std::max(0.5, 1 - m_accelerators / channels);
    const Bytes piece = layer.operands[0].access.bytes() * (evenness / m_accelerators);
    return {.mostTiles = std::min({m_accelerators, channels, static_cast<double>(layer.loops[Loop::K])}),
            .hop = (piece / m_bestPorts.single + m_bestPorts.latency) * evenness};
}

IdVector<NodeId, Chains::Ports> Chains::portsOf(const System& system)
{
    IdVector<NodeId, Ports> all(system.nodes.size(), {.latency = {std::numeric_limits<double>::max()}});
    for (const Link& link : system.links) {
        for (const NodeId end : link.ends) {
            Ports& ports = all[end];
            ports.total += link.payloadRate();
            ports.total = std::min(ports.total, system.nodes[end].bandwidth.value_or(ports.total));
            ports.single = system.multipath ? ports.total : std::max(ports.single, link.payloadRate());
            ports.latency = std::min(ports.latency, link.latency);
        }
    }
    return all;
}

Chains::Chains(const Network& network, const System& system)
    : m_network(network), m_bestPorts{.latency = {std::numeric_limits<double>::max()}},
      m_boundaryDelays(network.layers.size())
{
    const IdVector<NodeId, Ports> ports = portsOf(system);
    for (const NodeId node : system.accelerators()) {
        ++m_accelerators;
        m_bestPorts = {std::max(m_bestPorts.total, ports[node].total), std::max(m_bestPorts.single, ports[node].single),
                       std::min(m_bestPorts.latency, ports[node].latency)};
    }
    findEdges();
    const IdVector<LayerId, Station> stations = findStations(network, system);
    for (const auto& [producer, reader] : m_edges) {
        const LayerId boundary = network.layers[producer].isBoundary() ? producer : reader;
        if (const Station& station = stations[boundary]; station.node.valid()) {
            m_boundaryDelays[boundary] = boundary == producer ? station.ready : Seconds{};
            // At an accelerator, the tensor need not move at all.
            if (system.nodes[station.node].kind != NodeKind::Accelerator && ports[station.node].total.value > 0) {
                addCrossing(boundary, network.layers[producer].output.bytes(), ports[station.node]);
            }
        }
    }
}

void Chains::findEdges()
{
    for (const LayerId id : m_network.layers.ids()) {
        const Layer& layer = m_network.layers[id];
        for (std::size_t index = 0; index < layer.operands.size(); ++index) {
            // `RingSaving` covers a ring of operand 0 only.
            const Operand& operand = layer.operands[index];
            if ((index == 1 && mayRotate(layer)) || !writesEvenly(layer) ||
                !touchesEvenly(operand.access, layer.loops)) {
                continue;
            }
            const auto feed = std::ranges::find_if(operand.feeds, feedsEvenly);
            if (feed != operand.feeds.end() && !(layer.isBoundary() && m_network.layers[feed->producer].isBoundary())) {
                m_edges.emplace_back(feed->producer, id);
            }
        }
    }
}

// Each element crosses a link of the node, which takes that link's latency and more. They queue for the node's links,
// so in the mean an element waits for half of the tensor. It also waits for the whole of its own message. There is at
// most one for each accelerator, so in the mean that holds at least 1 / N of the tensor.
void Chains::addCrossing(LayerId boundary, Bytes bytes, const Ports& ports)
{
    const Seconds first = m_boundaryDelays[boundary] + std::max(ports.latency, m_bestPorts.latency);
    const Seconds all = bytes / ports.total;
    const Seconds message = bytes / m_accelerators / std::min(ports.single, m_bestPorts.single);
    m_boundaryDelays[boundary] = first + std::max(all / 2, message);
    m_slowestCrossing = std::max(m_slowestCrossing, first + all);
}

std::vector<LayerId> Chains::heaviest(const IdVector<LayerId, double>& weights) const
{
    IdVector<LayerId, double> sums = weights;
    IdVector<LayerId, LayerId> before(weights.size());
    for (const auto& [producer, reader] : m_edges) {
        if (!before[reader].valid() || sums[producer] > sums[before[reader]]) {
            before[reader] = producer;
            sums[reader] = sums[producer] + weights[reader];
        }
    }
    LayerId last;
    for (const LayerId id : sums.ids()) {
        if (m_network.layers[id].kind != LayerKind::Input && (!last.valid() || sums[id] > sums[last])) {
            last = id;
        }
    }
    std::vector<LayerId> chain;
    for (LayerId id = last; id.valid(); id = before[id]) {
        chain.push_back(id);
    }
    return chain;
}

} // namespace shardscape
