#pragma once

#include "core/regimes/pipelined/stage_search.h"

namespace shardscape {

// The planner gives each stage one kind of accelerator, and no more of them than help. The mapper's plans for one
// batch at a time, run as a single stage, add mixed hardware, exact numbers of accelerators, and the least latency.

/// Searches as for one batch at a time, in half of the time that is left, so that the plans can still be simulated.
[[nodiscard]] SearchResult searchOneStage(const StageSearch& search, Goal goal, Method method,
                                          const SearchControl& control);

/// The recommended plan, or else the fastest. A goal for which speed is not all gets some of the front's too.
[[nodiscard]] std::vector<SolutionPtr> plansForOneStage(const Study& study, const SearchResult& found);

/// The plan with a pipeline of one stage, which is not yet paced.
[[nodiscard]] Plan asOneStage(const Network& network, Plan plan);

} // namespace shardscape
