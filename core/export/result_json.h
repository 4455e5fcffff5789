#pragma once

#include "core/io/json/json_writer.h"
#include "core/io/sessions/session.h"
#include "core/simulate/evaluation.h"

namespace shardscape {

/// What `inspect --json` prints.
void writeInspection(JsonWriter& json, const Network& network);

enum class Tasks : bool { Omit, Include };
/// What `map --json` prints, for the session's selected plan and its evaluation.
void writeMapping(JsonWriter& json, const Session& session, const Fabric& fabric, const Evaluation& evaluation,
                  const std::vector<std::string>& warnings, Tasks tasks = Tasks::Include);

/// The weights that a layer reads, with its biases and scales.
[[nodiscard]] Bytes weightsOf(const Layer& layer);

} // namespace shardscape
