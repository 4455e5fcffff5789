#include "core/plan/decoding.h"

#include "core/plan/tiles.h"
#include "core/workload/decoding_step.h"

namespace shardscape {

Shard decodingShard(const Layer& prefill, const Layer& decode, const Shard& shard)
{
    Shard result{.streamed = shard.streamed, .weightsOnChip = shard.weightsOnChip, .outputOnChip = shard.outputOnChip};
    std::vector<bool> idle; // Empty while every tile works, as in most shards.
    std::size_t stride = shard.devices.size();
    for (const Loop loop : allLoops) {
        const auto parts = static_cast<std::size_t>(shard.split[loop]);
        stride /= parts;
        if (parts == 1) {
            continue;
        }
        if (const std::optional<Loop> twin = loopInDecoding(prefill, decode, loop)) {
            result.split[*twin] = shard.split[loop];
            if (loop == firstSplitLoop(shard.split)) {
                result.cuts = shard.cuts;
            }
            continue;
        }
        idle.resize(shard.devices.size());
        for (std::size_t tile = 0; tile < idle.size(); ++tile) {
            idle[tile] = idle[tile] || tile / stride % parts > 0;
        }
    }
    result.devices.reserve(shard.devices.size());
    for (std::size_t tile = 0; tile < shard.devices.size(); ++tile) {
        if (idle.empty() || !idle[tile]) {
            result.devices.push_back(shard.devices[tile]);
        }
    }
    return result;
}

Plan decodingPlan(const Network& network, const Plan& plan)
{
    Plan decoding{.configuration = plan.configuration};
    decoding.shards.reserve(plan.shards.size());
    for (const LayerId id : network.layers.ids()) {
        decoding.shards.add(decodingShard(network.layers[id], decodingOf(network).decode->layers[id], plan.shards[id]));
    }
    return decoding;
}

} // namespace shardscape
