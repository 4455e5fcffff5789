#include "core/mapper/comparators/baseline.h"

#include "core/hardware/clusters.h"
#include "core/mapper/improve/weight_streaming.h"
#include "core/mapper/space/configurations.h"
#include "core/plan/shard_rules.h"

#include <cmath>
#include <utility>

namespace shardscape {
namespace {

int tileCount(const Split& split)
{
    int tiles = 1;
    for (const int parts : split.values) {
        tiles *= parts;
    }
    return tiles;
}

/// The most nearly square factors that fit the two longest of H, W, K and C; for fewer tiles only if none do.
Split alongTwoLongest(const Layer& layer, int mostTiles)
{
    std::array loops{Loop::H, Loop::W, Loop::K, Loop::C};
    std::ranges::stable_sort(loops, std::greater(),
                             [&](Loop loop) { return layer.splittable[loop] ? layer.loops[loop] : 1; });
    for (int tiles = mostTiles; tiles > 1; --tiles) {
        for (auto smaller = static_cast<int>(std::sqrt(tiles)); smaller >= 1; --smaller) {
            Shard shard;
            shard.split[loops[0]] = tiles / smaller;
            shard.split[loops[1]] = smaller;
            if (tiles % smaller == 0 && partsFit(layer, shard)) {
                return shard.split;
            }
        }
    }
    return Split::filled(1);
}

/// A pool or a join keeps its first operand's layout where it can, and otherwise splits its channels.
Split following(const Layer& layer, Split producer, int tiles)
{
    producer[Loop::K] *= std::exchange(producer[Loop::C], 1);
    Split channels = Split::filled(1);
    channels[Loop::K] = tiles;
    for (const Split& split : {producer, channels}) {
        if (tileCount(split) <= tiles && partsFit(layer, {.split = split})) {
            return split;
        }
    }
    return alongTwoLongest(layer, tiles);
}

/// Each layer's cluster. Earlier clusters take the odd layers, and a layer without MACs stays with the one before it.
IdVector<LayerId, std::size_t> shareOut(const Network& network, std::size_t clusters)
{
    const auto products =
        static_cast<std::size_t>(std::ranges::count(network.layers, LayerKind::Product, &Layer::kind));
    IdVector<LayerId, std::size_t> clusterOf;
    std::size_t cluster = 0;
    std::size_t taken = 0;
    for (const Layer& layer : network.layers) {
        if (layer.kind == LayerKind::Product &&
            ++taken > products / clusters + (cluster < products % clusters ? 1 : 0)) {
            ++cluster;
            taken = 1;
        }
        clusterOf.push_back(cluster);
    }
    return clusterOf;
}

Split baselineSplit(const Workspace& workspace, LayerId id, const Choices& earlier, int tiles)
{
    const Layer& layer = workspace.network().layers[id];
    const auto& incoming = workspace.graph().incoming[id];
    if (layer.kind != LayerKind::Product && !incoming.empty()) {
        const LayerId producer = workspace.graph().edges[incoming.front()].producer;
        if (!workspace.network().layers[producer].isBoundary()) {
            return following(layer, earlier[producer]->spec.split, tiles);
        }
    }
    return alongTwoLongest(layer, tiles);
}

} // namespace

SimulatedPlan baselinePlan(const Workspace& workspace)
{
    const System& system = workspace.system();
    const auto clusters = findClusters(system);
    const auto clusterOf = shareOut(workspace.network(), clusters.size());
    Assignment assignment{.configuration = firstDesigns(system)};
    for (const LayerId layer : workspace.layers()) {
        const std::vector<NodeId>& cluster = clusters[clusterOf[layer]];
        const Split split = baselineSplit(workspace, layer, assignment.choices, static_cast<int>(cluster.size()));
        const DeviceSet* set = workspace.tables.sets().setOf({cluster.begin(), cluster.begin() + tileCount(split)});
        assignment.choices.push_back(workspace.choose(layer, {.set = set, .split = split}));
    }
    for (std::size_t cluster = 0; cluster < clusters.size(); ++cluster) {
        const DeviceSet& set = *workspace.tables.sets().setOf(clusters[cluster]);
        // Reductions take the same time with any design, so they don't sway this.
        const auto timeWith = [&](Fitting design) {
            const Configuration configuration = withDesign(assignment.configuration, set, design);
            Seconds time;
            for (const LayerId layer : workspace.layers()) {
                if (clusterOf[layer] == cluster && workspace.network().layers[layer].kind == LayerKind::Product) {
                    time += workspace.tables.ownCost(layer, assignment.choices[layer], configuration).time;
                }
            }
            return time;
        };
        assignment.configuration =
            withDesign(assignment.configuration, set, std::ranges::min(designsOf(system, set), {}, timeWith));
    }
    return streamUntilItFits(workspace, simulatePlan(workspace, assignment));
}

} // namespace shardscape
