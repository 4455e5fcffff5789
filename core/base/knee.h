#pragma once

#include "core/base/pareto.h"

#include <array>
#include <optional>

namespace shardscape {

/// Two figures of one thing. Less is better in both.
using CostPair = std::array<double, 2>;

/// The indices of the points that no other dominates, by rising x. Of equal points, the first.
[[nodiscard]] inline std::vector<std::size_t> frontOf(std::span<const CostPair> points)
{
    ParetoSet<std::size_t> set([&](std::size_t a, std::size_t b) { return dominates(points[a], points[b]); });
    for (std::size_t index = 0; index < points.size(); ++index) {
        set.offer(index);
    }
    std::vector<std::size_t> front = set.items();
    std::ranges::sort(front, {}, [&](std::size_t index) { return points[index]; });
    return front;
}

/// The index of the point of the front that lies farthest below the chord between the front's ends, with the front
/// scaled to the unit square. Nothing if none lies below it, as with fewer than three.
[[nodiscard]] inline std::optional<std::size_t> kneeOf(std::span<const CostPair> points)
{
    const std::vector<std::size_t> front = frontOf(points);
    std::optional<std::size_t> knee;
    double deepest = 0.03; // A shallower bend is lost in a chart, under the width of a marker.
    for (std::size_t place = 1; place + 1 < front.size(); ++place) {
        const auto [left, top] = points[front.front()];
        const auto [right, bottom] = points[front.back()];
        const auto [x, y] = points[front[place]];
        // The scaled chord is x + y = 1, so the distance below it is (1 - x - y) / sqrt(2).
        const double depth = 1 - (x - left) / (right - left) - (y - bottom) / (top - bottom);
        if (depth > deepest) {
            deepest = depth;
            knee = front[place];
        }
    }
    return knee;
}

} // namespace shardscape
