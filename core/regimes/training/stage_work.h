#pragma once

#include "core/regimes/pipelined/training_work.h"

namespace shardscape {

/// What training asks of each stage: by lane, then by stage. A lane is the replicas that one microbatch passes through.
/// Lanes that are like the first are costed once. Requires a training pipeline in which `findPipelineFault` finds
/// nothing.
[[nodiscard]] std::vector<std::vector<TrainingWork>> workByLane(const Network& network, const Fabric& fabric,
                                                                const Plan& plan, const Cancellation& cancellation);

} // namespace shardscape
