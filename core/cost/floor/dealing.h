#pragma once

#include "core/base/units.h"

#include <limits>
#include <span>

namespace shardscape {

/// Accelerators that are alike, and the time that one of them needs for each job.
struct Crew {
    double count = 0;
    std::span<const Seconds> times{};
};

/// The least time in which the crews finish all jobs, if a job may be dealt out in any fractions. It is the optimum of
/// a linear programme, so it never rises as crews grow or get faster. It is approached from below, and the search for
/// it ends early once it is known to be at least `enough`. Requires a crew, and counts above 0.
[[nodiscard]] Seconds leastDealtTime(std::span<const Crew> crews,
                                     Seconds enough = {std::numeric_limits<double>::infinity()});

} // namespace shardscape
