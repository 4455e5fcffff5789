#pragma once

#include "core/mapper/exact/core_search.h"

namespace shardscape {

/// Gives the best core plans the shards of the `wide` scenario, first on the core sets, where that can often be solved
/// exactly, and then on all sets. Then it tries another design on a part of a cluster.
[[nodiscard]] std::vector<SimulatedPlan> widenedPlans(const Workspace& workspace, const CoreOutcome& core,
                                                      const Scenario& wide);

} // namespace shardscape
