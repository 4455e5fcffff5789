#pragma once

#include "core/goal/goal.h"
#include "core/mapper/result.h"

namespace shardscape {

/// Whether any hardware that both have tried gives 1% more throughput at the upper batch.
[[nodiscard]] bool someHardwareGains(const SearchResult& lower, const SearchResult& upper);

/// From the plans that have the same hardware at two batches, forecasts the best totals within the limits at a
/// multiple of `step` between them. Nothing unless those gain 1% on `toBeat`.
[[nodiscard]] std::optional<Metrics> bestBetween(const Goal& goal, const SearchResult& lower, const SearchResult& upper,
                                                 std::int64_t step, const std::optional<Metrics>& toBeat);

} // namespace shardscape
