#include "core/drivers/sweep/sweep_grid.h"

#include "core/base/keywords.h"
#include "core/base/number.h"
#include "core/base/quantity.h"
#include "core/base/text.h"
#include "core/hardware/faults.h"
#include "core/io/systems/ranges.h"
#include "core/io/systems/system_json.h"

#include "core/base/required.h"
#include "core/study/metrics_json.h"
#include "core/study/options.h"
#include "core/study/study_json.h"
#include <fmt/core.h>

namespace shardscape {
namespace {

constexpr std::int64_t maxAxisValues = 10'000;

/// A number or a quantity, and how to write another of its kind.
struct Amount {
    double value;
    std::string (*write)(double);
};

template <typename Kind, typename... Others>
std::optional<Amount> quantityIn(const std::string& text)
{
    try {
        return Amount{parseQuantity<Kind>(text).value, [](double value) { return toExactText(Kind{value}); }};
    } catch (const InputError&) {
        if constexpr (sizeof...(Others) > 0) {
            return quantityIn<Others...>(text);
        }
        return std::nullopt;
    }
}

std::optional<Amount> amountIn(const std::string& text)
{
    if (const auto number = parseNumber(text, DecimalMark::Point)) {
        return Amount{*number, [](double value) { return fmt::format("{}", value); }};
    }
    return quantityIn<BytesPerSecond, Bytes, Seconds, Hertz, MacsPerSecond, Joules, Watts, SquareMillimetres>(text);
}

std::vector<SweepValue> rangeOfAxis(JsonObject& axis)
{
    const std::string from = scalarText(axis.at("from"));
    const std::string to = scalarText(axis.at("to"));
    const std::int64_t steps = axis.at("steps").integer(2, maxAxisValues);
    const auto scale = axis.find("scale");
    const bool isLog = scale && isLogScale(*scale);
    return axis.value().placingErrors([&] { return sweepRange(from, to, steps, isLog); });
}

std::vector<SweepValue> valuesOfAxis(JsonObject& axis, SweepTarget target)
{
    if (axis.find("from") && !axis.find("values")) {
        return rangeOfAxis(axis);
    }
    const JsonValue list = axis.at("values");
    std::vector<SweepValue> values;
    for (const JsonValue& value : list.elements()) {
        values.push_back(target > SweepTarget::System ? sweepValueOf(scalarText(value))
                                                      : SweepValue{scalarText(value)});
    }
    if (values.empty() || std::ssize(values) > maxAxisValues) {
        list.fail("needs from 1 to 10,000 values");
    }
    return values;
}

/// Sets the target and the key from a field such as "link.bandwidth", "seed" or "dim.seq".
void aimAxis(const JsonValue& field, SweepAxis& axis)
{
    const auto splitAtDot = [](const std::string& text) {
        const std::size_t dot = std::min(text.find('.'), text.size());
        return std::pair(lowered(trimmed(text.substr(0, dot))),
                         std::string(trimmed(text.substr(std::min(dot + 1, text.size())))));
    };
    const auto [head, rest] = splitAtDot(field.name());
    const auto* const keyword = std::ranges::find(sweepTargetKeywords, head);
    axis.target = keyword == sweepTargetKeywords.end()
                      ? SweepTarget::Option
                      : static_cast<SweepTarget>(keyword - sweepTargetKeywords.begin());
    axis.key = lowered(rest);
    bool isKnown = (axis.target >= SweepTarget::DesignField) != axis.key.empty();
    if (axis.target == SweepTarget::Option) {
        const auto [key, entry] = head == "option" ? splitAtDot(rest) : std::pair(head, rest);
        const Option* option = findOption(key);
        isKnown = option != nullptr && (entry.empty() || option->kind == OptionKind::List);
        axis.key = isKnown ? std::string(option->key) + (entry.empty() ? "" : "." + entry) : "";
    }
    if (!isKnown) {
        field.fail("expected network, system, batch, topology or accelerators, a field of a design, part, node, "
                   "link or budget, as in 'link.bandwidth', or an option; " +
                   optionKeysText());
    }
}

void writeAxis(JsonWriter& json, const SweepAxis& axis)
{
    const std::string target(keywordOf(axis.target, sweepTargetKeywords));
    json.beginObject().field("name", axis.name).field("field", axis.key.empty() ? target : target + "." + axis.key);
    if (!axis.of.empty()) {
        json.key("of").list(axis.of);
    }
    json.key("values").list(axis.values, &SweepValue::text).end();
}

} // namespace

std::int64_t SweepGrid::pointCount() const
{
    std::int64_t count = 1;
    for (const SweepAxis& axis : axes) {
        count *= std::ssize(axis.values);
    }
    return count;
}

const SweepValue& SweepGrid::valueAt(std::int64_t point, const SweepAxis& axis) const
{
    for (const SweepAxis* later = &axes.back(); later != &axis; --later) {
        point /= std::ssize(later->values);
    }
    return axis.values[point % std::ssize(axis.values)];
}

const SweepValue* SweepGrid::valueAt(std::int64_t point, SweepTarget target) const
{
    const auto axis = std::ranges::find(axes, target, &SweepAxis::target);
    return axis == axes.end() ? nullptr : &valueAt(point, *axis);
}

SweepValue sweepValueOf(std::string text)
{
    const auto amount = amountIn(text);
    return {std::move(text), amount ? std::optional(amount->value) : std::nullopt};
}

std::vector<SweepValue> sweepRange(const std::string& from, const std::string& to, std::int64_t steps, bool isLog)
{
    const auto first = amountIn(from);
    const auto last = amountIn(to);
    if (!first || !last || first->write != last->write) {
        throw InputError("", "", "its 'from' and 'to' must be two numbers, or two quantities of one kind");
    }
    if (isLog && std::min(first->value, last->value) <= 0) {
        throw InputError("", "", "a log scale needs a 'from' and a 'to' above 0");
    }
    const bool isBare = first->write == required(amountIn("0")).write;
    const bool isWhole = isBare && (from + to).find_first_of(".eE") == std::string::npos;
    const bool isInBits = from.ends_with("b/s");
    std::vector<SweepValue> values;
    for (const double number : spacedValues(first->value, last->value, steps, isLog, isWhole)) {
        values.push_back({isInBits ? toExactLinkText(BytesPerSecond{number}) : first->write(number), number});
    }
    return values;
}

SweepAxis sweepAxisFromJson(const JsonValue& value)
{
    JsonObject object = value.object();
    const JsonValue field = object.at("field");
    SweepAxis axis;
    axis.name = field.name();
    aimAxis(field, axis);
    if (const auto of = axis.key.empty() || axis.target == SweepTarget::Option ? std::nullopt : object.find("of")) {
        std::ranges::transform(of->isArray() ? of->elements() : std::vector{*of}, std::back_inserter(axis.of),
                               &JsonValue::name);
    }
    if (const auto name = object.find("name")) {
        axis.name = name->name();
    }
    axis.values = valuesOfAxis(object, axis.target);
    for (const SweepValue& each : axis.values) {
        const std::int64_t most = axis.target == SweepTarget::Batch ? INT32_MAX : std::int64_t{maxNodes} / 4;
        const std::int64_t count = asWholeNumber(parseNumber(each.text, DecimalMark::Point)).value_or(0);
        if ((axis.target == SweepTarget::Batch || axis.target == SweepTarget::Accelerators) &&
            (count < 1 || count > most)) {
            value.fail(fmt::format("{} is no whole number from 1 to {}", inQuotes(each.text), most));
        }
    }
    object.warnOfUnknownKeys();
    return axis;
}

SweepRecord sweepRecordFromJson(const JsonValue& value)
{
    JsonObject object = value.object();
    SweepRecord record;
    record.subject = object.at("subject").text();
    if (const auto options = object.find("options")) {
        record.options = options->text();
    }
    record.metric = &metricFromJson(object.at("metric"));
    record.system = std::make_shared<const System>(systemFromJson(object.at("system")));
    const std::vector<JsonValue> axes = object.at("axes").elements();
    if (axes.empty() || axes.size() > 2) {
        object.at("axes").fail("needs one or two axes");
    }
    std::ranges::transform(axes, std::back_inserter(record.grid.axes), sweepAxisFromJson);
    for (const JsonValue& stored : object.listAt("points")) {
        JsonObject fields = stored.object();
        SweepPoint& point = record.points.emplace_back();
        point.note = fields.at("note").text();
        if (const auto metrics = fields.find("metrics")) {
            point.metrics = metricsFromJson(*metrics);
        }
    }
    if (record.grid.pointCount() > maxRecordedPoints || std::ssize(record.points) > record.grid.pointCount()) {
        value.fail("has more points than its axes give, or than the limit of 10,000");
    }
    object.warnOfUnknownKeys();
    return record;
}

void writeJson(JsonWriter& json, const SweepRecord& record)
{
    constexpr auto lines = JsonWriter::Layout::LinePerItem;
    json.beginObject(lines).field("subject", record.subject).field("metric", record.metric->key);
    if (!record.options.empty()) {
        json.field("options", record.options);
    }
    json.key("axes").beginArray(lines);
    std::ranges::for_each(record.grid.axes, [&](const SweepAxis& axis) { writeAxis(json, axis); });
    json.end().key("points").beginArray(lines);
    for (const SweepPoint& point : record.points) {
        json.beginObject().field("note", point.note);
        if (point.metrics) {
            writeJson(json.key("metrics"), *point.metrics);
        }
        json.end();
    }
    writeJson(json.end().key("system"), *record.system);
    json.end();
}

} // namespace shardscape
