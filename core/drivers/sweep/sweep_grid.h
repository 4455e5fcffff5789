#pragma once

#include "core/cost/metrics.h"
#include "core/hardware/system.h"
#include "core/io/json/json.h"
#include "core/io/json/json_writer.h"

#include <array>

namespace shardscape {

constexpr std::int64_t maxSweepPoints = 10'000'000;
/// Of a sweep that the window shows and a session keeps.
constexpr std::int64_t maxRecordedPoints = 10'000;

/// What an axis of a sweep changes. From `DesignField` to `LinkField`, that is a field of the system's file.
enum class SweepTarget {
    Network,
    System,
    Batch,
    Topology,
    Accelerators,
    DesignField,
    PartField,
    NodeField,
    LinkField,
    Budget,
    /// Any row of the table of options. The key is its own, or one such as "dim.seq" or "limit.power_w".
    Option
};

inline constexpr std::array<std::string_view, 11> sweepTargetKeywords{
    "network", "system", "batch", "topology", "accelerators", "design", "part", "node", "link", "budget", "option"};

struct SweepValue {
    /// As a system file would have it, without quotes.
    std::string text{};
    /// In base units, if it is a number or a quantity.
    std::optional<double> number{};

    bool operator==(const SweepValue&) const = default;
};

struct SweepAxis {
    /// The heading of its column.
    std::string name{};
    SweepTarget target = SweepTarget::Network;
    std::string key{};
    /// The designs, parts, nodes or links that it applies to. If empty, all that have such a field.
    std::vector<std::string> of{};
    std::vector<SweepValue> values{};

    bool operator==(const SweepAxis&) const = default;
    [[nodiscard]] bool isOfSystemField() const
    {
        return target >= SweepTarget::DesignField && target <= SweepTarget::LinkField;
    }
};

/// Its points are numbered from 0, with the last axis changing fastest.
struct SweepGrid {
    std::vector<SweepAxis> axes{};

    [[nodiscard]] std::int64_t pointCount() const;
    /// Requires one of its own axes.
    [[nodiscard]] const SweepValue& valueAt(std::int64_t point, const SweepAxis& axis) const;
    /// Null if no axis has that target.
    [[nodiscard]] const SweepValue* valueAt(std::int64_t point, SweepTarget target) const;
};

/// What the search found at one point.
struct SweepPoint {
    /// Of the best plan, if there is one.
    std::optional<Metrics> metrics{};
    /// Its designs, or why there is none.
    std::string note{};
};

/// A sweep over one or two fields, with its results so far.
struct SweepRecord {
    SweepGrid grid{};
    /// What the values are applied to.
    std::shared_ptr<const System> system{};
    /// The network and the settings, in words: "resnet50, for latency, by the method exact".
    std::string subject{};
    /// The options that all points share. Empty if they are not known.
    std::string options{};
    /// Those of the first points.
    std::vector<SweepPoint> points{};
    /// The one that is drawn.
    const Metric* metric = &commonMetrics().front();
};

/// A number or a quantity gets its `number`.
[[nodiscard]] SweepValue sweepValueOf(std::string text);

/// Throws an `InputError` whose message is only the cause.
[[nodiscard]] std::vector<SweepValue> sweepRange(const std::string& from, const std::string& to, std::int64_t steps,
                                                 bool isLog);

// These throw `InputError`.
[[nodiscard]] SweepAxis sweepAxisFromJson(const JsonValue& value);
[[nodiscard]] SweepRecord sweepRecordFromJson(const JsonValue& value);

void writeJson(JsonWriter& json, const SweepRecord& record);

} // namespace shardscape
