#pragma once

#include "core/io/networks/network_file.h"

namespace shardscape {

/// Reads a SCALE-Sim topology, of convolutions or of matrix products, as a chain of layers. `options.dims` gives the
/// values of sizes that are written as names. Throws `InputError`.
[[nodiscard]] Network parseScaleSim(std::string_view bytes, const std::string& fileName,
                                    const NetworkOptions& options = {});

} // namespace shardscape
