#pragma once

#include "core/cost/metrics.h"
#include "core/io/json/json.h"
#include "core/io/json/json_writer.h"

#include <functional>

namespace shardscape {

// Totals as JSON. The readers throw `InputError`.

/// Adds the common metrics to the open object, and those of a regime in an object of their own.
void writeMetricFields(JsonWriter& json, const Metrics& metrics);
/// Adds those of `shapeMetrics` that are known.
void writeShapeFields(JsonWriter& json, const Metrics& metrics);
/// An object with both.
void writeJson(JsonWriter& json, const Metrics& metrics);
[[nodiscard]] Metrics metricsFromJson(const JsonValue& value);
/// `find` gives the value of a metric, and may give nothing for one that is not common.
[[nodiscard]] Metrics metricsFromFigures(const std::function<std::optional<JsonValue>(const Metric&)>& find);
/// Whether every total has it, in files too.
[[nodiscard]] bool isCommon(const Metric& metric);

/// The metric whose key this is.
[[nodiscard]] const Metric& metricFromJson(const JsonValue& value);

} // namespace shardscape
