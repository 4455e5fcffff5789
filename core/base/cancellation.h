#pragma once

#include "core/base/units.h"

#include <chrono>
#include <exception>
#include <limits>
#include <optional>
#include <stop_token>

namespace shardscape {

/// Unwinds work that is no longer wanted. Whoever made the `Cancellation` catches it.
struct Cancelled : std::exception {};

/// Tells long work when to give up. The default never does. Safe on any thread.
struct Cancellation {
    std::stop_token stop{};
    std::optional<std::chrono::steady_clock::time_point> deadline{};

    [[nodiscard]] bool isDue() const
    {
        return stop.stop_requested() || (deadline && std::chrono::steady_clock::now() >= *deadline);
    }

    /// Infinite with no deadline, and negative past it.
    [[nodiscard]] Seconds timeLeft() const
    {
        return {deadline ? std::chrono::duration<double>(*deadline - std::chrono::steady_clock::now()).count()
                         : std::numeric_limits<double>::infinity()};
    }

    void throwIfDue() const
    {
        if (isDue()) {
            throw Cancelled();
        }
    }
};

} // namespace shardscape
