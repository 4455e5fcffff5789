#pragma once

#include "core/base/ids.h"
#include "core/base/units.h"
#include "core/workload/loops.h"
#include "core/workload/view.h"

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace shardscape {

/// How a loop walks one axis of a tensor: index i touches `i * stride - pad + j * dilation` for each j < `kernel`.
/// With no loop, every tile touches the whole axis: a kernel, reduced, broadcast or depth axis.
/// Within one tensor, a loop walks at most one axis.
struct AxisMap {
    std::optional<Loop> loop{};
    std::int64_t stride = 1;
    std::int64_t kernel = 1;
    std::int64_t dilation = 1;
    std::int64_t pad = 0;

    auto operator<=>(const AxisMap&) const = default;
};

/// A tensor as one layer indexes it. No size is zero, and the rank is at most `maxRank`.
struct Access {
    Shape shape{};
    std::vector<AxisMap> axes{};
    int bits = 16;

    auto operator<=>(const Access&) const = default;

    /// The box that the given part of the loops touches, halo included. Empty if it lies wholly in the padding.
    [[nodiscard]] Box touchedBy(const LoopBox& loops) const;
    /// The elements of `touchedBy(loops)`.
    [[nodiscard]] std::int64_t elementsTouchedBy(const LoopBox& loops) const;
    [[nodiscard]] std::optional<std::size_t> axisOf(Loop loop) const;
    [[nodiscard]] Bytes bytesOf(std::int64_t elements) const { return {static_cast<double>(elements) * bits / 8}; }
    [[nodiscard]] Bytes bytes() const { return bytesOf(elementCount(shape)); }
};

/// A pointwise operator that runs as part of a layer, at no cost in time.
struct FusedOp {
    std::string op{};
    std::map<std::string, std::vector<double>> attributes{};

    auto operator<=>(const FusedOp&) const = default;
};

/// The part of an operand that one earlier layer produces.
struct Feed {
    LayerId producer{};
    /// Each way by which the producer's output reaches the operand; at least one. An empty chain is the identity.
    std::vector<ViewChain> chains{ViewChain{}};
    /// Applied on the way in, because the producer's raw output has other readers.
    std::vector<FusedOp> fused{};

    auto operator<=>(const Feed&) const = default;

    /// The box of the producer's output that holds all that it gives to `needed`, a box of the operand.
    [[nodiscard]] std::optional<Box> producerBox(const Box& needed) const;
};

enum class Role {
    /// Made during the run. What no feed covers is padding or a small constant.
    Activation,
    /// Preloaded, or streamed from the host. It has no feeds.
    Weight,
    /// Stays on the accelerator between runs, as a key-value cache does. Feeds bring its new part.
    State,
};

struct Operand {
    Role role = Role::Activation;
    Access access{};
    /// At most one per producer. Several make a concatenation.
    std::vector<Feed> feeds{};

    auto operator<=>(const Operand&) const = default;
};

enum class LayerKind {
    /// A network input: no operands, and its output starts on the host, or where the system says.
    Input,
    /// A network output: its one operand ends on the host, or where the system says.
    Output,
    /// Multiplies two operands and sums: convolutions, matrix products, attention and recurrent steps.
    /// Operand 0 is the data, and operand 1 the filter or right-hand matrix, whatever their roles.
    Product,
    /// Combines a sliding window of one operand.
    Pool,
    /// Combines its operands element by element.
    Elementwise,
    /// Reads whole axes for each output: softmax, normalisation, sums. No loop walks those axes.
    Reduction,
    /// Fetches rows of operand 0 by the indices in operand 1, and reads only those rows.
    Gather,
};

/// A loop nest with an index map for each operand.
///
/// Each loop longer than 1, other than C, walks an axis of `output`. Only a `Product` has a C longer than 1. Only a
/// transposed convolution, whose H and W walk its input pixels, has strides and kernels in its `output`.
struct Layer {
    /// Unique within the network.
    std::string name{};
    /// The operator as its file names it: "Conv", "Softmax".
    std::string op{};
    LayerKind kind = LayerKind::Product;

    LoopSizes loops = LoopSizes::filled(1);
    /// False for a loop whose iterations depend on one another, such as the channels of a recurrent step.
    PerLoop<bool> splittable = PerLoop<bool>::filled(true);
    /// The product of the position axes beyond H and W, which are never split.
    std::int64_t depth = 1;
    /// Time steps that run one after another, each through all the loops.
    std::int64_t steps = 1;
    /// The kernel's size and stride along depth, H and W. Without MACs, the kernel's product is the window: how many
    /// elements are read for each output.
    std::array<std::int64_t, 3> kernel{1, 1, 1};
    std::array<std::int64_t, 3> stride{1, 1, 1};

    std::vector<Operand> operands{};
    /// Its width is the one after the fused operators.
    Access output{};
    int partialSumBits = 16;

    /// Applied to the output, after any reduction.
    std::vector<FusedOp> fused{};
    /// Biases, scales and the constants of fused operators. Each accelerator of the layer holds all of them.
    Bytes sideWeights{};

    /// Above zero for fused attention, a product whose left matrix never reaches memory. Operand 0 is then the queries,
    /// 1 the values, 2 the keys, and any others are masks. C walks the keys, and each score sums this many terms.
    std::int64_t scoreWidth = 0;
    /// Whether an operand may rotate around a ring.
    bool shareable = true;

    auto operator<=>(const Layer&) const = default;

    /// Whether the layer only marks where data enters or leaves. Users never see such layers.
    [[nodiscard]] bool isBoundary() const { return kind == LayerKind::Input || kind == LayerKind::Output; }
    [[nodiscard]] LoopBox wholeLoops() const;
    [[nodiscard]] std::int64_t macsOf(const LoopBox& part) const;
    [[nodiscard]] std::int64_t macs() const { return macsOf(wholeLoops()); }
};

} // namespace shardscape
