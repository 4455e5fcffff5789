#include "core/present/charts/sweep_chart.h"

#include "core/base/format.h"
#include "core/base/number.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace shardscape::chart {
namespace {

/// The number as it is written, and its unit with the space before it.
std::pair<std::optional<double>, std::string> asWritten(const SweepValue& value)
{
    const std::size_t space = std::min(value.text.find(' '), value.text.size());
    return {parseNumber(value.text.substr(0, space), DecimalMark::Point), value.text.substr(space)};
}

/// A unit that all of an axis's values can be given in, with a space before it, and its size in base units.
std::pair<std::string, double> commonUnitOf(const SweepAxis& axis)
{
    const SweepValue& sample = axis.values.front().number > 0 ? axis.values.front() : axis.values.back();
    const auto [number, unit] = asWritten(sample);
    const double size = sample.number.value_or(0) / number.value_or(0);
    return std::isnormal(size) && !unit.empty() ? std::pair(unit, size) : std::pair(std::string(), 1.0);
}

/// The record's metric, for the points that have a plan.
std::map<std::int64_t, double> figuresOf(const SweepRecord& record)
{
    std::map<std::int64_t, double> figures;
    for (std::int64_t point = 0; point < std::ssize(record.points); ++point) {
        if (const std::optional<Metrics>& metrics = record.points[point].metrics) {
            figures[point] = record.metric->value(*metrics);
        }
    }
    return figures;
}

/// From 0 to 1. Figures that span over a factor of four have a log scale.
double shadeOf(double figure, double least, double most)
{
    if (least > 0 && most > 4 * least) {
        return std::log(figure / least) / std::log(most / least);
    }
    return most > least ? (figure - least) / (most - least) : 0.5;
}

HeatChart::Side sideOf(const SweepAxis& axis)
{
    HeatChart::Side side{axis.name};
    std::ranges::transform(axis.values, std::back_inserter(side.values), shortText);
    return side;
}

} // namespace

HeatChart heatChart(const SweepRecord& record)
{
    const HeatChart::Cell failed{{Ink::Faint}, "–"};
    const HeatChart::Cell unsearched{{Ink::Faint, 0.25}};
    HeatChart chart{sideOf(record.grid.axes.front()), sideOf(record.grid.axes.back())};
    chart.cells.assign(record.points.size(), failed);
    chart.cells.resize(record.grid.pointCount(), unsearched);
    const std::map<std::int64_t, double> figures = figuresOf(record);
    if (figures.size() < record.points.size()) {
        chart.keys.push_back({"no plan", failed.colour});
    }
    if (figures.empty()) {
        return chart;
    }
    const Metric& metric = *record.metric;
    const auto [least, most] = std::ranges::minmax_element(figures, {}, [](const auto& entry) { return entry.second; });
    chart.scale = {std::string(metric.label), metric.text(least->second), metric.text(most->second)};
    for (const auto& [point, figure] : figures) {
        chart.cells[point] = {{.ink = Ink::Scale, .place = shadeOf(figure, least->second, most->second)},
                              metric.text(figure)};
    }
    return chart;
}

XyChart sweepCurve(const std::shared_ptr<const SweepRecord>& record, std::optional<std::int64_t> marked,
                   const std::function<void(std::int64_t)>& onPick)
{
    constexpr std::size_t mostFullDiscs = 50; // More would hide the curve in a column's width.
    const SweepAxis& axis = record->grid.axes.front();
    const std::pair<std::string, double> unit = commonUnitOf(axis);
    Series whole; // Unseen, it holds the axis still while the curve grows.
    for (const SweepValue& value : axis.values) {
        whole.points.push_back({value.number.value_or(static_cast<double>(whole.points.size())) / unit.second});
    }
    Series found{.marker = Marker::Disc, .join = Series::Join::Line, .colour = {Ink::Accent}, .bold = true};
    Series ring{.marker = Marker::Ring, .colour = {Ink::Accent}};
    std::vector<std::int64_t> points;
    for (const auto& [point, figure] : figuresOf(*record)) {
        points.push_back(point);
        found.points.push_back({.x = whole.points[point].x, .y = figure, .minor = axis.values.size() > mostFullDiscs});
        if (point == marked) {
            ring.points.push_back({whole.points[point].x, figure});
        }
    }
    found.tip = [record, points](std::size_t index) { return describePoint(*record, points[index]); };
    if (onPick) {
        found.onClick = [onPick, points](std::size_t index) { onPick(points[index]); };
    }
    Axis across{.label = axis.name,
                .text = [unit](double value) { return threeDigits(value) + unit.first; },
                .logarithmic = isLogarithmic(axis),
                .fromZero = false};
    if (!axis.values.front().number) { // Words stand at 0, 1, 2 and so on, and nothing lies between them.
        across.steps = Axis::Steps::Whole;
        across.text = [values = axis.values](double place) {
            return place > -0.5 && place < static_cast<double>(values.size()) - 0.5 ? values[std::lround(place)].text
                                                                                    : "";
        };
        found.join = Series::Join::None;
    }
    return {across, axisOf(*record->metric), {whole, found, ring}};
}

std::string describePoint(const SweepRecord& record, std::int64_t point)
{
    std::string text;
    for (const SweepAxis& axis : record.grid.axes) {
        text += axis.name + ": " + shortText(record.grid.valueAt(point, axis)) + "\n";
    }
    if (point >= std::ssize(record.points)) {
        return text + "Not searched yet";
    }
    const SweepPoint& found = record.points[point];
    return text + found.note + (found.metrics ? "\n" + describeMetrics(*found.metrics) : "");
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

} // namespace shardscape::chart
