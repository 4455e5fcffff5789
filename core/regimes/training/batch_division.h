#pragma once

#include "core/regimes/training/training_settings.h"

#include <compare>
#include <set>

namespace shardscape {

/// One way to deal out the global batch. Each replica takes as many microbatches as it takes to cover it.
struct BatchDivision {
    /// A microbatch is this many of the network's batches.
    std::int64_t copies = 1;
    int replicas = 1;

    /// Small microbatches first. Then wide pipelines, as they are shallow, and so the quickest to plan.
    std::strong_ordering operator<=>(const BatchDivision& other) const
    {
        return copies != other.copies ? copies <=> other.copies : other.replicas <=> replicas;
    }
    bool operator==(const BatchDivision&) const = default;
};

/// Those worth trying on that many accelerators: the ones that come out even, and the ones that fill the accelerators
/// with the least padding. Sizes of microbatch lie half as much again apart, unless `everyEvenSize`.
[[nodiscard]] std::set<BatchDivision> divisionsOf(const TrainingSettings& settings, const Network& network,
                                                  int accelerators, bool everyEvenSize);

/// Its number of simulated microbatches is left to the caller.
[[nodiscard]] Training trainingOf(const TrainingSettings& settings, const Network& network, BatchDivision division,
                                  PassOrder order);

} // namespace shardscape
