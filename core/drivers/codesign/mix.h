#pragma once

#include "core/mapper/mapper.h"

namespace shardscape {

/// How one network of a mix fares on the hardware that they share.
struct MixMember {
    std::string name{};
    /// Of all runs.
    double share = 0;
    Metrics shared{};
    /// Absent until the search has ended.
    std::optional<Dedicated> alone{};
};

/// The request's own network first. Empty unless the solution was found for that mix of several.
[[nodiscard]] std::vector<MixMember> membersOf(const Network& network, const NetworkMix& mix, const Solution& solution,
                                               const std::vector<Dedicated>& dedicated);

/// The weights of the request's own network and of its companions, scaled to add up to 1.
[[nodiscard]] std::vector<double> sharesOf(const NetworkMix& mix);

/// What a co-design minimises: seconds or joules for one run, or under a pipeline seconds for one sample.
[[nodiscard]] double figureOf(Objective objective, const Metrics& metrics);

/// How much worse `shared` is than `alone` for the objective: 0.25 for a quarter more time, energy or price.
[[nodiscard]] double lossOf(Objective objective, const Metrics& shared, const Metrics& alone);

/// The totals of several networks on one hardware: what one run takes on average, and the most that any needs at once.
[[nodiscard]] Metrics meanOf(const std::vector<Metrics>& metrics, const std::vector<double>& shares);

} // namespace shardscape
