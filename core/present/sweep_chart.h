#pragma once

#include "core/drivers/sweep/sweep_grid.h"

// What the window and the figures need to draw a sweep alike.
namespace shardscape {

/// The record's metric at a point. Nothing where that has no plan, or has yet to be searched.
[[nodiscard]] std::optional<double> figureAt(const SweepRecord& record, std::int64_t point);

/// The least and the most of those. Nothing if there are none.
[[nodiscard]] std::optional<std::pair<double, double>> extentOf(const SweepRecord& record);

/// Where a figure lies within an extent, from 0 to 1. One that spans over a factor of four has a log scale.
[[nodiscard]] double shadeOf(double figure, std::pair<double, double> extent);

/// Whether an axis's values grow by a factor, more than by a step.
[[nodiscard]] bool isLogarithmic(const SweepAxis& axis);

/// A value with at most three digits, in the unit that it was given in: "2.83 Gb/s".
[[nodiscard]] std::string shortText(const SweepValue& value);

/// A unit that all of an axis's values can be given in, and its size in base units. No unit for plain numbers.
[[nodiscard]] std::pair<std::string, double> commonUnitOf(const SweepAxis& axis);

} // namespace shardscape
