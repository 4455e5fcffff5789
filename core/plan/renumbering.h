#pragma once

#include "core/plan/plan.h"

namespace shardscape {

/// The plan for a system of `nodeCount` nodes, given the id there of each node, design and part. Requires valid ids for
/// the accelerators in use and their fittings.
[[nodiscard]] Plan renumbered(Plan plan, std::size_t nodeCount, const IdVector<NodeId, NodeId>& nodes,
                              const IdVector<DesignId, DesignId>& designs, const IdVector<PartId, PartId>& parts);

} // namespace shardscape
