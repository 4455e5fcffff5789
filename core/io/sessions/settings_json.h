#pragma once

#include "core/io/json/json.h"
#include "core/io/json/json_writer.h"
#include "core/io/networks/network_file.h"
#include "core/mapper/mapper.h"

namespace shardscape {

// The user's choices as a session keeps them. A key that version 1 lacks must be optional, and left out while it has
// its usual value, so that an older file is saved again with the same bytes. The readers throw `InputError`.

void writeNetworkOptions(JsonWriter& json, const NetworkOptions& options);
[[nodiscard]] NetworkOptions networkOptionsFromJson(const JsonValue& value);

/// All but the number of threads, which belongs to a machine.
void writeSettings(JsonWriter& json, const SolverSettings& settings);
[[nodiscard]] SolverSettings settingsFromJson(const JsonValue& value);

} // namespace shardscape
