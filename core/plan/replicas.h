#pragma once

#include "core/plan/plan.h"

namespace shardscape {

// These require a plan with a pipeline.

/// The plain plan by which one microbatch runs forward: each stage on the replica whose turn it is.
[[nodiscard]] Plan routeOf(const Plan& plan, int microbatch);

/// The replicas of the stage that has most.
[[nodiscard]] int widthOf(const Pipeline& pipeline);
/// After how many microbatches all stages start over with their first replicas. Cut short if that is very many.
[[nodiscard]] int roundOf(const Pipeline& pipeline);

} // namespace shardscape
