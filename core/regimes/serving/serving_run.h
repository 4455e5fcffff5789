#pragma once

#include "core/simulate/evaluation.h"

namespace shardscape {

/// Puts one step of decoding after the prefill, and makes the latency and the dynamic energy those of whole requests.
/// The cache is reserved for the prompt and the whole output.
void appendDecoding(const Network& network, const Evaluation& step, Evaluation& prefill);

/// How many requests the placement has DRAM for, as all but the weights grows in proportion to their number.
[[nodiscard]] double largestBatch(const Network& network, const System& system, const Configuration& configuration,
                                  const Evaluation& evaluation);

} // namespace shardscape
