#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace onnx {
class NodeProto;
} // namespace onnx

namespace shardscape::onnx_io {

/// A name from a file as valid, printable UTF-8 of a bounded length. A long one keeps its end, which tells the most.
[[nodiscard]] std::string tidyName(std::string_view name);

/// The module that a parameter belongs to: "fc" for "fc.weight". Empty if the name isn't a parameter's.
[[nodiscard]] std::string_view moduleOfParameter(std::string_view name);

/// The name that the network's author would know a node by. It comes from the module path that PyTorch records, or
/// else from the node's weights, its own name, or its output. `owner` names the call or loop that the node runs in.
[[nodiscard]] std::string layerName(const onnx::NodeProto& node, const std::vector<std::string_view>& weightNames,
                                    const std::string& owner);

} // namespace shardscape::onnx_io
