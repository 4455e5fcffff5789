#include "core/mapper/space/layer_graph.h"

#include <map>

namespace shardscape {
namespace {

// The keys of classes are whole structs, less what is known to cost nothing. So a new field keeps classes apart.

Layer costedPartOf(Layer layer)
{
    layer.name.clear();
    layer.op.clear();
    layer.fused.clear();
    for (Operand& operand : layer.operands) {
        // Whether it is fed bears on the layer's cost. By whom, and how, bears on that of its edges.
        operand.feeds.assign(operand.feeds.empty() ? 0 : 1, Feed{.chains = {}});
    }
    return layer;
}

Feed costedPartOf(Feed feed)
{
    feed.producer = {};
    feed.fused.clear();
    return feed;
}

} // namespace

LayerGraph::LayerGraph(const Network& network) : incoming(network.layers.size()), outgoing(network.layers.size())
{
    std::map<Layer, LayerClassId> layerClasses;
    std::map<std::tuple<LayerClassId, LayerClassId, std::size_t, Feed>, EdgeClassId> edgeClasses;
    for (const LayerId id : network.layers.ids()) {
        const Layer& layer = network.layers[id];
        const auto [entry, isNew] = layerClasses.try_emplace(costedPartOf(layer), examples.size());
        classOf.push_back(entry->second);
        if (isNew) {
            examples.push_back(id);
        }
        for (std::size_t operand = 0; operand < layer.operands.size(); ++operand) {
            for (const Feed& feed : layer.operands[operand].feeds) {
                std::tuple key(classOf[feed.producer], classOf[id], operand, costedPartOf(feed));
                const EdgeClassId edgeClass = edgeClasses.try_emplace(std::move(key), edgeClasses.size()).first->second;
                const EdgeId edge = edges.add({feed.producer, id, operand, &feed, edgeClass, EdgeId(edges.size())});
                incoming[id].push_back(edge);
                outgoing[feed.producer].push_back(edge);
            }
        }
    }
    edgeClassCount = edgeClasses.size();
}

} // namespace shardscape
