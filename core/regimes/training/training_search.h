#pragma once

#include "core/regimes/pipelined/stage_search.h"

namespace shardscape {

/// A study's options for training. Whatever is left open, the search chooses.
struct TrainingSettings {
    /// The samples behind one update.
    std::int64_t globalBatch = 256;
    std::optional<std::int64_t> microbatch{};
    std::optional<PassOrder> order{};
    Optimizer optimizer = Optimizer::Adam;
    std::optional<int> maxStages{};
};

[[nodiscard]] TrainingSettings trainingSettingsOf(const Study& study);

/// Records each of those plans for one batch at a time as a single stage, with no replica.
void trainAsOneStage(const StageSearch& search, const std::vector<SolutionPtr>& plans);

/// Tries groups of up to that many shards.
void searchTraining(const StageSearch& search, int mostShards);

} // namespace shardscape
