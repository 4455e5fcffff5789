#pragma once

#include "core/simulate/task_graph.h"

namespace shardscape {

/// One thing that all replicas of a stage do. Microbatches are numbered through all batches, and an update has the
/// number of its batch's last.
struct TrainingStep {
    int stage;
    /// `Forward`, `Backward` or `Update`.
    Pass pass;
    int microbatch;
};

/// The steps of all simulated batches. Each comes after its stage's earlier ones, and after those that send it data.
[[nodiscard]] std::vector<TrainingStep> trainingSteps(const Training& training, int depth);

} // namespace shardscape
