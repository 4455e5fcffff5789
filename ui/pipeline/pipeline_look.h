#pragma once

#include "core/analysis/schedule.h"
#include "ui/look/theme.h"

#include <QString>

namespace shardscape::ui {

// How stages, passes and microbatches look, in every view.

[[nodiscard]] QColor stageColour(const Theme& colours, int stage);
/// An accelerator's idle time.
[[nodiscard]] QColor bubbleColour(const Theme& colours);
/// By pass in training, and by microbatch in a stream.
[[nodiscard]] QColor passColour(const Theme& colours, const Pipeline& pipeline, const Task& task);
/// "F3", "B3", "R3" or "U" in training, and "3" in a stream.
[[nodiscard]] QString passLabel(const Pipeline& pipeline, const Task& task);
/// The names and colours of a legend.
[[nodiscard]] std::vector<std::pair<QString, QColor>> passKeys(const Theme& colours, const Pipeline& pipeline);

/// The stage that an accelerator works for, if the plan has several.
[[nodiscard]] std::optional<int> stageOn(const Plan& plan, NodeId device);

} // namespace shardscape::ui
