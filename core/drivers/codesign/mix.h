#pragma once

#include "core/mapper/result.h"
#include "core/study/study.h"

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

/// The study's own network first. Empty unless the solution was found for that mix of several.
[[nodiscard]] std::vector<MixMember> membersOf(const Network& network, const NetworkMix& mix, const Solution& solution,
                                               const std::vector<Dedicated>& dedicated);

/// A study of each network alone, the study's own first.
[[nodiscard]] std::vector<Study> studiesOfMix(const Study& study);
/// The weights of the study's own network and of its companions, scaled to add up to 1.
[[nodiscard]] std::vector<double> sharesOf(const NetworkMix& mix);

/// How much worse `shared` is than `alone` for the objective: 0.25 for a quarter more time, energy or price.
[[nodiscard]] double lossOf(const Objective& objective, const Metrics& shared, const Metrics& alone);

/// The totals of several networks on one hardware: what one run takes on average, and the most that any needs at once.
[[nodiscard]] Metrics meanOf(const std::vector<Metrics>& metrics, const std::vector<double>& shares);

} // namespace shardscape
