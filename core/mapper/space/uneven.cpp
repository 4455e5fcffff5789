#include "core/mapper/space/uneven.h"

#include "core/base/required.h"
#include "core/cost/tile_cost.h"
#include "core/hardware/node_keys.h"
#include "core/plan/shard_rules.h"

#include <cmath>
#include <numeric>

namespace shardscape {
namespace {

bool sameSpeed(NodeId a, NodeId b, const System& system, const Configuration& configuration)
{
    return configuration.fitting(a) == configuration.fitting(b) &&
           tileTimeKey(system.nodes[a]) == tileTimeKey(system.nodes[b]);
}

/// The time of the slowest accelerator in each part of the first split loop.
std::vector<double> partTimes(const Layer& layer, const Shard& shard, const System& system,
                              const Configuration& configuration)
{
    const Tiling tiling(layer, shard);
    const Loop loop = required(firstSplitLoop(shard.split));
    std::vector<double> times(shard.split[loop]);
    for (int tile = 0; tile < tiling.count(); ++tile) {
        const NodeId device = tiling.deviceOf(tile);
        // Within a part, tiles differ by a row at most, so one of each kind of accelerator will do.
        if (tile % tiling.strideOf(loop) == 0 || !sameSpeed(device, tiling.deviceOf(tile - 1), system, configuration)) {
            const TileCost cost = tileCost(layer, tiling.loopsOf(tile), chipOf(system, configuration, device),
                                           system.designs[configuration[device]]);
            double& time = times[tile / tiling.strideOf(loop)];
            time = std::max(time, cost.time.value);
        }
    }
    return times;
}

/// New cuts, with parts in proportion to the speeds that the old ones showed.
std::vector<std::int64_t> rebalanced(const std::vector<std::int64_t>& cuts, const std::vector<double>& times)
{
    std::vector<double> speeds;
    speeds.reserve(times.size());
    for (std::size_t part = 0; part < times.size(); ++part) {
        speeds.push_back(static_cast<double>(cuts[part + 1] - cuts[part]) / times[part]);
    }
    std::partial_sum(speeds.begin(), speeds.end(), speeds.begin());
    const std::int64_t length = cuts.back();
    std::vector<std::int64_t> moved{0};
    for (std::size_t part = 0; part + 1 < speeds.size(); ++part) {
        const std::int64_t wanted = std::llround(static_cast<double>(length) * speeds[part] / speeds.back());
        const auto partsLeft = static_cast<std::int64_t>(speeds.size() - part - 1);
        moved.push_back(std::clamp(wanted, moved.back() + 1, length - partsLeft));
    }
    moved.push_back(length);
    return moved;
}

} // namespace

bool isUnlike(const DeviceSet& set, const System& system, const Configuration& configuration)
{
    return !std::ranges::all_of(
        set.devices(), [&](NodeId device) { return sameSpeed(device, set.devices().front(), system, configuration); });
}

std::vector<std::int64_t> cutsBySpeed(const Layer& layer, const ShardSpec& spec, const System& system,
                                      const Configuration& configuration)
{
    // Engines work in blocks, so speed depends on the part's size, and a few passes find better cuts than one.
    constexpr int passes = 3;
    const Loop loop = required(firstSplitLoop(spec.split));
    Shard shard{.devices = spec.set->devices(), .split = spec.split, .cuts = {0}, .sharing = spec.sharing};
    for (int part = 0; part < spec.split[loop]; ++part) {
        shard.cuts.push_back(evenPart({0, layer.loops[loop]}, spec.split[loop], part).end);
    }
    std::vector<double> times = partTimes(layer, shard, system, configuration);
    double least = std::ranges::max(times);
    std::vector<std::int64_t> best;
    for (int pass = 0; pass < passes && std::ranges::min(times) > 0; ++pass) {
        shard.cuts = rebalanced(shard.cuts, times);
        if (!partsFit(layer, shard) || !sharingFits(layer, shard)) {
            break;
        }
        times = partTimes(layer, shard, system, configuration);
        if (std::ranges::max(times) < least) {
            least = std::ranges::max(times);
            best = shard.cuts;
        }
    }
    return best;
}

} // namespace shardscape
