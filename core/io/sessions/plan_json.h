#pragma once

#include "core/io/json/json_writer.h"
#include "core/io/json/name_index.h"
#include "core/mapper/mapper.h"

namespace shardscape {

// Plans and their parts as JSON. They refer to nodes, designs and layers by name.

/// {"H": 2, "K": 4}: the loops that are split.
void writeJson(JsonWriter& json, const Split& split);
[[nodiscard]] Split splitFromJson(const JsonValue& value);

/// {"a0": "systolic"}: the accelerators that are used.
void writeJson(JsonWriter& json, const System& system, const Configuration& configuration);

/// Adds a field for each metric to the open object.
void writeMetricFields(JsonWriter& json, const Metrics& metrics);
/// The "configuration", and the "parts" if its sockets hold any.
void writeConfigurationFields(JsonWriter& json, const System& system, const Configuration& configuration);
/// What `writeMetricFields` wrote. Throws `InputError`.
[[nodiscard]] Metrics metricsFromJson(const JsonValue& value);
/// `at` gives the value for a metric's key. Throws `InputError`.
[[nodiscard]] Metrics metricsFromFigures(const std::function<JsonValue(std::string_view key)>& at);
[[nodiscard]] ServingMetrics servingFromFigures(const std::function<JsonValue(std::string_view key)>& at);

void writeJson(JsonWriter& json, const Network& network, const System& system, const Solution& solution);

/// Reads the solutions of one network and system, which must outlive it.
class SolutionReader {
public:
    SolutionReader(const Network& network, const System& system);

    /// Throws `InputError` unless `findPlanFault` accepts the plan.
    [[nodiscard]] Solution read(const JsonValue& value) const;

private:
    [[nodiscard]] Solution readPlan(JsonObject& object) const;

    const Network& m_network;
    const System& m_system;
    NameIndex<NodeId> m_nodes;
    NameIndex<DesignId> m_designs;
};

} // namespace shardscape
