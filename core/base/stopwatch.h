#pragma once

#include "core/base/units.h"

#include <chrono>

namespace shardscape {

/// Counts from when it is made.
struct Stopwatch {
    std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();

    [[nodiscard]] Seconds elapsed() const
    {
        return {std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count()};
    }
};

} // namespace shardscape
