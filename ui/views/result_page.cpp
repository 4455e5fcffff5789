#include "ui/views/result_page.h"

#include "ui/look/text.h"
#include "ui/look/theme.h"

#include <algorithm>

namespace shardscape::ui {

SchedulePage::SchedulePage(const QString& title, Workspace& workspace) : Page(title), m_workspace(workspace)
{
    connect(&workspace.explorer, &Explorer::scheduleChanged, this, [this] {
        // A run of edits leaves the same plan dimmed.
        const Explorer& explorer = m_workspace.explorer;
        if (!m_schedule || m_schedule != explorer.schedule() || isDimmed() != explorer.scheduleIsStale()) {
            invalidate();
        }
    });
    refreshOn(workspace.selection, &Selection::changed);
}

std::optional<LayerId> SchedulePage::selectedLayer() const
{
    return m_schedule ? m_workspace.selection.layerIn(*m_schedule->network) : std::nullopt;
}

void SchedulePage::selectLayer(LayerId layer)
{
    if (m_schedule && !m_schedule->network->layers[layer].isBoundary()) {
        m_workspace.selection.selectLayer(m_schedule->network->layers[layer]);
    }
}

void SchedulePage::refresh()
{
    const Explorer& explorer = m_workspace.explorer;
    const bool replaced = m_schedule != explorer.schedule();
    m_schedule = explorer.schedule();
    if (m_schedule) {
        showSchedule(replaced);
    }
    setVeil(explorer.scheduleIsStale(), m_schedule ? emptyNotice() : explorer.obstacle());
}

OutcomePage::OutcomePage(const QString& title, Workspace& workspace) : Page(title), m_workspace(workspace)
{
    connect(&workspace.explorer, &Explorer::changed, this, [this] {
        const Explorer& explorer = m_workspace.explorer;
        if (!isDimmed() || !explorer.outcomeIsStale() || !notice().isEmpty() || m_shown != shownState()) {
            invalidate();
        }
    });
}

void OutcomePage::pick(const OutcomePtr& shownOutcome, const SolutionPtr& plan)
{
    if (shownOutcome == m_workspace.explorer.outcome()) {
        m_workspace.explorer.pick(plan);
    }
}

std::pair<OutcomePtr, SolutionPtr> OutcomePage::shownState() const
{
    return {m_workspace.explorer.outcome(), m_workspace.explorer.selectedPlan()};
}

void OutcomePage::refresh()
{
    m_shown = shownState();
    const Explorer& explorer = m_workspace.explorer;
    const OutcomePtr outcome = explorer.outcome();
    const bool hasPlan = outcome && (outcome->result.best || !outcome->result.front.empty());
    if (hasPlan) {
        showOutcome(outcome);
    }
    setVeil(explorer.outcomeIsStale(), hasPlan ? emptyNotice(*outcome) : explorer.obstacle());
}

QString describeConfiguration(const System& system, const Plan& plan)
{
    std::map<Fitting, int> counts;
    for (const NodeId node : plan.configuration.ids()) {
        if (plan.configuration[node].valid()) {
            ++counts[plan.configuration.fitting(node)];
        }
    }
    QStringList parts;
    for (const auto& [fitting, count] : counts) {
        parts << QString::number(count) + " " + qt(toText(system, fitting));
    }
    return parts.join(" + ");
}

QString describeConfiguration(const Work& study, const Solution& solution)
{
    return describeConfiguration(*solution.systemOr(study.system), solution.plan);
}

QColor colourOfChange(const Objective& objective, double value, double reference)
{
    if (relativeChange(value, reference) == "same") {
        return theme().muted;
    }
    return (value < reference) != objective.maximises ? theme().better : theme().alarm;
}

} // namespace shardscape::ui
