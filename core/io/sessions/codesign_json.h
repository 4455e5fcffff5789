#pragma once

#include "core/io/json/json.h"
#include "core/io/json/json_writer.h"
#include "core/io/sessions/session.h"

namespace shardscape {

// What a co-design adds to sessions and results. The readers throw `InputError`.

void writeJson(JsonWriter& json, const ChosenHardware& hardware);
[[nodiscard]] ChosenHardware chosenHardwareFromJson(const JsonValue& value);

/// Adds the result's census and dedicated systems to the open object, if it has them.
void writeStoredCoDesign(JsonWriter& json, const SearchResult& result);
void readStoredCoDesign(JsonObject& search, Session& session);

/// Adds what `map --json` says of a co-designed plan to the open object: its "chips", and for a mix its "overall"
/// totals.
void writeChipFields(JsonWriter& json, const Solution& solution);
/// Adds the "codesign" census, and for a mix the "networks".
void writeCoDesignFields(JsonWriter& json, const Session& session);

} // namespace shardscape
