#include "core/mapper/space/layer_graph.h"

#include <map>

namespace shardscape {
namespace {

auto costedFields(const Layer& layer)
{
    std::vector<std::tuple<Role, const Access&, bool>> operands;
    operands.reserve(layer.operands.size());
    for (const Operand& operand : layer.operands) {
        operands.emplace_back(operand.role, operand.access, operand.feeds.empty());
    }
    return std::tuple(std::tie(layer.kind, layer.loops, layer.splittable, layer.depth, layer.steps, layer.kernel,
                               layer.stride, layer.output, layer.partialSumBits, layer.sideWeights, layer.scoreWidth,
                               layer.shareable),
                      std::move(operands));
}

} // namespace

LayerGraph::LayerGraph(const Network& network) : incoming(network.layers.size()), outgoing(network.layers.size())
{
    std::map<decltype(costedFields(Layer())), LayerClassId> layerClasses;
    std::map<std::tuple<LayerClassId, LayerClassId, std::size_t, const std::vector<ViewChain>&>, EdgeClassId>
        edgeClasses;
    for (const LayerId id : network.layers.ids()) {
        const Layer& layer = network.layers[id];
        const auto [entry, isNew] = layerClasses.try_emplace(costedFields(layer), examples.size());
        classOf.push_back(entry->second);
        if (isNew) {
            examples.push_back(id);
        }
        for (std::size_t operand = 0; operand < layer.operands.size(); ++operand) {
            for (const Feed& feed : layer.operands[operand].feeds) {
                const EdgeClassId edgeClass =
                    edgeClasses
                        .try_emplace({classOf[feed.producer], classOf[id], operand, feed.chains}, edgeClasses.size())
                        .first->second;
                const EdgeId edge = edges.add({feed.producer, id, operand, &feed, edgeClass, EdgeId(edges.size())});
                incoming[id].push_back(edge);
                outgoing[feed.producer].push_back(edge);
            }
        }
    }
    edgeClassCount = edgeClasses.size();
}

} // namespace shardscape
