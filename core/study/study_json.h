#pragma once

#include "core/io/json/json.h"
#include "core/io/json/json_writer.h"
#include "core/study/study.h"

namespace shardscape {

// A study's options, as sessions and sweeps keep them. Version 1 of those has keys of its own for some options. They
// are still written, with the same bytes; a study that they cannot express adds "options". The readers throw
// `InputError`.

/// {"H": 2, "K": 4}: the loops that are split.
void writeJson(JsonWriter& json, const Split& split);
[[nodiscard]] Split splitFromJson(const JsonValue& value);

void writeNetworkOptions(JsonWriter& json, const NetworkOptions& options);
[[nodiscard]] NetworkOptions networkOptionsFromJson(const JsonValue& value);
/// The same as rows of the table.
[[nodiscard]] OptionValues optionsOfReading(const NetworkOptions& reading);

/// Whether version 1 can express the study.
[[nodiscard]] bool suitsFirstVersion(const Study& study);
/// All else but the number of threads, which belongs to a machine.
void writeSettings(JsonWriter& json, const Study& study);
/// With no network and no system.
[[nodiscard]] Study studyFromJson(const JsonValue& settings, const NetworkOptions& reading);

/// A number, a flag or a text, as it would be typed.
[[nodiscard]] std::string scalarText(const JsonValue& value);
/// The options among an object's keys. Each has a value, or a list of them.
[[nodiscard]] OptionValues optionsIn(JsonObject& object);

} // namespace shardscape
