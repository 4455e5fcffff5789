#pragma once

#include "core/hardware/system.h"

#include <vector>

namespace shardscape {

/// Groups the accelerators that are close together, reach each other and offer the same designs, in file order.
///
/// Tiers of links (by bandwidth, and then latency) are dropped, slowest first, until the accelerators fall apart into
/// groups. If that leaves most of them alone, links don't divide them.
[[nodiscard]] std::vector<std::vector<NodeId>> findClusters(const System& system);

} // namespace shardscape
