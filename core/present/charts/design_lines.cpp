#include "core/present/charts/design_lines.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace shardscape::chart {
namespace {

struct ChipInPlan {
    SolutionPtr plan;
    const Design* design;
    const Node* board;
};

using ChipFigure = std::function<std::optional<double>(const ChipInPlan&)>;

/// The values that each field may take in any design, for the fields that some design leaves open.
std::map<Parameter, std::set<double>> openValuesOf(const System& system)
{
    std::map<Parameter, std::set<double>> open;
    const auto addRanges = [&](const auto& owner) {
        for (const auto& [parameter, values] : owner.ranges) {
            open[parameter].insert(values.begin(), values.end());
        }
    };
    std::ranges::for_each(system.designs, addRanges);
    std::ranges::for_each(system.nodes, addRanges);
    std::ranges::for_each(system.parts, addRanges);
    return open;
}

/// The values stand at equal distances, whatever their size.
void addChoiceAxis(std::string label, std::set<double> values, Measure measure, const std::vector<ChipInPlan>& chips,
                   const ChipFigure& figure, DesignLines& drawn)
{
    for (const ChipInPlan& chip : chips) {
        if (const auto value = figure(chip)) {
            values.insert(*value);
        }
    }
    const auto placeOf = [&](double value) {
        const auto rank = static_cast<double>(std::distance(values.begin(), values.find(value)));
        return values.size() > 1 ? rank / static_cast<double>(values.size() - 1) : 0.5;
    };
    DesignLines::Axis& axis = drawn.axes.emplace_back();
    axis.label = std::move(label);
    std::ranges::for_each(values,
                          [&](double value) { axis.ticks.emplace_back(placeOf(value), toText(value, measure)); });
    for (std::size_t line = 0; line < chips.size(); ++line) {
        const auto value = figure(chips[line]);
        drawn.lines[line].places.push_back(value ? std::optional(placeOf(*value)) : std::nullopt);
    }
}

/// On a logarithmic scale. Left out if the figure is zero anywhere.
void addMetricAxis(const Metric& metric, DesignLines& drawn)
{
    const auto figure = [&](const DesignLines::Line& line) { return metric.value(line.plan->hardware->overall); };
    const double least = figure(std::ranges::min(drawn.lines, {}, figure));
    const double span = std::log(figure(std::ranges::max(drawn.lines, {}, figure)) / least);
    if (least <= 0) {
        return;
    }
    DesignLines::Axis& axis = drawn.axes.emplace_back();
    axis.label = metric.label;
    for (const double place : span > 0 ? std::vector{0.0, 0.5, 1.0} : std::vector{0.5}) {
        axis.ticks.emplace_back(place, metric.text(least * std::exp(span * place)));
    }
    for (DesignLines::Line& line : drawn.lines) {
        line.places.emplace_back(span > 0 ? std::log(figure(line) / least) / span : 0.5);
    }
}

} // namespace

DesignLines designLines(const System& searched, const std::vector<SolutionPtr>& plans, const Metric& merit)
{
    DesignLines drawn;
    std::vector<ChipInPlan> chips;
    for (const SolutionPtr& plan : plans) {
        if (!plan || !plan->hardware) {
            continue;
        }
        const System& built = *plan->hardware->system;
        for (const auto& [design, sockets] : socketsByDesign(built)) {
            chips.push_back({plan, &built.designs[design], &built.nodes[sockets.front()]});
            drawn.lines.emplace_back().plan = plan;
        }
    }
    if (chips.empty()) {
        return drawn;
    }
    addChoiceAxis(
        "Chips", {}, Measure::Count, chips,
        [](const ChipInPlan& chip) { return chip.plan->hardware->overall.accelerators; }, drawn);
    for (const auto& [parameter, values] : openValuesOf(searched)) {
        const ParameterInfo& field = infoOf(parameter);
        addChoiceAxis(
            std::string(field.label), values, field.measure, chips,
            [&](const ChipInPlan& chip) { return chipValue(*chip.design, *chip.board, field.parameter); }, drawn);
    }
    addMetricAxis(metric::area, drawn);
    addMetricAxis(metric::price, drawn);
    addMetricAxis(merit, drawn);
    return drawn;
}

} // namespace shardscape::chart
