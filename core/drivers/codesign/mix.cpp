#include "core/drivers/codesign/mix.h"

#include "core/regimes/pipelined/pipelined_regime.h"

#include <algorithm>
#include <numeric>

namespace shardscape {

std::vector<MixMember> membersOf(const Network& network, const NetworkMix& mix, const Solution& solution,
                                 const std::vector<Dedicated>& dedicated)
{
    if (mix.companions.empty() || !solution.hardware || solution.hardware->companions.size() != mix.companions.size()) {
        return {};
    }
    const std::vector<double> shares = sharesOf(mix);
    std::vector<MixMember> members(shares.size());
    for (std::size_t index = 0; index < members.size(); ++index) {
        MixMember& member = members[index];
        member.name = index == 0 ? network.name : mix.companions[index - 1].network->name;
        member.share = shares[index];
        member.shared = index == 0 ? solution.metrics : solution.hardware->companions[index - 1];
        if (index < dedicated.size()) {
            member.alone = dedicated[index];
        }
    }
    return members;
}

std::vector<double> sharesOf(const NetworkMix& mix)
{
    std::vector<double> shares{mix.weight};
    std::ranges::transform(mix.companions, std::back_inserter(shares), &Companion::weight);
    const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
    std::ranges::for_each(shares, [total](double& share) { share /= total; });
    return shares;
}

double figureOf(Objective objective, const Metrics& metrics)
{
    return isPipelined(objective)           ? 1 / metrics.throughput
           : objective == Objective::Energy ? metrics.energy.value
                                            : metrics.latency.value;
}

double lossOf(Objective objective, const Metrics& shared, const Metrics& alone)
{
    const auto cost = [objective](const Metrics& metrics) {
        return objective == Objective::Price ? metrics.price.value : figureOf(objective, metrics);
    };
    return cost(alone) > 0 ? cost(shared) / cost(alone) - 1 : 0;
}

Metrics meanOf(const std::vector<Metrics>& metrics, const std::vector<double>& shares)
{
    Metrics mean;
    double secondsPerSample = 0;
    for (std::size_t index = 0; index < metrics.size(); ++index) {
        const Metrics& own = metrics[index];
        mean.latency += own.latency * shares[index];
        mean.energy += own.energy * shares[index];
        secondsPerSample += shares[index] / own.throughput;
        mean.power = std::max(mean.power, own.power);
        mean.area = std::max(mean.area, own.area);
        mean.price = std::max(mean.price, own.price);
        mean.peakMemory = std::max(mean.peakMemory, own.peakMemory);
    }
    mean.throughput = 1 / secondsPerSample;
    return mean;
}

} // namespace shardscape
