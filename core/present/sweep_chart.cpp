#include "core/present/sweep_chart.h"

#include "core/base/number.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace shardscape {
namespace {

/// The number as it is written, and its unit with the space before it.
std::pair<std::optional<double>, std::string> asWritten(const SweepValue& value)
{
    const std::size_t space = std::min(value.text.find(' '), value.text.size());
    return {parseNumber(value.text.substr(0, space), DecimalMark::Point), value.text.substr(space)};
}

} // namespace

std::optional<double> figureAt(const SweepRecord& record, std::int64_t point)
{
    const bool hasPlan = point < std::ssize(record.points) && record.points[point].metrics;
    return hasPlan ? std::optional(record.metric->value(*record.points[point].metrics)) : std::nullopt;
}

std::optional<std::pair<double, double>> extentOf(const SweepRecord& record)
{
    std::optional<std::pair<double, double>> extent;
    for (std::int64_t point = 0; point < std::ssize(record.points); ++point) {
        if (const auto figure = figureAt(record, point)) {
            const auto [least, most] = extent.value_or(std::pair(*figure, *figure));
            extent = {std::min(least, *figure), std::max(most, *figure)};
        }
    }
    return extent;
}

double shadeOf(double figure, std::pair<double, double> extent)
{
    const auto [least, most] = extent;
    if (least > 0 && most > 4 * least) {
        return std::log(figure / least) / std::log(most / least);
    }
    return most > least ? (figure - least) / (most - least) : 0.5;
}

bool isLogarithmic(const SweepAxis& axis)
{
    const auto numberOf = [](const SweepValue& value) { return value.number.value_or(0); };
    const auto [least, most] = std::ranges::minmax(axis.values, {}, numberOf);
    const double middle = numberOf(axis.values[(axis.values.size() - 1) / 2]);
    return numberOf(least) > 0 && axis.values.size() > 2 && numberOf(most) > 3 * numberOf(least) &&
           middle < std::sqrt(numberOf(least) * numberOf(most)) * 1.1;
}

std::string shortText(const SweepValue& value)
{
    const auto [number, unit] = asWritten(value);
    if (!number) {
        return value.text;
    }
    return (std::abs(*number) >= 100 ? fmt::format("{:.0f}", *number) : fmt::format("{:.3g}", *number)) + unit;
}

std::pair<std::string, double> commonUnitOf(const SweepAxis& axis)
{
    const SweepValue& sample = axis.values.front().number > 0 ? axis.values.front() : axis.values.back();
    const auto [number, unit] = asWritten(sample);
    return number > 0 && sample.number > 0 && !unit.empty() ? std::pair(unit.substr(1), *sample.number / *number)
                                                            : std::pair(std::string(), 1.0);
}

} // namespace shardscape
