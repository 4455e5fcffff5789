#pragma once

#include "core/drivers/sweep/sweep_grid.h"
#include "core/present/charts/xy_chart.h"

namespace shardscape::chart {

/// A sweep over two axes, as a cell for each point.
struct HeatChart {
    struct Side {
        std::string label{};
        std::vector<std::string> values{};
    };
    struct Cell {
        Colour colour{};
        std::string text{};
    };

    Side upward{};
    Side across{};
    /// By point: row by row, from the bottom left.
    std::vector<Cell> cells{};
    std::vector<Key> keys{};
    std::optional<ColourScale> scale{};
};

/// Requires a record with two axes.
[[nodiscard]] HeatChart heatChart(const SweepRecord& record);

/// Requires a record with one axis. The point `marked` gets a ring.
[[nodiscard]] XyChart sweepCurve(const std::shared_ptr<const SweepRecord>& record,
                                 std::optional<std::int64_t> marked = {},
                                 const std::function<void(std::int64_t point)>& onPick = {});

/// The point's values, and its plan's designs and totals or why it has none.
[[nodiscard]] std::string describePoint(const SweepRecord& record, std::int64_t point);

/// Whether an axis's values grow by a factor, more than by a step.
[[nodiscard]] bool isLogarithmic(const SweepAxis& axis);

/// A value with at most three digits, in the unit that it was given in: "2.83 Gb/s".
[[nodiscard]] std::string shortText(const SweepValue& value);

} // namespace shardscape::chart
