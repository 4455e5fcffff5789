#pragma once

#include "core/regimes/pipelined/pipeline_run.h"

namespace shardscape {

// These require a plan with a training pipeline in which `findPipelineFault` finds nothing.

/// The batches that are simulated. A task is one accelerator's whole pass through a stage, and names the stage's first
/// layer.
[[nodiscard]] TaskGraph buildTrainingGraph(const Network& network, const Fabric& fabric, const Plan& plan,
                                           const Cancellation& cancellation);

/// The totals are those of one training batch in the steady state.
[[nodiscard]] Evaluation evaluateTraining(const Network& network, const Fabric& fabric, const Plan& plan,
                                          const Cancellation& cancellation);

[[nodiscard]] PipelineSummary summariseTraining(const Network& network, const Plan& plan, const Evaluation& run);

} // namespace shardscape
