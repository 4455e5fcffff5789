#pragma once

#include "core/present/charts/colours.h"

namespace shardscape::chart {

/// A co-design's front in parallel coordinates. Places run from 0 at the foot of an axis to 1 at its head.
struct DesignLines {
    struct Axis {
        std::string label{};
        /// Places and their texts, ascending.
        std::vector<std::pair<double, std::string>> ticks{};
    };
    /// One kind of chip in one plan, so a plan with unlike chips has several.
    struct Line {
        SolutionPtr plan{};
        /// Nothing on the axis of a field that its design lacks.
        std::vector<std::optional<double>> places{};

        [[nodiscard]] Colour colour() const { return {Ink::Scale, 0.6, places.back().value_or(0.5)}; }
    };

    /// The number of chips, each open field, what they cost, and last the merit.
    std::vector<Axis> axes{};
    std::vector<Line> lines{};
};

/// Of those plans that have a chosen hardware. `searched` has the open fields.
[[nodiscard]] DesignLines designLines(const System& searched, const std::vector<SolutionPtr>& plans,
                                      const Metric& merit);

} // namespace shardscape::chart
