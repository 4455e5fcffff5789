#pragma once

#include "core/io/json/json.h"
#include "core/io/networks/network_file.h"

namespace shardscape {

/// Reads our own format, "shardscape-network", which docs/networks.md describes. Throws `InputError`.
[[nodiscard]] Network readTypedNetwork(const JsonValue& file, const std::string& fileName,
                                       const NetworkOptions& options);

} // namespace shardscape
