#pragma once

#include "core/present/goal_words.h"
#include "ui/document/workspace.h"
#include "ui/look/card.h"

namespace shardscape::ui {

/// A page about the selected plan. It dims while that is out of date, and says why when there is none.
class SchedulePage : public Page {
    Q_OBJECT

public:
    /// What the page shows. It may be null.
    [[nodiscard]] const SchedulePtr& schedule() const { return m_schedule; }

protected:
    SchedulePage(const QString& title, Workspace& workspace);

    /// Called only with a schedule. `replaced` says whether that is another than last time.
    virtual void showSchedule(bool replaced) = 0;
    /// Why the page has nothing to show even with a schedule, if so.
    [[nodiscard]] virtual QString emptyNotice() const { return {}; }

    [[nodiscard]] Workspace& workspace() const { return m_workspace; }
    [[nodiscard]] std::optional<LayerId> selectedLayer() const;
    void selectLayer(LayerId layer);

private:
    void refresh() final;

    Workspace& m_workspace;
    SchedulePtr m_schedule;
};

/// The same for a page about all that the search has found.
class OutcomePage : public Page {
    Q_OBJECT

protected:
    OutcomePage(const QString& title, Workspace& workspace);

    /// Called only with an outcome that has a plan.
    virtual void showOutcome(const OutcomePtr& outcome) = 0;
    /// Why the page has nothing to show even then, if so.
    [[nodiscard]] virtual QString emptyNotice(const Outcome& /*outcome*/) const { return {}; }
    [[nodiscard]] Workspace& workspace() const { return m_workspace; }
    /// Does nothing if a newer outcome has come since the plan was shown.
    void pick(const OutcomePtr& shownOutcome, const SolutionPtr& plan);

private:
    void refresh() final;
    [[nodiscard]] std::pair<OutcomePtr, SolutionPtr> shownState() const;

    Workspace& m_workspace;
    /// So that a run of edits, which leaves the same outcome dimmed, costs nothing.
    std::pair<OutcomePtr, SolutionPtr> m_shown;
};

/// "4 winograd + 4 systolic".
[[nodiscard]] QString describeConfiguration(const System& system, const Plan& plan);
[[nodiscard]] QString describeConfiguration(const Work& study, const Solution& solution);
/// The colour for a figure beside its reference: better, worse or the same.
[[nodiscard]] QColor colourOfChange(const Objective& objective, double value, double reference);

} // namespace shardscape::ui
