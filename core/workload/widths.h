#pragma once

namespace shardscape {

/// The bits of each kind of floating-point tensor. Quantised tensors keep their own.
struct Widths {
    int activations = 16;
    int weights = 16;
    int partialSums = 16;
    int cache = 16;

    bool operator==(const Widths&) const = default;
};

} // namespace shardscape
