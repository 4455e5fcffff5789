#include "core/io/networks/onnx/inputs.h"

#include "core/base/text.h"
#include "core/io/networks/onnx/names.h"

#include <fmt/core.h>

#include <charconv>
#include <unordered_set>

namespace shardscape::onnx_io {
namespace {

using Dimension = onnx::TensorShapeProto_Dimension;

const auto& dimsOf(const onnx::ValueInfoProto& info)
{
    return info.type().tensor_type().shape().dim();
}

/// Paddle writes -1 for a size that it leaves open.
bool isFixed(const Dimension& dim)
{
    return dim.has_dim_value() && dim.dim_value() != -1;
}

/// Empty for a size that is fixed, or open without a name.
std::string_view symbolOf(const Dimension& dim)
{
    const std::string_view name = trimmed(dim.dim_param());
    return name == "?" || name == "None" || name == "-1" ? "" : name;
}

std::optional<std::int64_t> numeral(std::string_view text)
{
    std::int32_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

bool isBatchSymbol(std::string_view symbol)
{
    return lowered(symbol).find("batch") != std::string::npos;
}

/// Whether an operator expects a trained parameter at this input. A matrix product may also get two activations, so
/// it is only evidence in a file that stores no weights at all.
bool takesParameter(const std::string& op, int input, bool fileHasWeights)
{
    if (op == "Gemm" || op == "MatMul") {
        return input > 0 && !fileHasWeights;
    }
    if (op == "LSTM" || op == "GRU" || op == "RNN") {
        return input >= 1 && input <= 3;
    }
    return input > 0 && (op == "Conv" || op == "ConvTranspose" || op == "PRelu" || op.ends_with("Normalization"));
}

/// For each tensor that is read at all, whether it is only ever read as a parameter.
std::unordered_map<std::string_view, bool> parameterUses(const onnx::GraphProto& graph)
{
    const bool fileHasWeights = std::ranges::any_of(
        graph.initializer(), [](const onnx::TensorProto& tensor) { return tensor.dims_size() > 1; });
    std::unordered_map<std::string_view, bool> uses;
    for (int index = graph.node_size(); index-- > 0;) {
        const onnx::NodeProto& node = graph.node(index);
        const std::string& op = node.op_type();
        const bool passesOn = op == "Identity" || op == "Transpose" || op == "Cast" || op == "DequantizeLinear";
        const auto later = passesOn && node.output_size() == 1 ? uses.find(node.output(0)) : uses.end();
        const bool feedsParameter = later != uses.end() && later->second;
        for (int input = 0; input < node.input_size(); ++input) {
            bool& onlyAsParameter = uses.try_emplace(node.input(input), true).first->second;
            onlyAsParameter = onlyAsParameter && (feedsParameter || takesParameter(op, input, fileHasWeights));
        }
    }
    return uses;
}

bool isNamedAsParameter(std::string_view name)
{
    return name.ends_with(".weight") || name.ends_with(".bias") || name.starts_with("onnx::");
}

} // namespace

Inputs::Inputs(const onnx::GraphProto& graph, const NetworkOptions& options, const std::string& fileName,
               NetworkBuilder& builder)
    : m_options(options), m_fileName(fileName), m_builder(builder), m_dims(options.dims.begin(), options.dims.end())
{
    classify(graph);
    applyShapes();
    applyBatch();
    bindLeadingSizes();
    requireAllBound();
    warnOfUnusedDims();
    createValues();
}

void Inputs::classify(const onnx::GraphProto& graph)
{
    std::unordered_set<std::string_view> stored;
    for (const onnx::TensorProto& tensor : graph.initializer()) {
        stored.insert(tensor.name());
    }
    for (const onnx::SparseTensorProto& tensor : graph.sparse_initializer()) {
        stored.insert(tensor.values().name());
    }
    for (const onnx::ValueInfoProto& info : graph.input()) {
        if (stored.contains(info.name())) {
            continue;
        }
        if (!info.type().has_tensor_type() && !m_options.shapes.contains(info.name())) {
            throw InputError(m_fileName, "input " + inQuotes(info.name()), "is no tensor; only tensors can be inputs");
        }
        Declared& input = m_declared.emplace_back(Declared{&info});
        for (const Dimension& dim : dimsOf(info)) {
            input.shape.push_back(isFixed(dim) ? dim.dim_value() : -1);
            m_hasOpenSizes = m_hasOpenSizes || !isFixed(dim);
        }
    }
    // The first input is data whatever it feeds, so that a network never turns into a constant.
    const auto uses = m_declared.size() > 1 ? parameterUses(graph) : std::unordered_map<std::string_view, bool>();
    for (std::size_t index = 1; index < m_declared.size(); ++index) {
        Declared& input = m_declared[index];
        const std::string& name = input.info->name();
        const auto use = uses.find(name);
        const bool holdsIndices = dataType(input.info->type().tensor_type().elem_type()) == DataType::Int64;
        const bool isParameter = (use != uses.end() && use->second) || isNamedAsParameter(name);
        if (isParameter && !holdsIndices && std::ranges::count(input.shape, -1) == 0) {
            input.kind = Kind::Weight;
        } else if (name.starts_with("past") && input.shape.size() >= 4) {
            input.kind = Kind::Cache;
        }
    }
}

void Inputs::applyShapes()
{
    for (const auto& [name, shape] : m_options.shapes) {
        const auto input = std::ranges::find(m_declared, name, [](const Declared& each) { return each.info->name(); });
        if (input == m_declared.end()) {
            std::vector<std::string> names;
            for (const Declared& each : m_declared) {
                if (each.kind != Kind::Weight) {
                    names.push_back(inQuotes(each.info->name()));
                }
            }
            throw InputError(m_fileName, "",
                             fmt::format("has no input {} to give a shape; it has {}", inQuotes(name),
                                         names.empty() ? "none" : listed(names, "and")));
        }
        if (input->info->type().tensor_type().has_shape() && shape.size() != input->shape.size()) {
            throw InputError(m_fileName, "input " + inQuotes(name),
                             fmt::format("has {} axes, {}, so its shape can't be {}", input->shape.size(),
                                         shapeText(input->shape), shapeText(shape)));
        }
        for (int axis = 0; axis < dimsOf(*input->info).size(); ++axis) {
            const Dimension& dim = dimsOf(*input->info)[axis];
            m_changesFixedSizes = m_changesFixedSizes || (isFixed(dim) && dim.dim_value() != shape[axis]);
            if (!symbolOf(dim).empty()) {
                m_dims[std::string(symbolOf(dim))] = shape[axis];
            }
        }
        input->shape = shape;
    }
}

const Inputs::Declared* Inputs::firstBatchedInput() const
{
    const auto found = std::ranges::find_if(
        m_declared, [](const Declared& input) { return input.kind == Kind::Data && input.shape.size() > 1; });
    return found == m_declared.end() ? nullptr : &*found;
}

void Inputs::applyBatch()
{
    const Declared* first = firstBatchedInput();
    if (!first || dimsOf(*first->info).empty()) {
        m_batch = first ? first->shape[0] : 1;
        m_copies = m_options.batch && m_batch == 1 ? *m_options.batch : 1;
        return;
    }
    // The batch leads, unless its name shows that it doesn't.
    const auto& dims = dimsOf(*first->info);
    const auto named = std::ranges::find_if(dims, [](const Dimension& dim) { return isBatchSymbol(symbolOf(dim)); });
    const int batchAxis = named == dims.end() ? 0 : static_cast<int>(named - dims.begin());
    const Dimension& batchDim = dims[batchAxis];
    m_fileBatch = isFixed(batchDim) ? std::optional(batchDim.dim_value()) : std::nullopt;
    m_batch = first->shape[batchAxis] >= 0 ? first->shape[batchAxis] : sizeOf(batchDim).value_or(1);
    if (!m_options.batch) {
        return;
    }
    if (m_fileBatch == m_batch && m_batch > 0 && *m_options.batch % m_batch == 0) {
        m_copies = *m_options.batch / m_batch;
        return;
    }
    const std::string_view symbol = symbolOf(batchDim);
    for (Declared& input : m_declared) {
        for (int axis = 0; axis < dimsOf(*input.info).size() && input.kind != Kind::Weight; ++axis) {
            const Dimension& dim = dimsOf(*input.info)[axis];
            const bool leadsLikeBatch =
                axis == 0 && batchAxis == 0 && (isFixed(dim) ? m_fileBatch == dim.dim_value() : input.shape.size() > 1);
            if (leadsLikeBatch || (!symbol.empty() && symbolOf(dim) == symbol)) {
                input.shape[axis] = *m_options.batch;
                m_dims[std::string(symbolOf(dim))] = *m_options.batch;
            }
        }
    }
    m_changesFixedSizes = m_changesFixedSizes || m_fileBatch;
    m_batch = *m_options.batch;
}

std::optional<std::int64_t> Inputs::sizeOf(const Dimension& dim) const
{
    const std::string_view symbol = symbolOf(dim);
    if (symbol.empty()) {
        return isFixed(dim) ? std::optional(dim.dim_value()) : std::nullopt;
    }
    if (const auto bound = m_dims.find(symbol); bound != m_dims.end()) {
        return bound->second;
    }
    // Exporters of decoders write sums, such as "past_sequence_length + 1".
    std::int64_t sum = 0;
    for (const std::string_view term : splitAt(symbol, '+')) {
        const auto bound = m_dims.find(term);
        const std::optional<std::int64_t> size = bound == m_dims.end() ? numeral(term) : bound->second;
        if (!size || term.empty()) {
            return std::nullopt;
        }
        sum = checkedSum(sum, *size);
    }
    return sum;
}

void Inputs::bindLeadingSizes()
{
    for (Declared& input : m_declared) {
        if (input.shape.empty() || input.shape[0] != -1 || sizeOf(dimsOf(*input.info)[0])) {
            continue;
        }
        const std::string symbol(symbolOf(dimsOf(*input.info)[0]));
        input.shape[0] = 1;
        if (symbol.empty()) {
            m_builder.warn(fmt::format("the leading size of input {} is open, and taken as a batch of 1",
                                       inQuotes(input.info->name())));
        } else {
            m_dims[symbol] = 1;
            m_builder.warn(fmt::format("the size {} is open, and taken as a batch of 1", inQuotes(symbol)));
        }
    }
}

void Inputs::requireAllBound()
{
    std::vector<std::string> openDims;
    std::unordered_set<std::string_view> seen;
    std::vector<UnboundSizesError::OpenInput> openInputs;
    for (Declared& input : m_declared) {
        const std::string& name = input.info->name();
        bool needsShape = !input.info->type().tensor_type().has_shape() && !m_options.shapes.contains(name);
        for (int axis = 0; axis < dimsOf(*input.info).size(); ++axis) {
            const Dimension& dim = dimsOf(*input.info)[axis];
            std::int64_t& size = input.shape[axis];
            size = size == -1 ? sizeOf(dim).value_or(-1) : size;
            if (size != -1) {
                continue;
            }
            needsShape = needsShape || symbolOf(dim).empty();
            for (const std::string_view term : splitAt(symbolOf(dim), '+')) {
                if (!term.empty() && !numeral(term) && !m_dims.contains(term) && seen.insert(term).second) {
                    openDims.emplace_back(term);
                }
            }
        }
        if (needsShape) {
            openInputs.push_back({name, input.shape});
        }
    }
    if (!openDims.empty() || !openInputs.empty()) {
        throw UnboundSizesError(m_fileName, std::move(openDims), std::move(openInputs));
    }
}

void Inputs::warnOfUnusedDims()
{
    std::unordered_set<std::string_view> symbols;
    for (const Declared& input : m_declared) {
        for (const Dimension& dim : dimsOf(*input.info)) {
            const std::vector<std::string_view> terms = splitAt(symbolOf(dim), '+');
            symbols.insert(terms.begin(), terms.end());
            symbols.insert(symbolOf(dim));
        }
    }
    for (const auto& [name, size] : m_options.dims) {
        if (!symbols.contains(name)) {
            m_builder.warn(fmt::format("no input has a size named {}, so its value is ignored", inQuotes(name)));
        }
    }
}

void Inputs::createValues()
{
    for (const Declared& input : m_declared) {
        const std::string& name = input.info->name();
        Value value{.type = dataType(input.info->type().tensor_type().elem_type())};
        const int bits =
            bitsOf(value.type, input.kind == Kind::Weight ? m_builder.weightBits() : m_builder.floatBits());
        try {
            if (input.kind == Kind::Weight) {
                value.tensor = m_builder.weight(input.shape, bits);
                value.storedName = name;
            } else if (input.kind == Kind::Cache) {
                value.tensor = NetworkBuilder::state(input.shape, bits);
            } else {
                value.tensor = m_builder.input(tidyName(name), input.shape, bits);
            }
        } catch (const ShapeError& error) {
            throw InputError(m_fileName, "input " + inQuotes(name), error.what());
        }
        m_values.emplace_back(name, std::move(value));
    }
    if (const auto weights = std::ranges::count(m_declared, Kind::Weight, &Declared::kind); weights > 0) {
        m_builder.warn(fmt::format("{} of the graph's inputs are used as weights, and counted as such", weights));
    }
    if (std::ranges::count(m_declared, Kind::Cache, &Declared::kind) > 0) {
        m_builder.warn("the inputs named 'past...' are taken as a key-value cache that stays on the accelerators");
    }
}

std::optional<Shape> Inputs::statedShape(const onnx::ValueInfoProto& info) const
{
    Shape shape;
    bool followsInputs = false;
    for (const Dimension& dim : dimsOf(info)) {
        const std::optional<std::int64_t> size = sizeOf(dim);
        if (!size) {
            return std::nullopt;
        }
        shape.push_back(*size);
        followsInputs = followsInputs || !isFixed(dim);
    }
    const bool isStale = m_changesFixedSizes || (m_hasOpenSizes && !followsInputs);
    return info.type().tensor_type().has_shape() && !isStale ? std::optional(shape) : std::nullopt;
}

} // namespace shardscape::onnx_io
