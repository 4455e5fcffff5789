#include "core/regimes/pipelined/training_steps.h"

#include "core/regimes/pipelined/pipeline_rules.h"

#include <algorithm>

namespace shardscape {

std::vector<TrainingStep> trainingSteps(const Training& training, int depth)
{
    const int count = training.simulated * simulatedBatches(training);
    // By stage: how many passes of each direction it has done.
    std::vector<int> forward(depth);
    std::vector<int> backward(depth);
    std::vector<TrainingStep> steps;
    while (backward.front() < count) {
        for (int stage = 0; stage < depth; ++stage) {
            const int ahead = training.order == PassOrder::GPipe ? count : depth - stage;
            if (forward[stage] < std::min(backward[stage] + ahead, count)) {
                if (stage == 0 || forward[stage] < forward[stage - 1]) {
                    steps.push_back({stage, Pass::Forward, forward[stage]++});
                }
            } else if (backward[stage] < (stage + 1 == depth ? count : backward[stage + 1])) {
                steps.push_back({stage, Pass::Backward, backward[stage]++});
                if (backward[stage] % training.simulated == 0) {
                    steps.push_back({stage, Pass::Update, backward[stage] - 1});
                }
            }
        }
    }
    return steps;
}

} // namespace shardscape
