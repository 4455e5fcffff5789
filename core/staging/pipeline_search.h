#pragma once

#include "core/base/cancellation.h"
#include "core/mapper/search.h"

namespace shardscape {

[[nodiscard]] constexpr bool isPipelined(Objective objective)
{
    return objective == Objective::Throughput || objective == Objective::Training;
}

/// The latency floor of one run, or for training of one batch.
[[nodiscard]] Seconds floorFor(const SearchRequest& request);

/// What `search` does for throughput and for training. Throws `InputError` for settings that don't suit the network.
[[nodiscard]] SearchResult searchPipelines(const SearchRequest& request, const Cancellation& cancellation,
                                           const SearchCallback& onProgress);

} // namespace shardscape
