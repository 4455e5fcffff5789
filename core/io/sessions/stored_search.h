#pragma once

#include "core/io/json/json.h"
#include "core/io/json/json_writer.h"
#include "core/io/sessions/plan_json.h"
#include "core/io/sessions/session.h"

namespace shardscape {

// What a search found, as a session keeps it.

/// Requires a session whose search has run.
void writeStoredSearch(JsonWriter& json, const Session& session, StoredNetworks& networks);

/// What the totals of the front and of the beaten plans show of the limits.
[[nodiscard]] PlansIfEased ifEasedAmongTotals(const Goal& goal, const SearchResult& result);
/// Fills in the result, the selected plan and the state of a session that has its network and a system with no faults.
/// Throws `InputError`.
void readStoredSearch(const JsonValue& value, Session& session, StoredNetworks& networks);

} // namespace shardscape
