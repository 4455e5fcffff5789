#include "core/io/networks/onnx/value.h"

#include <cmath>
#include <limits>
#include <numeric>

namespace shardscape::onnx_io {

bool isFloat(DataType type)
{
    using enum DataType;
    return type == Float || type == Float16 || type == Double || type == Bfloat16 || type == Undefined;
}

int bitsOf(DataType type, int floatBits)
{
    // By the numbers of TensorProto.DataType. From 17 on come the 8-bit floats, and the 4-bit and 2-bit types.
    constexpr std::array widths{0,  0,   8, 8, 16, 16, 32, 64, 64, 8, 0, 0, 32, 64,
                                64, 128, 0, 8, 8,  8,  8,  4,  4,  4, 8, 2, 2};
    const auto number = static_cast<std::size_t>(type);
    return isFloat(type) || number >= widths.size() ? floatBits : widths[number];
}

DataType dataType(std::int64_t number)
{
    return number < 0 || number > UINT8_MAX ? DataType::Undefined : static_cast<DataType>(number);
}

std::int64_t toInteger(Number number)
{
    constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max();
    if (std::isnan(number)) {
        return 0;
    }
    if (std::abs(number) >= static_cast<Number>(most)) {
        return number < 0 ? -most : most;
    }
    return static_cast<std::int64_t>(number);
}

Number storedAs(DataType type, Number number)
{
    if (type == DataType::Bool) {
        return number == 0 ? 0 : 1;
    }
    if (!isFloat(type)) {
        return std::trunc(number);
    }
    // Sizes are often floored products of floats, so the rounding matters.
    if (type != DataType::Double && std::abs(number) <= std::numeric_limits<float>::max()) {
        return static_cast<float>(number);
    }
    return std::abs(number) <= std::numeric_limits<double>::max() ? static_cast<double>(number) : number;
}

Numbers select(const Numbers& numbers, const Shape& shape, const Selection& selection)
{
    Shape offsets{0};
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        Shape deeper;
        for (const std::int64_t offset : offsets) {
            for (const std::int64_t index : selection[axis]) {
                deeper.push_back(offset * shape[axis] + index);
            }
        }
        offsets = std::move(deeper);
    }
    Numbers picked;
    std::ranges::transform(offsets, std::back_inserter(picked), [&](std::int64_t offset) { return numbers[offset]; });
    return picked;
}

Selection selectAll(const Shape& shape)
{
    Selection selection;
    for (const std::int64_t size : shape) {
        Shape& indices = selection.emplace_back(size);
        std::iota(indices.begin(), indices.end(), 0);
    }
    return selection;
}

Numbers broadcastNumbers(const Value& value, const Shape& shape)
{
    Shape aligned = value.tensor.shape;
    aligned.insert(aligned.begin(), shape.size() - aligned.size(), 1);
    Selection selection = selectAll(shape);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        if (aligned[axis] == 1) {
            std::ranges::fill(selection[axis], 0);
        }
    }
    return select(*value.numbers, aligned, selection);
}

bool isFoldable(const Shape& shape)
{
    const std::int64_t elements = elementCount(shape);
    return elements > 0 && elements <= maxFoldedElements;
}

Value slicedValue(Value value, std::size_t axis, std::int64_t start, std::int64_t count, std::int64_t step)
{
    const Shape before = value.tensor.shape;
    value.sizesWithGap = nullptr;
    value.tensor = sliced(std::move(value.tensor), axis, start, count, step);
    if (value.numbers && isFoldable(value.tensor.shape)) {
        Selection selection = selectAll(value.tensor.shape);
        for (std::int64_t& index : selection[axis]) {
            index = start + index * step;
        }
        value.numbers = std::make_shared<Numbers>(select(*value.numbers, before, selection));
    } else {
        value.numbers = nullptr;
    }
    return value;
}

Value withoutAxis(Value value, std::size_t axis)
{
    Shape shape = value.tensor.shape;
    shape.erase(shape.begin() + static_cast<std::ptrdiff_t>(axis));
    value.tensor = reshaped(std::move(value.tensor), shape);
    return value;
}

Value withNewAxis(Value value, std::size_t axis)
{
    Shape shape = value.tensor.shape;
    shape.insert(shape.begin() + static_cast<std::ptrdiff_t>(axis), 1);
    value.tensor = reshaped(std::move(value.tensor), shape);
    return value;
}

} // namespace shardscape::onnx_io
