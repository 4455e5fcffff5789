#include "ui/codesign/designs_page.h"

#include "core/editing/layout.h"
#include "core/present/codesign_words.h"
#include "ui/look/text.h"
#include "ui/views/front_pages.h"

#include <QHeaderView>

namespace shardscape::ui {
namespace {

QStringList cellsOfRow(const std::vector<std::string>& row)
{
    QStringList cells;
    std::ranges::transform(row, std::back_inserter(cells), qt);
    return cells;
}

} // namespace

DesignsPage::DesignsPage(Workspace& workspace)
    : OutcomePage("Designs", workspace), m_counts(makeLabel({}, "muted", 11)),
      m_adopt(makeButton(
          "use design", "Use this design", [this] { adopt(); }, "link")),
      m_mix(makeTable("networks", cellsOfRow(mixTable({}, Objective()).rows.front()), 2))
{
    m_counts->setWordWrap(true);
    m_adopt->setToolTip("Make the selected plan's hardware the system, with no field left open");
    m_mix->header()->setSectionResizeMode(0, QHeaderView::ResizeToContents);
    m_mix->header()->setSectionResizeMode(1, QHeaderView::Stretch);
    auto* top = new QHBoxLayout;
    top->setContentsMargins(9, 0, 6, 0);
    top->addWidget(m_counts, 1);
    top->addWidget(m_adopt);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 0, 0, 0);
    column->setSpacing(2);
    column->addLayout(top);
    column->addWidget(m_view, 1);
    column->addWidget(m_mix);
    setFocusProxy(m_view);
    connect(m_view, &ParallelView::chosen, this, [this](const SolutionPtr& plan) { pick(m_outcome, plan); });
}

QString DesignsPage::emptyNotice(const Outcome& outcome) const
{
    return outcome.result.counts ? QString()
                                 : "To have the search design the chips, type a list or a range into a design's field, "
                                   "such as 8 to 128 x2.";
}

void DesignsPage::showOutcome(const OutcomePtr& outcome)
{
    m_outcome = outcome;
    const SolutionPtr selected = workspace().explorer.selectedPlan();
    std::vector<SolutionPtr> plans = outcome->result.front;
    if (std::ranges::count(plans, selected) == 0) {
        plans.push_back(selected);
    }
    m_view->showLines(chart::designLines(*outcome->study.system, plans, meritOf(outcome->study)), selected);
    const std::optional<CoDesignCounts>& counts = outcome->result.counts;
    const bool isSearching = workspace().explorer.state() == Explorer::State::Searching;
    m_counts->setText(!counts       ? QString()
                      : isSearching ? qt(withThousands(counts->candidates()) + " candidate systems so far, of which " +
                                         withThousands(counts->mapped) + " have been mapped.")
                                    : qt(countsText(*counts)));
    m_adopt->setEnabled(selected && selected->hardware && !workspace().explorer.outcomeIsStale());
    showMix(*outcome, selected);
}

void DesignsPage::showMix(const Outcome& outcome, const SolutionPtr& selected)
{
    const Work& study = outcome.study;
    const auto members =
        selected ? membersOf(*study.network, study.mix, *selected, outcome.result.dedicated) : std::vector<MixMember>();
    const TextTable table = mixTable(members, study.goal.objective);
    m_mix->clear();
    m_mix->setHeaderLabels(cellsOfRow(table.rows.front()));
    for (const std::vector<std::string>& row : std::span(table.rows).subspan(1)) {
        addTableRow(m_mix, cellsOfRow(row))->setToolTip(1, plainTip(qt(row[1])));
    }
    const int rows = std::min(m_mix->topLevelItemCount(), 4);
    m_mix->setFixedHeight(m_mix->header()->sizeHint().height() + rows * std::max(m_mix->sizeHintForRow(0), 0) + 4);
    m_mix->setVisible(rows > 0);
}

void DesignsPage::adopt()
{
    if (const SolutionPtr plan = workspace().explorer.selectedPlan(); plan && plan->hardware) {
        workspace().document.editSystem("use this design",
                                        [&](System& system) { system = placedLike(*plan->hardware->system, system); });
    }
}

} // namespace shardscape::ui
