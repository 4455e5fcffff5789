#pragma once

#include "core/mapper/space/choice.h"

namespace shardscape {

/// Whether the set's accelerators differ in their designs or their DRAM's speed.
[[nodiscard]] bool isUnlike(const DeviceSet& set, const System& system, const Configuration& configuration);

/// Cuts of the first split loop that make unlike accelerators finish together. Empty if even parts do as well.
[[nodiscard]] std::vector<std::int64_t> cutsBySpeed(const Layer& layer, const ShardSpec& spec, const System& system,
                                                    const Configuration& configuration);

} // namespace shardscape
