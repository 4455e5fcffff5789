#pragma once

#include "core/simulate/evaluation.h"

#include <string>
#include <vector>

namespace shardscape {

/// What one layer does in a simulated plan, or in the prefill of one that serves requests.
struct LayerSummary {
    /// From the start of its first task to the end of its last.
    Interval span{};
    /// The computing time of its busiest accelerator.
    Seconds compute{};
    /// The time during which its data is on the way and none of its tiles is being computed.
    Seconds wait{};

    // Totals over all its transfers.
    Bytes activations{};
    Bytes partialSums{};
    Bytes ringPieces{};
    Bytes streamedWeights{};

    // The work of its busiest accelerator, which places it on a roofline.
    NodeId busiest{};
    double macs = 0;
    Bytes dramBytes{};
};

[[nodiscard]] IdVector<LayerId, LayerSummary> summariseLayers(const Network& network, const Evaluation& evaluation);

/// "Conv 3×3", "Softmax".
[[nodiscard]] std::string describeOperator(const Layer& layer);

/// What a loop of the layer runs over: "width", "output channels".
[[nodiscard]] std::string describeLoop(const Layer& layer, Loop loop);

/// "W2 K2 on a0-a3", with whatever else sets the shard apart from the plain one.
[[nodiscard]] std::string describeShard(const System& system, const Shard& shard);

/// One plain sentence: "Each of a0-a3 computes half the width and half the output channels, after 50.0 KiB of input
/// has moved."
[[nodiscard]] std::string explainShard(const Layer& layer, const System& system, const Shard& shard,
                                       const LayerSummary& summary);

} // namespace shardscape
