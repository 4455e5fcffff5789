#pragma once

#include "ui/document/workspace.h"

namespace shardscape::ui {

/// "Minimise latency".
[[nodiscard]] QString captionOf(const Objective& objective);

/// Gives a study that goal. It may ask for a regime, but does not end one that the user has chosen.
[[nodiscard]] StudyChange changeToGoal(const Goal& goal);

/// Why the study can't have that goal. Empty if it can.
[[nodiscard]] QString faultOfGoal(const Study& study, const Goal& goal);

/// Asks what to optimise, and within which limits. Returns at once.
void editGoal(QWidget* parent, Workspace& workspace);

} // namespace shardscape::ui
