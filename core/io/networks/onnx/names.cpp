#include "core/io/networks/onnx/names.h"

#include "core/base/text.h"
#include "core/io/networks/onnx/model_file.h"

namespace shardscape::onnx_io {
namespace {

constexpr std::size_t maxNameBytes = 96;

std::string_view lastBytes(std::string_view text, std::size_t count)
{
    return text.substr(text.size() - std::min(text.size(), count));
}

/// Whether a module of its own usually stands behind the operator, so that the module's path says it all.
bool isModuleOperator(const std::string& op, bool hasWeights)
{
    const auto mentions = [&](std::string_view word) { return op.find(word) != std::string::npos; };
    if (mentions("MatMul") || op == "Gather") {
        return hasWeights;
    }
    constexpr std::array words{"Conv", "Gemm", "Pool", "Norm", "LSTM", "GRU", "RNN", "LRN", "ReduceMean", "Attention"};
    return std::ranges::any_of(words, mentions);
}

/// "layer2.0.conv1" from "/layer2/layer2.0/conv1/Conv". The children of a container repeat its name.
std::string modulePathOfName(std::string_view name)
{
    std::vector<std::string_view> scopes = splitAt(lastBytes(name, 4 * maxNameBytes), '/');
    scopes.pop_back();
    std::string path;
    for (std::size_t index = 0; index < scopes.size(); ++index) {
        const std::string scope = std::string(scopes[index]) + ".";
        if (scope.size() > 1 && (index + 1 == scopes.size() || !scopes[index + 1].starts_with(scope))) {
            path += scope;
        }
    }
    return path.substr(0, path.size() - 1);
}

/// PyTorch's dynamo exporter lists the enclosing modules: "['', 'layer2', 'layer2.0.conv1', 'conv2d_5']".
std::string modulePathOfMetadata(const onnx::NodeProto& node)
{
    constexpr int metadataField = 9;
    for (const std::string_view entry : newerField(node, metadataField)) {
        const std::vector<std::string_view> parts = splitAt(lastBytes(entry, 4 * maxNameBytes), '\'');
        if (parts.size() >= 5) {
            return std::string(parts[parts.size() - 4]);
        }
    }
    return "";
}

/// The node's own name with dots for slashes. TensorFlow Lite joins the names of fused nodes with semicolons.
std::string ownName(const onnx::NodeProto& node)
{
    std::string_view name = node.name();
    if (name.empty() && node.output_size() > 0) {
        name = node.output(0);
    }
    name = name.substr(0, name.substr(0, 4 * maxNameBytes).find(';'));
    if (name.starts_with("node_")) {
        name.remove_prefix(5);
    }
    std::string own(lastBytes(name, 4 * maxNameBytes));
    std::ranges::replace(own, '/', '.');
    own.erase(0, own.find_first_not_of(". "));
    const bool isOnlyNumber = own.find_first_not_of("0123456789") == std::string::npos;
    return isOnlyNumber ? lowered(tidyName(node.op_type())) + (own.empty() ? "" : "_" + own) : own;
}

} // namespace

std::string tidyName(std::string_view name)
{
    if (name.size() > maxNameBytes) {
        name = lastBytes(name, maxNameBytes);
        const std::size_t dot = name.find('.');
        name.remove_prefix(dot < maxNameBytes / 2 ? dot + 1 : 0);
    }
    return name.empty() ? "unnamed" : printable(asUtf8(name));
}

std::string_view moduleOfParameter(std::string_view name)
{
    if (name.ends_with("_quantized")) {
        name.remove_suffix(10);
    }
    for (const std::string_view ending :
         {".weight", "_weight", "_weights", ".bias", "_bias", ".w_0", "_w_0", "_b_0", "_w", "_W", "/kernel"}) {
        if (name.ends_with(ending)) {
            return name.substr(0, name.size() - ending.size());
        }
    }
    return {};
}

std::string layerName(const onnx::NodeProto& node, const std::vector<std::string_view>& weightNames,
                      const std::string& owner)
{
    const std::string& op = node.op_type();
    const bool isModule = isModuleOperator(op, !weightNames.empty());
    const bool hasScopes = node.name().starts_with('/');
    const std::string path = hasScopes ? modulePathOfName(node.name()) : modulePathOfMetadata(node);
    if (!path.empty()) {
        return tidyName(isModule ? path : path + "." + lowered(tidyName(op)));
    }
    for (const std::string_view weight : weightNames) {
        if (const std::string_view module = moduleOfParameter(weight); isModule && !module.empty()) {
            return tidyName(module);
        }
    }
    const std::string own = hasScopes ? lowered(tidyName(op)) : ownName(node);
    return tidyName(owner.empty() ? own : owner + "." + own);
}

} // namespace shardscape::onnx_io
