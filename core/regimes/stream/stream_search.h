#pragma once

#include "core/regimes/pipelined/stage_search.h"

namespace shardscape {

void searchStreams(const StageSearch& search, Breadth breadth);

/// The plan as a single stage, at the shortest interval that it keeps up with, and at any that a limit needs.
[[nodiscard]] std::vector<SimulatedPlan> streamAsOneStage(const StageSearch& search, const Solution& solution);

/// The largest batch that the plans for the network's own batch are stretched to.
[[nodiscard]] std::int64_t largestStreamBatch(const Study& study);

} // namespace shardscape
