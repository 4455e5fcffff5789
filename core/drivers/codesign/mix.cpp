#include "core/drivers/codesign/mix.h"

#include "core/study/regime.h"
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

std::vector<Study> studiesOfMix(const Study& study)
{
    Study alone = study;
    alone.mix = {};
    alone.readAgain = nullptr;
    std::vector<Study> studies{alone};
    alone.solver.pins.clear(); // They name layers of the study's own network.
    for (const Companion& companion : study.mix.companions) {
        alone.network = companion.network;
        studies.push_back(alone);
    }
    return studies;
}

std::vector<double> sharesOf(const NetworkMix& mix)
{
    std::vector<double> shares{mix.weight};
    std::ranges::transform(mix.companions, std::back_inserter(shares), &Companion::weight);
    const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
    std::ranges::for_each(shares, [total](double& share) { share /= total; });
    return shares;
}

double lossOf(const Objective& objective, const Metrics& shared, const Metrics& alone)
{
    return objective.burden(alone) > 0 ? objective.burden(shared) / objective.burden(alone) - 1 : 0;
}

Metrics meanOf(const std::vector<Metrics>& metrics, const std::vector<double>& shares)
{
    Metrics mean = metrics.front();
    for (const Metric* metric : everyMetric()) {
        if (!metric->isIn(mean)) {
            continue;
        }
        const bool isRate = metric->kind == MetricKind::Rate;
        double weighted = 0;
        for (std::size_t index = 0; index < metrics.size(); ++index) {
            const double value = metric->value(metrics[index]);
            weighted += isRate ? shares[index] / value : shares[index] * value;
        }
        if (isRate || metric->kind == MetricKind::Time || metric->kind == MetricKind::Energy) {
            metric->set(mean, isRate ? 1 / weighted : weighted);
        } else {
            const auto costOf = [metric](const Metrics& own) { return metric->cost(own); };
            metric->set(mean, metric->value(*std::ranges::max_element(metrics, {}, costOf)));
        }
    }
    return mean;
}

} // namespace shardscape
