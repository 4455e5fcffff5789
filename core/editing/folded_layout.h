#pragma once

#include "core/hardware/system.h"

namespace shardscape {

/// A position for each node, which all its copies share, so that they are drawn as one box. Columns lead away from the
/// host, and each group keeps a rectangle to itself.
[[nodiscard]] IdVector<NodeId, Position> foldedPositions(const System& system);

} // namespace shardscape
