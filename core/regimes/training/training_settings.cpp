#include "core/regimes/training/training_settings.h"

#include "core/study/option.h"

namespace shardscape {

TrainingSettings trainingSettingsOf(const Study& study)
{
    TrainingSettings settings{.microbatch = countOf(study, "microbatch"), .maxStages = countOf(study, "max_stages")};
    settings.globalBatch = countOf(study, "global_batch").value_or(settings.globalBatch);
    if (const auto order = choiceOf(study, "schedule", passOrderKeywords)) {
        settings.order = static_cast<PassOrder>(*order);
    }
    if (const auto optimizer = choiceOf(study, "optimizer", optimizerKeywords)) {
        settings.optimizer = static_cast<Optimizer>(*optimizer);
    }
    return settings;
}

} // namespace shardscape
