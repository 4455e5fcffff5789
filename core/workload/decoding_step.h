#pragma once

#include "core/workload/network.h"

namespace shardscape {

/// The prefill, with the step of decoding that follows it. Its layers lose the splits that would not leave weights and
/// cache where decoding needs them. Throws `ShapeError` unless the two have the same layers.
[[nodiscard]] Network withDecoding(Network prefill, Network decode, std::int64_t promptTokens,
                                   std::int64_t outputTokens);

/// Requires a network that has a step of decoding.
[[nodiscard]] const Decoding& decodingOf(const Network& network);

/// The loop of a decoding step that walks the same axis as a loop of the prefill. Nothing for one over tokens.
[[nodiscard]] std::optional<Loop> loopInDecoding(const Layer& prefill, const Layer& decode, Loop loop);

/// What sets a network apart from one that `withDecoding` could have made. Requires two sound networks.
[[nodiscard]] std::optional<std::string> findDecodingFault(const Network& network);

} // namespace shardscape
