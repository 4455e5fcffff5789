#pragma once

#include "core/hardware/parameters.h"
#include "core/io/json/json.h"
#include "core/io/json/json_writer.h"

namespace shardscape {

// Numbers of any measure, alone and in lists and ranges. They are in base units.

/// Throws an `InputError` whose message is only the cause.
[[nodiscard]] double parseValue(std::string_view text, Measure measure);
/// Text that `parseValue` reads back as exactly the same value.
[[nodiscard]] std::string toExactText(double value, Measure measure);

/// One value, a list such as "1, 2, 4 MiB", or a range such as "8 to 64 step 8", "8 to 128 x2" or "1 to 2 GHz in 5".
/// Ascending, with no repeats. Throws an `InputError` whose message is only the cause.
[[nodiscard]] std::vector<double> parseValues(std::string_view text, Parameter parameter);
/// The shortest of those forms that gives just these values.
[[nodiscard]] std::string toExactText(const std::vector<double>& values, Measure measure);

/// `count` values from one end to the other, evenly spaced on a linear or a logarithmic scale. Repeats are dropped.
[[nodiscard]] std::vector<double> spacedValues(double from, double to, std::int64_t count, bool isLog, bool isWhole);

// These throw `InputError`.
/// A bare number goes the same way as one in quotes, to be told that it lacks a unit.
[[nodiscard]] std::string textOfScalar(const JsonValue& value);
/// Reads "linear" or "log".
[[nodiscard]] bool isLogScale(const JsonValue& scale);
[[nodiscard]] double valueFromJson(const JsonValue& value, Measure measure);
/// Any text of `parseValues`, a list, or an object with `from`, `to` and one of `step`, `factor` and `steps`.
[[nodiscard]] std::vector<double> valuesFromJson(const JsonValue& value, Parameter parameter);

void writeValue(JsonWriter& json, Measure measure, double value);
/// A single one stands alone.
void writeValues(JsonWriter& json, Measure measure, const std::vector<double>& values);

} // namespace shardscape
