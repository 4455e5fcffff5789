#include "core/drivers/batch/between_batches.h"

#include <algorithm>
#include <cmath>

namespace shardscape {
namespace {

constexpr double notableGain = 1.01; // Results are shown to three digits.

/// Of each hardware, the totals of the plan with the most throughput.
std::map<std::tuple<int, double, double>, Metrics> fastestByHardware(const SearchResult& result)
{
    std::vector<Metrics> seen = result.dominated;
    std::ranges::transform(result.front, std::back_inserter(seen), &Solution::overall);
    std::ranges::stable_sort(seen, std::greater(), &Metrics::throughput);
    std::map<std::tuple<int, double, double>, Metrics> fastest;
    for (const Metrics& totals : seen) {
        fastest.try_emplace({totals.accelerators, totals.area.value, totals.price.value}, totals);
    }
    return fastest;
}

/// Time, energy and memory grow in a straight line with the batch. A rate is the batch over such a time.
Metrics interpolated(const Goal& goal, const Metrics& lower, const Metrics& upper, std::int64_t batch)
{
    const auto [from, to, at] =
        std::array{static_cast<double>(lower.batch), static_cast<double>(upper.batch), static_cast<double>(batch)};
    const double share = (at - from) / (to - from);
    Metrics totals = lower;
    for (const Metric* metric : goal.metrics()) {
        const double first = metric->value(lower);
        const double last = metric->value(upper);
        metric->set(totals, metric->kind == MetricKind::Rate ? at / std::lerp(from / first, to / last, share)
                                                             : std::lerp(first, last, share));
    }
    totals.batch = batch;
    return totals;
}

} // namespace

bool someHardwareGains(const SearchResult& lower, const SearchResult& upper)
{
    const auto above = fastestByHardware(upper);
    return std::ranges::any_of(fastestByHardware(lower), [&](const auto& below) {
        const auto same = above.find(below.first);
        return same != above.end() && same->second.throughput >= notableGain * below.second.throughput;
    });
}

std::optional<Metrics> bestBetween(const Goal& goal, const SearchResult& lower, const SearchResult& upper,
                                   std::int64_t step, const std::optional<Metrics>& toBeat)
{

    constexpr std::int64_t mostForecasts = 256; // Finer than a straight line is right.
    const double ceiling = toBeat ? goal.objective.burden(*toBeat) / notableGain : HUGE_VAL;
    const auto above = fastestByHardware(upper);
    std::optional<Metrics> best;
    for (const auto& [hardware, below] : fastestByHardware(lower)) {
        const auto same = above.find(hardware);
        const std::int64_t end = same == above.end() ? 0 : same->second.batch;
        const std::int64_t stride = step * std::max<std::int64_t>((end - below.batch) / step / mostForecasts, 1);
        for (std::int64_t batch = below.batch + stride; batch < end; batch += stride) {
            const Metrics totals = interpolated(goal, below, same->second, batch);
            const double burden = goal.objective.burden(totals);
            if (goal.allows(totals) && burden < (best ? goal.objective.burden(*best) : ceiling)) {
                best = totals;
            }
        }
    }
    return best;
}

} // namespace shardscape
