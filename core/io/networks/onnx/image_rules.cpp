// Views that pad, resize or rearrange an image.

#include "core/io/networks/onnx/rules.h"

#include <fmt/core.h>

#include <cmath>

namespace shardscape::onnx_io {
namespace {

/// The `count` elements that a mode other than "constant" puts before or after an axis.
Tensor border(const Tensor& data, std::size_t axis, std::int64_t count, bool isBefore, const std::string& mode)
{
    const std::int64_t size = data.shape[axis];
    if (mode == "edge") {
        return spread(sliced(data, axis, isBefore ? 0 : size - 1, 1), axis, count);
    }
    if (count >= size) {
        return spread(data, axis, count);
    }
    if (mode == "wrap") {
        return sliced(data, axis, isBefore ? size - count : 0, count);
    }
    return sliced(data, axis, isBefore ? count : size - 2, count, -1);
}

void padRule(Node& node)
{
    Tensor data = node.tensor(0);
    const Shape pads = node.integerList("pads", 1);
    const auto axes = listedAxes(node.has(3) ? node.integers(3) : Shape(), pads.size() / 2, data.rank());
    if (pads.size() != 2 * (node.has(3) ? axes.size() : data.rank())) {
        throw ShapeError(fmt::format("it has {} pads, but needs two for each axis", pads.size()));
    }
    const std::string mode = node.text("mode", "constant");
    for (std::size_t index = 0; index < axes.size(); ++index) {
        const std::size_t axis = axes[index];
        const std::int64_t before = pads[index];
        const std::int64_t after = pads[axes.size() + index];
        const std::int64_t size = checkedSum(checkedSum(data.shape[axis], checkedSum(before, 0)), after);
        if (mode == "constant" || before < 0 || after < 0) {
            data = sliced(std::move(data), axis, -before, size);
        } else if (size != data.shape[axis]) {
            data = node.builder().concatenated(
                {border(data, axis, before, true, mode), data, border(data, axis, after, false, mode)}, axis);
        }
    }
    node.set(std::move(data));
}

/// The sizes that a Resize asks for along `axes`, from its scales or its sizes.
Shape resizedSizes(const Node& node, const Numbers& scales, const std::vector<std::size_t>& axes)
{
    const auto sizeOf = [&](std::size_t index) { return static_cast<Number>(node.shape(0)[axes[index]]); };
    Shape sizes = scales.empty() ? node.integers(3) : Shape();
    for (std::size_t index = 0; index < scales.size(); ++index) {
        sizes.push_back(toInteger(std::floor(storedAs(DataType::Float, sizeOf(index) * scales[index]))));
    }
    const std::string policy = node.text("keep_aspect_ratio_policy", "stretch");
    if (scales.empty() && !sizes.empty() && policy != "stretch") {
        Numbers ratios;
        for (std::size_t index = 0; index < sizes.size(); ++index) {
            ratios.push_back(sizes[index] / std::max<Number>(sizeOf(index), 1));
        }
        const Number ratio = policy == "not_larger" ? std::ranges::min(ratios) : std::ranges::max(ratios);
        for (std::size_t index = 0; index < sizes.size(); ++index) {
            sizes[index] = toInteger(std::round(sizeOf(index) * ratio));
        }
    }
    return sizes;
}

void resizeRule(Node& node)
{
    Tensor data = node.tensor(0);
    const std::size_t scalesInput = node.op() == "Upsample" || node.opset() < 11 ? 1 : 2;
    const bool hasSizes = node.has(3) && node.tensor(3).elements() > 0;
    Numbers scales;
    if (!hasSizes) {
        scales = node.has(scalesInput) ? node.numbers(scalesInput) : node.floatList("scales");
    }
    const Shape listed = node.integerList("axes");
    const std::size_t count = listed.empty() ? data.rank() : listed.size();
    if ((hasSizes ? node.numbers(3).size() : scales.size()) != count) {
        throw ShapeError(fmt::format("it needs a scale or a size for each of {} axes", count));
    }
    const auto axes = listedAxes(listed, count, data.rank());
    const Shape sizes = resizedSizes(node, scales, axes);
    const std::string mode = node.text("mode", "nearest");
    const bool crops = node.text("coordinate_transformation_mode") == "tf_crop_and_resize";
    const std::int64_t halo = mode == "nearest" ? 0 : (mode == "cubic" ? 2 : 1);
    for (std::size_t index = 0; index < axes.size(); ++index) {
        if (sizes[index] != data.shape[axes[index]]) {
            data = crops ? spread(data, axes[index], sizes[index]) : resampled(data, axes[index], sizes[index], halo);
        }
    }
    node.set(std::move(data));
}

std::int64_t blockSizeOf(const Node& node)
{
    const std::int64_t block = node.integer("blocksize");
    if (node.tensor(0).rank() != 4 || block < 1 || block > INT32_MAX) {
        throw ShapeError(fmt::format("blocks of size {} don't fit {}", block, shapeText(node.shape(0))));
    }
    return block;
}

void depthToSpaceRule(Node& node)
{
    const std::int64_t block = blockSizeOf(node);
    const Shape& in = node.shape(0);
    const std::int64_t channels = in[1] / (block * block);
    const Tensor moved =
        node.text("mode", "DCR") == "DCR"
            ? transposed(reshaped(node.tensor(0), {in[0], block, block, channels, in[2], in[3]}), {0, 3, 4, 1, 5, 2})
            : transposed(reshaped(node.tensor(0), {in[0], channels, block, block, in[2], in[3]}), {0, 1, 4, 2, 5, 3});
    node.set(reshaped(moved, {in[0], channels, in[2] * block, in[3] * block}));
}

void spaceToDepthRule(Node& node)
{
    const std::int64_t block = blockSizeOf(node);
    const Shape& in = node.shape(0);
    const Tensor blocks = reshaped(node.tensor(0), {in[0], in[1], in[2] / block, block, in[3] / block, block});
    node.set(
        reshaped(transposed(blocks, {0, 3, 5, 1, 2, 4}), {in[0], in[1] * block * block, in[2] / block, in[3] / block}));
}

} // namespace

void addImageRules(Rules& rules)
{
    addRule(rules, {"Resize", "Upsample"}, resizeRule);
    rules["Pad"] = padRule;
    rules["DepthToSpace"] = depthToSpaceRule;
    rules["SpaceToDepth"] = spaceToDepthRule;
}

} // namespace shardscape::onnx_io
