#pragma once

#include "core/goal/goal.h"

#include <span>
#include <string>

namespace shardscape {

// Goals as they are typed and read. The parsers throw an `InputError` whose message is the cause and what would do.

using MetricList = std::vector<const Metric*>;

/// By its key or its label: "latency_s" or "latency".
[[nodiscard]] const Metric& parseMetric(std::string_view text, const MetricList& known);

/// "energy_j" or "throughput_per_s/price".
[[nodiscard]] Objective parseObjective(std::string_view text, bool maximises, const MetricList& known);

/// "time_per_token_s<=40ms" or "accelerators=4".
[[nodiscard]] Limit parseLimit(std::string_view text, const MetricList& known);

/// "latency_s, throughput_per_s and energy_j".
[[nodiscard]] std::string keysText(const MetricList& metrics);

// What the parsers read back as exactly the same.
[[nodiscard]] std::string toExactText(const Objective& objective);
[[nodiscard]] std::string toExactText(const Limit& limit);

/// "Throughput per price".
[[nodiscard]] std::string labelOf(const Objective& objective);

/// A value of the objective, with its unit.
[[nodiscard]] std::string valueText(const Objective& objective, double value);

/// "the lowest latency".
[[nodiscard]] std::string toText(const Objective& objective);

/// "at most 5 ms".
[[nodiscard]] std::string boundText(const Limit& limit);

/// "latency at most 5 ms", or "accelerators all alike".
[[nodiscard]] std::string toText(const Limit& limit);

/// "the lowest price, with latency at most 5 ms and accelerators exactly 4".
[[nodiscard]] std::string toText(const Goal& goal);

/// "1.20 ms (24%) to spare", "met exactly" or "1.20 ms over".
[[nodiscard]] std::string marginText(const Limit& limit, double reached);

/// The limit, eased to three significant digits that allow the plan.
[[nodiscard]] Limit easedFor(const Breach& breach);

} // namespace shardscape
