#include "core/staging/staging_graph.h"

#include "core/base/required.h"

#include <algorithm>
#include <set>

namespace shardscape {
namespace {

/// Each layer's readers.
IdVector<LayerId, std::set<LayerId>> readersOf(const Network& network)
{
    IdVector<LayerId, std::set<LayerId>> readers(network.layers.size());
    for (const LayerId id : network.layers.ids()) {
        for (const Operand& operand : network.layers[id].operands) {
            std::ranges::for_each(operand.feeds, [&](const Feed& feed) { readers[feed.producer].insert(id); });
        }
    }
    return readers;
}

} // namespace

StagingGraph stagingGraphOf(const Network& network)
{
    StagingGraph graph;
    IdVector<LayerId, int> nodeOf(network.layers.size(), -1);
    const auto bytesOf = [&](LayerId id) { return id.valid() ? network.layers[id].output.bytes().value : -1; };
    for (LayerId id(network.layers.size() - 1); id.valid(); --id.value) {
        if (network.layers[id].isBoundary()) {
            LayerId& largest = graph.terminals[network.layers[id].kind == LayerKind::Input ? 0 : 1];
            largest = bytesOf(id) > bytesOf(largest) ? id : largest;
        } else {
            nodeOf[id] = static_cast<int>(graph.layers.size());
            graph.layers.push_back(id);
        }
    }
    graph.reversed.order.resize(graph.layers.size());
    graph.terminalBytes.resize(graph.layers.size());
    const auto readers = readersOf(network);
    for (const LayerId id : network.layers.ids()) {
        std::vector<int> net;
        for (const LayerId reader : readers[id]) {
            if (nodeOf[id] >= 0 && nodeOf[reader] >= 0) {
                net.push_back(nodeOf[reader]);
            } else if (nodeOf[reader] >= 0) {
                graph.terminalBytes[nodeOf[reader]][0] += bytesOf(id) / static_cast<double>(readers[id].size());
            } else if (nodeOf[id] >= 0) {
                graph.terminalBytes[nodeOf[id]][1] += std::min(bytesOf(id), bytesOf(reader));
            }
        }
        if (!net.empty()) {
            graph.reversed.order[nodeOf[id]] = net;
            net.push_back(nodeOf[id]);
            graph.reversed.nets.push_back(std::move(net));
            graph.netBytes.push_back(bytesOf(id));
        }
    }
    graph.prefixes = required(Lattice::build(graph.reversed, 0, 0));
    return graph;
}

} // namespace shardscape
