#pragma once

#include "core/cost/metrics.h"

namespace shardscape {

/// The times and rates of a plan that does the same work that many times as fast. Its other totals stay.
[[nodiscard]] inline Metrics spedUp(Metrics totals, double factor)
{
    totals.latency = totals.latency / factor;
    totals.throughput *= factor;
    for (auto& [metric, value] : totals.ofRegime) {
        value /= metric->kind == MetricKind::Time ? factor : 1;
        value *= metric->kind == MetricKind::Rate ? factor : 1;
    }
    return totals;
}

} // namespace shardscape
