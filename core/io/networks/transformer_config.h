#pragma once

#include "core/io/json/json.h"
#include "core/workload/modules.h"

namespace shardscape {

/// The sizes and the make of a transformer, whatever its family calls them.
struct TransformerConfig {
    enum class Kind { TextEncoder, Decoder, ImageEncoder };

    Kind kind = Kind::Decoder;
    std::int64_t layers = 0;
    std::int64_t width = 0;
    std::int64_t mlpWidth = 0;
    AttentionStyle attention{};
    std::string activation{};
    bool mlpHasBias = true;
    bool isGated = false;
    bool hasRmsNorm = false;
    /// Whether each sum is normalised, in place of each branch's input.
    bool normalisesSums = false;
    /// Whether each branch's result is normalised too.
    bool normalisesBranches = false;
    /// Whether attention and the MLP read the same normalised input, side by side.
    bool isParallel = false;
    bool hasPooler = false;

    // For text.
    std::int64_t vocabulary = 0;
    /// Embeddings of another width than `width` are projected.
    std::int64_t embeddingWidth = 0;
    /// The longest sequence, or 0.
    std::int64_t positions = 0;
    bool learnsPositions = false;
    std::int64_t tokenTypes = 0;
    bool tiesEmbeddings = false;
    std::optional<std::int64_t> slidingWindow{};

    // For images.
    Shape image{};
    Shape patch{};
    std::int64_t classTokens = 0;
    std::int64_t labels = 0;
};

/// Throws `InputError` for a missing size, and for a family that we can't build.
[[nodiscard]] TransformerConfig readTransformerConfig(const JsonValue& file);

} // namespace shardscape
