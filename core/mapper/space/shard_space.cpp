#include "core/mapper/space/shard_space.h"

#include "core/base/parallel.h"
#include "core/plan/phases.h"
#include "core/plan/shard_rules.h"

namespace shardscape {
namespace {

/// Shards whose sums or rings take more messages than this are never worth their time, to run or to cost.
constexpr std::size_t mostMessages = 16384;

void collectSplits(const Layer& layer, std::size_t position, int tiles, Shard& shard, std::vector<Split>& splits)
{
    if (position == allLoops.size()) {
        if (tiles == 1 && partsFit(layer, shard)) {
            splits.push_back(shard.split);
        }
        return;
    }
    const Loop loop = allLoops[position];
    const auto most = static_cast<int>(std::min<std::int64_t>(tiles, layer.splittable[loop] ? layer.loops[loop] : 1));
    for (int parts = most; parts >= 1; --parts) {
        if (tiles % parts == 0) {
            shard.split[loop] = parts;
            collectSplits(layer, position + 1, tiles / parts, shard, splits);
        }
    }
}

void addVariants(const Layer& layer, ShardSpec spec, const ShardKinds& kinds, std::vector<ShardOption>& options)
{
    const auto add = [&](const ShardSpec& variant) {
        options.push_back({variant});
        if (kinds.unevenParts && variant.set->size() > 1) {
            options.push_back({variant, true});
        }
    };
    add(spec);
    for (const Sharing sharing : {Sharing::Input, Sharing::Weights}) {
        const Shard shard{.split = spec.split, .sharing = sharing};
        // Rotating stored weights only saves memory, so it waits until memory binds.
        const bool savesTime =
            layer.kind == LayerKind::Product && !layer.operands[sharedOperand(sharing)].feeds.empty();
        if (kinds.sharing && (savesTime || kinds.streaming) && sharingFits(layer, shard) &&
            spec.set->size() * ringSize(spec.split, sharing) <= mostMessages) {
            ShardSpec shared = spec;
            shared.sharing = sharing;
            add(shared);
        }
    }
    if (kinds.streaming && streamableOperand(layer)) {
        spec.streamed = true;
        add(spec);
    }
}

} // namespace

std::vector<Split> splitsOf(const Layer& layer, int tiles)
{
    std::vector<Split> splits;
    Shard shard;
    collectSplits(layer, 0, tiles, shard, splits);
    return splits;
}

std::vector<NodeId> withSamplesOutermost(const std::vector<NodeId>& devices, const Split& split)
{
    const auto groups = static_cast<std::size_t>(split[Loop::G]);
    const auto samples = static_cast<std::size_t>(split[Loop::N]);
    const std::size_t inner = devices.size() / groups / samples;
    std::vector<NodeId> ordered(devices.size());
    for (std::size_t tile = 0; tile < ordered.size(); ++tile) {
        const std::size_t group = tile / inner / samples;
        const std::size_t sample = tile / inner % samples;
        ordered[tile] = devices[(sample * groups + group) * inner + tile % inner];
    }
    return ordered;
}

std::vector<ShardOption> optionsOn(const Layer& layer, const SetList& sets, const ShardKinds& kinds)
{
    std::vector<ShardOption> options;
    std::map<std::size_t, std::vector<Split>> splitsBySize;
    for (const DeviceSet* set : sets) {
        const auto [entry, isNew] = splitsBySize.try_emplace(set->size());
        if (isNew) {
            entry->second = splitsOf(layer, static_cast<int>(set->size()));
        }
        for (const Split& split : entry->second) {
            if (set->size() * (split[Loop::C] - 1) <= mostMessages) {
                const ShardSpec spec{
                    .set = set, .split = split, .cheapestSum = kinds.cheapestSums && split[Loop::C] > 2};
                addVariants(layer, spec, kinds, options);
            }
        }
    }
    return options;
}

ShardSpace::ShardSpace(const Workspace& workspace, const SetList& sets, const ShardKinds& kinds)
{
    const LayerGraph& graph = workspace.graph();
    m_lists = parallelMap(graph.examples.size(), [&](std::size_t layerClass) {
        workspace.cancellation.throwIfDue();
        return optionsOn(workspace.network().layers[graph.examples[LayerClassId(layerClass)]], sets, kinds);
    });
    for (const LayerId layer : workspace.layers()) {
        const std::optional<ShardSpec>& fixed = workspace.fixed[layer];
        m_listOf.push_back(fixed ? m_lists.size() : graph.classOf[layer].index());
        if (fixed) {
            auto& options = m_lists.emplace_back(std::vector<ShardOption>{{*fixed}});
            if (kinds.streaming && fixed->sharing == Sharing::None &&
                streamableOperand(workspace.network().layers[layer])) {
                options.emplace_back(ShardOption{*fixed}).spec.streamed = true;
            }
        }
    }
}

} // namespace shardscape
