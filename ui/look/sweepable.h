#pragma once

#include "core/drivers/sweep/sweep_grid.h"

#include <QLineEdit>

#include <functional>

namespace shardscape::ui {

/// The window that runs sweeps. Fields find it among their ancestors.
class SweepHost {
public:
    virtual ~SweepHost() = default;

    /// The axis has no values yet. `present` is the field's text.
    virtual void askForSweep(const SweepAxis& axis, const QString& present) = 0;
};

/// Gives a field "Sweep this…", in its menu and as a button while it has the keyboard. A dialog around the field is
/// confirmed first. `of` names the items that the field stands for, and is asked after that. Returns the field.
QLineEdit* offerSweep(QLineEdit* field, SweepTarget target, std::string_view key,
                      const std::function<std::vector<std::string>()>& of = {});

} // namespace shardscape::ui
