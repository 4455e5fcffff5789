#pragma once

#include "core/io/json/json.h"
#include "core/io/json/json_writer.h"
#include "core/io/sessions/session.h"

namespace shardscape {

// What a search found, as a session keeps it.

/// Requires a session whose search has run.
void writeStoredSearch(JsonWriter& json, const Session& session);

/// Fills in the result, the selected plan and the state of a session that has its network and a system with no faults.
/// Throws `InputError`.
void readStoredSearch(const JsonValue& value, Session& session);

/// The metric whose key this is. Throws `InputError`.
[[nodiscard]] const Metric& metricFromJson(const JsonValue& value);

} // namespace shardscape
