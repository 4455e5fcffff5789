#pragma once

#include "core/io/networks/onnx/model_file.h"

namespace shardscape::onnx_io {

using NodeList = google::protobuf::RepeatedPtrField<onnx::NodeProto>;

/// "node 'conv1' (Conv)", for messages.
[[nodiscard]] std::string placeOf(const onnx::NodeProto& node);

/// The nodes with each after those that it reads, and otherwise in file order. Throws `InputError` for a cycle, and
/// for a tensor that two nodes write.
[[nodiscard]] std::vector<const onnx::NodeProto*> runningOrder(const NodeList& nodes, const std::string& fileName);

} // namespace shardscape::onnx_io
