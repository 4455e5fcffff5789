#pragma once

#include "core/io/networks/network_file.h"
#include "core/mapper/search.h"

#include <span>

namespace shardscape {

// The values of command-line options. Each throws an `InputError` whose message is only the cause.

[[nodiscard]] std::int64_t parseCount(std::string_view text, std::int64_t least, std::int64_t most);
[[nodiscard]] std::uint64_t parseSeed(std::string_view text);

/// The position of a keyword among `keywords`.
[[nodiscard]] std::size_t parseKeyword(std::string_view text, std::span<const std::string_view> keywords);

/// "seq=128".
void addDim(std::string_view text, NetworkOptions& options);

/// "image=1x3x224x224".
void addShape(std::string_view text, NetworkOptions& options);

/// "conv1=a0,a1,a2,a3:H2,K2:weights", where the split and the shared operand may be left out.
void addPin(std::string_view text, SearchSettings& settings);

/// "bert.onnx:0.5", where the weight may be left out.
void addCompanion(const std::string& text, std::vector<Companion>& companions);

} // namespace shardscape
