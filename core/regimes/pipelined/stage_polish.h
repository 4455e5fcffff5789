#pragma once

#include "core/regimes/pipelined/stage_search.h"

namespace shardscape {

/// Forecasts leave out contention, so where links bind, the planner may miss the best cuts and places. From the fastest
/// of `tried`, this takes small steps for as long as the simulator finds that they gain, within a fixed amount of work.
void polishStagings(const StageSearch& search, std::vector<TriedStaging> tried, const StagingRun& run);

} // namespace shardscape
