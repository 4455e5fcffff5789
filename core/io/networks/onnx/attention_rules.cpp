// The fused attention operators of opset 23 and of ONNX Runtime.

#include "core/io/networks/onnx/rules.h"

#include <fmt/core.h>

namespace shardscape::onnx_io {
namespace {

constexpr std::size_t tokenAxis = 2;

/// Each is [batch, heads, tokens, width].
struct Heads {
    Tensor queries;
    Tensor keys;
    Tensor values;
};

/// [batch, heads, tokens, width], whether or not the heads already have an axis.
Tensor asHeads(const Node& node, std::size_t input, std::string_view headsAttribute)
{
    const Tensor& tensor = node.tensor(input);
    return tensor.rank() == 4 ? tensor : splitHeads(tensor, node.integer(headsAttribute));
}

/// Cuts [batch, tokens, the widths of queries, keys and values] apart.
Heads unpack(const Tensor& packed, const Shape& widths, std::int64_t heads, std::int64_t keyHeads)
{
    if (packed.rank() != 3 || widths.size() != 3 || std::ranges::min(widths) < 1 ||
        checkedSum(checkedSum(widths[0], widths[1]), widths[2]) != packed.shape[2]) {
        throw ShapeError(fmt::format("{} can't be cut into queries, keys and values", shapeText(packed.shape)));
    }
    return {splitHeads(sliced(packed, 2, 0, widths[0]), heads),
            splitHeads(sliced(packed, 2, widths[0], widths[1]), keyHeads),
            splitHeads(sliced(packed, 2, widths[0] + widths[1], widths[2]), keyHeads)};
}

/// Entry `index` along an axis of a tensor with five.
Tensor entryOf(const Tensor& tensor, std::size_t axis, std::int64_t index)
{
    if (tensor.rank() != 5 || index >= tensor.shape[axis]) {
        throw ShapeError(fmt::format("{} doesn't hold packed keys and values", shapeText(tensor.shape)));
    }
    return withoutAxis({sliced(tensor, axis, index, 1)}, axis).tensor;
}

/// The cached tokens followed by the new ones, at most `total` in all: a cache may be a buffer with room to spare.
Tensor afterPast(Node& node, const Tensor& past, const Tensor& fresh, std::int64_t total)
{
    if (past.rank() != 4) {
        throw ShapeError(fmt::format("its cache must have 4 axes, not the shape {}", shapeText(past.shape)));
    }
    const std::int64_t room = std::max(total, fresh.shape[tokenAxis]) - fresh.shape[tokenAxis];
    const Tensor cached = sliced(past, tokenAxis, 0, std::min(room, past.shape[tokenAxis]));
    return node.builder().concatenated({cached, fresh}, tokenAxis);
}

void extendByCache(Node& node, Heads& heads, std::size_t keysInput, std::int64_t total = maxCount)
{
    if (node.has(keysInput)) {
        heads.keys = afterPast(node, node.tensor(keysInput), heads.keys, total);
        heads.values = afterPast(node, node.tensor(keysInput + 1), heads.values, total);
    }
}

/// ONNX Runtime masks padding by a length for each sample, a flag for each key, or one for each query and key.
std::vector<Tensor> runtimeMasks(const Node& node, const Heads& heads, std::size_t padding,
                                 std::optional<std::size_t> bias)
{
    std::vector<Tensor> masks = bias ? node.tensors({*bias}) : std::vector<Tensor>();
    if (node.has(padding)) {
        const Tensor& mask = node.tensor(padding);
        const Shape& shape = mask.shape;
        const std::int64_t keys = heads.keys.shape[tokenAxis];
        if (shape.size() == 2 || shape.size() == 3) {
            const Tensor aligned = reshaped(mask, {shape[0], 1, shape.size() == 3 ? shape[1] : 1, shape.back()});
            masks.push_back(shape.back() > keys ? sliced(aligned, 3, 0, keys) : aligned);
        } else {
            masks.push_back(spread(reshaped(mask, {mask.elements()}), 0, 1));
        }
    }
    return masks;
}

AttentionResult attend(Node& node, const Heads& heads, const std::vector<Tensor>& masks)
{
    return attention(node.builder(), node.name(), heads.queries, heads.keys, heads.values, masks);
}

void setPresent(Node& node, const Heads& heads)
{
    node.set(1, heads.keys, node.input(0).type);
    node.set(2, heads.values, node.input(0).type);
}

void standardAttentionRule(Node& node)
{
    Heads heads{asHeads(node, 0, "q_num_heads"), asHeads(node, 1, "kv_num_heads"), asHeads(node, 2, "kv_num_heads")};
    extendByCache(node, heads, 4);
    std::vector<Tensor> masks = node.tensors({3});
    if (!masks.empty() && masks[0].rank() > 0 && masks[0].shape.back() > 1) {
        masks[0] = sliced(masks[0], masks[0].rank() - 1, 0, heads.keys.shape[tokenAxis]); // A short mask is padded.
    }
    const AttentionResult result = attend(node, heads, masks);
    node.set(node.tensor(0).rank() == 4 ? result.context : mergeHeads(result.context));
    setPresent(node, heads);
    node.set(3, result.scores, node.input(0).type);
}

/// Attention with its own projection. The quantised form orders its inputs differently.
void projectAndAttend(Node& node, std::size_t maskInput, std::size_t pastInput, std::optional<std::size_t> biasInput)
{
    const Tensor projected = withParameters(
        node, matrixProduct(node.builder(), {node.name() + ".qkv", "MatMul"}, node.tensor(0), node.tensor(1)),
        node.tensors({2}));
    Shape widths = node.integerList("qkv_hidden_sizes");
    if (widths.empty()) {
        widths.assign(3, node.shape(1).back() / 3);
    }
    Heads heads = unpack(projected, widths, node.integer("num_heads"), node.integer("num_heads"));
    if (node.has(pastInput)) {
        const Tensor keys = entryOf(node.tensor(pastInput), 0, 0);
        const std::int64_t total = node.flag("past_present_share_buffer") ? keys.shape[tokenAxis] : maxCount;
        heads.keys = afterPast(node, keys, heads.keys, total);
        heads.values = afterPast(node, entryOf(node.tensor(pastInput), 0, 1), heads.values, total);
    }
    node.set(0, mergeHeads(attend(node, heads, runtimeMasks(node, heads, maskInput, biasInput)).context),
             DataType::Float);
    if (node.outputCount() > 1) {
        node.set(1, stackedValues(node, {{heads.keys}, {heads.values}}, 0));
    }
}

void multiHeadAttentionRule(Node& node)
{
    // Packed inputs are [batch, tokens, heads, 3 or 2, width].
    const auto unpacked = [&](std::size_t input, std::int64_t index) {
        return transposed(entryOf(node.tensor(input), 3, index), {0, 2, 1, 3});
    };
    Heads heads;
    if (node.tensor(0).rank() == 5) {
        heads = {unpacked(0, 0), unpacked(0, 1), unpacked(0, 2)};
    } else if (node.tensor(1).rank() == 5) {
        heads = {asHeads(node, 0, "num_heads"), unpacked(1, 0), unpacked(1, 1)};
    } else {
        heads = {asHeads(node, 0, "num_heads"), asHeads(node, 1, "num_heads"), asHeads(node, 2, "num_heads")};
    }
    if (node.has(3)) {
        heads.queries = applyPointwise(node, {node.name(), "Add"}, heads.queries, {node.tensor(3)});
    }
    const bool sharesBuffer = node.has(8) && node.has(6) && node.tensor(6).rank() == 4;
    extendByCache(node, heads, 6, sharesBuffer ? node.shape(6)[tokenAxis] : maxCount);
    const AttentionResult result = attend(node, heads, runtimeMasks(node, heads, 4, 5));
    node.set(mergeHeads(result.context));
    setPresent(node, heads);
    node.set(3, result.scores, node.input(0).type);
}

/// Turns each pair of a head's channels by an angle that depends on the token's position, which makes it pointwise.
/// Only the tables' rows for these tokens are read.
Tensor rotated(Node& node, const Tensor& data, std::int64_t tokens, std::vector<Tensor> tables)
{
    std::erase_if(tables, [](const Tensor& table) { return !table.isConstant(); });
    for (Tensor& table : tables) {
        if (table.rank() == 2) {
            table = sliced(table, 0, 0, std::min(tokens, table.shape[0]));
        }
    }
    return applyPointwise(node, {node.name(), "RotaryEmbedding"}, data, tables);
}

void setRotated(Node& node, std::vector<Tensor> tables)
{
    const Tensor& data = node.tensor(0);
    node.set(rotated(node, data, data.shape[checkedAxis(-2, data.rank())], std::move(tables)));
}

void groupQueryAttentionRule(Node& node)
{
    Heads heads;
    if (node.has(1) && node.tensor(1).elements() > 0) {
        heads = {asHeads(node, 0, "num_heads"), asHeads(node, 1, "kv_num_heads"), asHeads(node, 2, "kv_num_heads")};
    } else {
        const std::int64_t queryHeads = node.integer("num_heads");
        const std::int64_t keyHeads = node.integer("kv_num_heads");
        const std::int64_t all = checkedSum(queryHeads, checkedProduct(2, keyHeads));
        const std::int64_t width = splitHeads(node.tensor(0), all).shape.back();
        const std::int64_t keyWidth = checkedProduct(keyHeads, width);
        heads = unpack(node.tensor(0), {checkedProduct(queryHeads, width), keyWidth, keyWidth}, queryHeads, keyHeads);
    }
    if (node.flag("do_rotary")) {
        heads.queries = rotated(node, heads.queries, heads.queries.shape[tokenAxis], node.tensors({7, 8}));
        heads.keys = rotated(node, heads.keys, heads.keys.shape[tokenAxis], node.tensors({7, 8}));
    }
    const bool knowsTotal = node.has(6) && node.input(6).numbers;
    extendByCache(node, heads, 3, knowsTotal ? toInteger(node.scalar(6)) : maxCount);
    node.set(mergeHeads(attend(node, heads, node.tensors({10})).context));
    setPresent(node, heads);
}

} // namespace

void addAttentionRules(Rules& rules)
{
    rules["Attention"] = standardAttentionRule;
    rules["RotaryEmbedding"] = [](Node& node) { setRotated(node, node.tensors({1, 2})); };
}

void addRuntimeAttentionRules(Rules& rules)
{
    addRule(rules, {"Attention", "DecoderMaskedSelfAttention"}, [](Node& node) { projectAndAttend(node, 3, 4, 5); });
    rules["QAttention"] = [](Node& node) { projectAndAttend(node, 5, 8, std::nullopt); };
    rules["MultiHeadAttention"] = multiHeadAttentionRule;
    rules["GroupQueryAttention"] = groupQueryAttentionRule;
    rules["RotaryEmbedding"] = [](Node& node) { setRotated(node, node.tensors({2, 3})); };
}

} // namespace shardscape::onnx_io
