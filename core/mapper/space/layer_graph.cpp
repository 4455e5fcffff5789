#include "core/mapper/space/layer_graph.h"

#include <map>
#include <tuple>

namespace shardscape {

LayerGraph::LayerGraph(const Network& network)
    : Structure(network), twinOf(network.layers.size()), incoming(network.layers.size()),
      outgoing(network.layers.size())
{
    for (const Blocks& blocks : repeats) {
        for (LayerId layer = blocks.startOf(2); layer < blocks.end(); ++layer.value) {
            twinOf[layer] = LayerId(layer.value - blocks.length);
        }
    }
    std::map<std::tuple<LayerClassId, LayerClassId, std::size_t, Feed>, EdgeClassId> edgeClasses;
    for (const LayerId id : network.layers.ids()) {
        const auto classOfEdge = [&](std::size_t operand, const Feed& feed) {
            if (twinOf[id].valid()) {
                return edges[incoming[twinOf[id]][incoming[id].size()]].edgeClass;
            }
            std::tuple key(classOf[feed.producer], classOf[id], operand, costedPartOf(feed));
            return edgeClasses.try_emplace(std::move(key), edgeClasses.size()).first->second;
        };
        const Layer& layer = network.layers[id];
        for (std::size_t operand = 0; operand < layer.operands.size(); ++operand) {
            for (const Feed& feed : layer.operands[operand].feeds) {
                const EdgeId edge =
                    edges.add({feed.producer, id, operand, &feed, classOfEdge(operand, feed), EdgeId(edges.size())});
                incoming[id].push_back(edge);
                outgoing[feed.producer].push_back(edge);
            }
        }
    }
    edgeClassCount = edgeClasses.size();
}

} // namespace shardscape
