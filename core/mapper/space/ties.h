#pragma once

#include "core/mapper/space/layer_graph.h"

namespace shardscape {

/// For each layer, the one whose shard it takes: its twin in the first of a run of equal blocks, or else itself.
/// Such blocks are solved once, and their simulation folds.
using Ties = IdVector<LayerId, LayerId>;

/// The blocks of a network that are worth tying.
[[nodiscard]] std::vector<Blocks> blocksToTie(const LayerGraph& graph);

/// Ties the blocks in which `same(layer, itsTwinInTheBlockBefore)` holds throughout.
template <typename Same>
[[nodiscard]] Ties tiesWhere(const LayerGraph& graph, const Same& same)
{
    constexpr int fewestTied = 5; // Fewer blocks don't fold.
    Ties leaders(graph.classOf.size());
    for (const LayerId layer : leaders.ids()) {
        leaders[layer] = layer;
    }
    for (const Blocks& run : runsAlike(blocksToTie(graph), fewestTied, same)) {
        for (LayerId layer = run.startOf(1); layer < run.end(); ++layer.value) {
            leaders[layer] = leaders[LayerId(layer.value - run.length)];
        }
    }
    return leaders;
}

/// Gives each layer the value of its leader.
template <typename Values>
void follow(const Ties& leaders, Values& values)
{
    for (const LayerId layer : leaders.ids()) {
        values[layer] = values[leaders[layer]];
    }
}

} // namespace shardscape
