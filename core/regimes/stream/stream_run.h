#pragma once

#include "core/regimes/pipelined/pipeline_run.h"

namespace shardscape {

// These require a plan with a stream's pipeline in which `findPipelineFault` finds nothing.

/// Microbatches that arrive at the pipeline's interval, each with all its layers' tasks. A replica runs one
/// microbatch at a time, while the transfers between stages overlap with it.
[[nodiscard]] TaskGraph buildStreamGraph(const Network& network, const Fabric& fabric, const Plan& plan,
                                         const Cancellation& cancellation);

/// The totals are those of one microbatch in the steady state, with the worst latency that any had.
[[nodiscard]] Evaluation evaluateStream(const Network& network, const Fabric& fabric, const Plan& plan,
                                        const Cancellation& cancellation);

/// The mean time between two results, in the measured rounds.
[[nodiscard]] Seconds outputInterval(const Pipeline& pipeline, const Evaluation& stream);

/// The graph and the timeline of the microbatch that took longest, with time counted from its arrival.
[[nodiscard]] Evaluation slowestMicrobatch(const Pipeline& pipeline, const Evaluation& stream);

[[nodiscard]] PipelineSummary summariseStream(const Network& network, const Plan& plan, const Evaluation& stream);

} // namespace shardscape
