#include "core/io/systems/ranges.h"

#include "core/base/input_error.h"
#include "core/base/number.h"
#include "core/base/quantity.h"
#include "core/base/text.h"

#include <fmt/core.h>

#include "core/base/required.h"
#include <algorithm>
#include <cmath>

namespace shardscape {
namespace {

[[noreturn]] void refuseValues(const std::string& cause)
{
    throw InputError("", "", cause);
}

/// Twelve digits shed the noise of arithmetic. Whole numbers, such as sizes in bytes, have none.
double withoutNoise(double value)
{
    return value == std::round(value) ? value
                                      : required(parseNumber(fmt::format("{:.12g}", value), DecimalMark::Point));
}

/// From one end up to the other, by adding `step` and multiplying by `factor`.
std::vector<double> steppedValues(double from, double to, double step, double factor, Measure measure)
{
    if (to < from) {
        refuseValues("the range ends below its start; swap the two");
    }
    if (step <= 0 && (factor <= 1 || from <= 0)) {
        refuseValues("the range would never end; it needs a step above 0, or a factor above 1 and a start above 0");
    }
    std::vector<double> values;
    for (double taken = 0; values.size() <= maxRangeValues; ++taken) {
        const double exact = (from + step * taken) * std::pow(factor, taken);
        if (exact > to * (1 + 1e-11)) {
            break;
        }
        values.push_back(measure == Measure::Count ? std::round(exact) : withoutNoise(exact));
    }
    return values;
}

double parseChoice(std::string_view text, Measure measure)
{
    std::vector<std::string> keywords;
    for (const Measure::Alternative& alternative : measure.alternatives) {
        keywords.emplace_back(alternative.keyword);
    }
    const auto found = std::ranges::find(keywords, folded(text), folded);
    if (found == keywords.end()) {
        refuseValues(fmt::format("expected {}, but found {}", listed(keywords, "or"), inQuotes(text)));
    }
    return static_cast<double>(found - keywords.begin());
}

std::vector<double> checkedValues(std::vector<double> values, Parameter parameter)
{
    if (values.empty() || values.size() > maxRangeValues) {
        refuseValues("needs from 1 to 4,096 values");
    }
    std::ranges::sort(values);
    values.erase(std::unique(values.begin(), values.end()), values.end());
    const HardwareField& field = infoOf(parameter);
    for (const double value : {values.front(), values.back()}) {
        if (field.measure == Measure::Count && std::clamp<double>(value, field.least, field.most) != value) {
            refuseValues(
                fmt::format("expected a whole number from {} to {}, but found {}", field.least, field.most, value));
        }
    }
    return values;
}

/// A bare number takes the unit of `neighbour`, as in "1, 2, 4 MiB".
double parseBeside(std::string_view text, std::string_view neighbour, Measure measure)
{
    const std::size_t unit = neighbour.find_first_not_of("0123456789.,+ ");
    const bool borrows = unit != std::string_view::npos && unit > 0 && measure.isQuantity() &&
                         measure != Measure::Price && parseNumber(text, DecimalMark::Point);
    return parseValue(borrows ? fmt::format("{} {}", text, neighbour.substr(unit)) : std::string(text), measure);
}

/// The trimmed text before and after the first of the marks that it has.
std::optional<std::pair<std::string_view, std::string_view>> cutAt(std::string_view text,
                                                                   std::initializer_list<std::string_view> marks)
{
    for (const std::string_view mark : marks) {
        if (const std::size_t at = lowered(text).find(mark); at != std::string::npos) {
            return std::pair(trimmed(text.substr(0, at)), trimmed(text.substr(at + mark.size())));
        }
    }
    return std::nullopt;
}

std::vector<double> parseRange(std::string_view start, std::string_view rest, Measure measure)
{
    const auto stepped = cutAt(rest, {"step"});
    const auto scaled = cutAt(rest, {"x", "×", "*"});
    const auto counted = cutAt(rest, {" in "});
    const std::string_view end = stepped ? stepped->first : scaled ? scaled->first : counted ? counted->first : rest;
    const double from = parseBeside(start, end, measure);
    const double to = parseValue(end, measure);
    if (stepped) {
        return steppedValues(from, to, parseBeside(stepped->second, end, measure), 1, measure);
    }
    if (counted) {
        const double count = std::min<double>(parseValue(counted->second, Measure::Count), maxRangeValues + 1);
        return spacedValues(from, to, std::max<std::int64_t>(std::llround(count), 2), false, measure == Measure::Count);
    }
    return steppedValues(from, to, 0, scaled ? parseValue(scaled->second, Measure::Factor) : 2, measure);
}

std::vector<double> rangeFromObject(JsonObject range, Measure measure)
{
    const double from = valueFromJson(range.at("from"), measure);
    const double to = valueFromJson(range.at("to"), measure);
    const auto step = range.find("step");
    const auto factor = range.find("factor");
    const auto steps = range.find("steps");
    const auto scale = steps ? range.find("scale") : std::nullopt;
    range.warnOfUnknownKeys();
    if (step.has_value() + factor.has_value() + steps.has_value() != 1) {
        range.value().fail("needs one of 'step', 'factor' and 'steps', as in {\"from\": 8, \"to\": 64, \"factor\": 2}");
    }
    if (steps) {
        const bool isLog = scale && isLogScale(*scale);
        if (isLog && std::min(from, to) <= 0) {
            scale->fail("needs a 'from' and a 'to' above 0");
        }
        return spacedValues(from, to, steps->integer(2, maxRangeValues), isLog, measure == Measure::Count);
    }
    const double added = step ? valueFromJson(*step, measure) : 0;
    const double times = factor ? factor->number() : 1;
    return range.value().placingErrors([&] { return steppedValues(from, to, added, times, measure); });
}

/// Whether it is text with digits in it, but no single number.
bool listsCounts(const JsonValue& value)
{
    return value.isText() && value.text().find_first_of("0123456789") != std::string::npos &&
           !parseNumber(value.text(), DecimalMark::Point);
}

} // namespace

double parseValue(std::string_view text, Measure measure)
{
    if (measure.isChoice()) {
        return parseChoice(text, measure);
    }
    if (measure == Measure::Count || measure == Measure::Factor) {
        const auto number = parseNumber(trimmed(text), DecimalMark::Point);
        if (!number || *number < 0 || (measure == Measure::Count && !asWholeNumber(number))) {
            refuseValues(fmt::format("expected a {}number that is not negative, but found {}",
                                     measure == Measure::Count ? "whole " : "", inQuotes(text)));
        }
        return *number;
    }
    if (measure == Measure::Energy) {
        return parseEnergy(text, EnergyPer::Mac).value;
    }
    return withKindOf(measure, 0, [&]<typename Kind>(Kind) { return parseQuantity<Kind>(text).value; });
}

std::string toExactText(double value, Measure measure)
{
    if (measure.isChoice()) {
        return toText(value, measure);
    }
    return !measure.isQuantity() ? fmt::format("{}", value)
                                 : withKindOf(measure, value, [](auto kind) { return toExactText(kind); });
}

std::vector<double> parseValues(std::string_view text, Parameter parameter)
{
    const Measure measure = infoOf(parameter).measure;
    if (const auto range = measure.isChoice() ? std::nullopt : cutAt(text, {" to ", "...", "..", "…", "–"})) {
        return checkedValues(parseRange(range->first, range->second, measure), parameter);
    }
    // A comma between digits may be a number's own, as in "1,024" or the mistyped "1,5 GHz".
    std::vector<std::string_view> items = splitAt(text, ';');
    const bool isNumber = parseNumber(trimmed(text), DecimalMark::Point).has_value();
    if (items.size() == 1 && !isNumber && (!measure.isQuantity() || text.find(", ") != std::string_view::npos)) {
        items = splitAt(text, ',');
    }
    std::vector<double> values(items.size());
    std::ranges::transform(items, values.begin(),
                           [&](std::string_view item) { return parseBeside(item, items.back(), measure); });
    return checkedValues(std::move(values), parameter);
}

std::string toExactText(const std::vector<double>& values, Measure measure)
{
    const auto text = [measure](double value) { return toExactText(value, measure); };
    if (values.size() > 3) {
        const std::string span = text(values.front()) + " to " + text(values.back());
        const double step = withoutNoise(values[1] - values[0]);
        if (values[0] > 0 && steppedValues(values[0], values.back(), 0, 2, measure) == values) {
            return span + " x2";
        }
        if (steppedValues(values[0], values.back(), step, 1, measure) == values) {
            return span + " step " + text(step);
        }
    }
    std::string list;
    for (const double value : values) {
        list += (list.empty() ? "" : ", ") + text(value);
    }
    return list;
}

std::vector<double> spacedValues(double from, double to, std::int64_t count, bool isLog, bool isWhole)
{
    std::vector<double> values;
    for (std::int64_t step = 0; step < count; ++step) {
        const double along = static_cast<double>(step) / static_cast<double>(count - 1);
        const double exact =
            isLog ? std::exp(std::lerp(std::log(from), std::log(to), along)) : std::lerp(from, to, along);
        const double nearest = std::round(exact);
        const double value = isWhole || std::abs(exact - nearest) < exact * 1e-14 ? nearest : withoutNoise(exact);
        if (values.empty() || values.back() != value) {
            values.push_back(value);
        }
    }
    return values;
}

std::string textOfScalar(const JsonValue& value)
{
    return value.isNumber() ? fmt::format("{}", value.number()) : value.text();
}

bool isLogScale(const JsonValue& scale)
{
    return scale.choice(std::array<std::string_view, 2>{"linear", "log"}) == 1;
}

double valueFromJson(const JsonValue& value, Measure measure)
{
    const std::string text = textOfScalar(value);
    return value.placingErrors([&] { return parseValue(text, measure); });
}

std::vector<double> valuesFromJson(const JsonValue& value, Parameter parameter)
{
    const Measure measure = infoOf(parameter).measure;
    std::vector<double> values;
    if (value.isObject() && !measure.isChoice()) {
        values = rangeFromObject(value.object(), measure);
    } else if (value.isArray()) {
        std::ranges::transform(value.elements(), std::back_inserter(values),
                               [&](const JsonValue& item) { return valueFromJson(item, measure); });
    } else if (measure == Measure::Count && !listsCounts(value)) {
        values = {static_cast<double>(value.integer(infoOf(parameter).least, infoOf(parameter).most))};
    } else {
        const std::string text = textOfScalar(value);
        values = value.placingErrors([&] { return parseValues(text, parameter); });
    }
    return value.placingErrors([&] { return checkedValues(std::move(values), parameter); });
}

void writeValue(JsonWriter& json, Measure measure, double value)
{
    if (measure == Measure::Count) {
        json.value(std::llround(value));
    } else if (measure == Measure::Factor || measure == Measure::Price) {
        json.value(value);
    } else {
        json.value(toExactText(value, measure));
    }
}

void writeValues(JsonWriter& json, Measure measure, const std::vector<double>& values)
{
    if (values.size() == 1) {
        writeValue(json, measure, values.front());
        return;
    }
    json.beginArray();
    std::ranges::for_each(values, [&](double value) { writeValue(json, measure, value); });
    json.end();
}

} // namespace shardscape
