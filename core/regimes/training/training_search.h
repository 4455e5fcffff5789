#pragma once

#include "core/regimes/pipelined/stage_search.h"

namespace shardscape {

/// Records each of those plans for one batch at a time as a single stage, with no replica.
void trainAsOneStage(const StageSearch& search, const std::vector<SolutionPtr>& plans);

void searchTraining(const StageSearch& search, Breadth breadth);

} // namespace shardscape
