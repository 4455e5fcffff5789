#include "ui/views/plan_page.h"

#include "core/regimes/pipelined/pipeline_words.h"
#include "ui/look/text.h"
#include "ui/look/theme.h"

#include <QVBoxLayout>

namespace shardscape::ui {

PlanPage::PlanPage(Workspace& workspace)
    : SchedulePage("Plan", workspace), m_configuration(makeHeading({})), m_network(makeLabel({}, "muted", 11)),
      m_table(makeTable("totals", {"", "", ""}, 1))
{
    m_table->setSelectionMode(QAbstractItemView::NoSelection);
    m_table->setFocusPolicy(Qt::NoFocus);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(4, 4, 4, 0);
    column->setSpacing(3);
    for (QLabel* label : {m_configuration, m_network}) {
        label->setWordWrap(true);
        label->setContentsMargins(5, 0, 0, 0);
        label->setMinimumWidth(200);
        column->addWidget(label);
    }
    column->addWidget(m_table, 1);
    refreshOn(workspace.snapshots, &Snapshots::changed);
    refreshOn(workspace.explorer, &Explorer::changed);
}

void PlanPage::showSchedule(bool /*replaced*/)
{
    const Network& network = *schedule()->network;
    m_configuration->setText(describeConfiguration(schedule()->system(), schedule()->plan()));
    m_network->setText(
        QString("%1, %2 of weights")
            .arg(qt(withPrefix(static_cast<double>(network.macs()), "MAC")), shown(network.weightBytes)));
    if (const auto& serving = network.decoding) {
        m_network->setText(QString("%1 tokens in, %2 out, %3 of weights")
                               .arg(serving->promptTokens)
                               .arg(serving->outputTokens)
                               .arg(shown(network.weightBytes)));
    }
    if (const auto& pipeline = schedule()->plan().pipeline) {
        m_network->setText(m_network->text() + "\n" + qt(describePipeline(network, *pipeline)));
    }

    const std::optional<Reference> reference = workspace().snapshots.reference();
    m_table->clear();
    m_table->headerItem()->setText(2, reference ? "vs " + fontMetrics().elidedText(reference->name, Qt::ElideRight, 76)
                                                : "");
    for (const Metric* each : metricsFor(network)) {
        const Metric& metric = *each;
        const double value = metric.value(schedule()->metrics());
        const double other = reference ? metric.value(reference->metrics) : 0;
        if (value > 0) {
            addTableRow(m_table, {qt(metric.label), qt(metric.text(value)), relativeChange(value, other)})
                ->setForeground(2, colourOfChange(metric, value, other));
        }
    }
    addTableRow(m_table, {"Step model", shown(schedule()->solution->stepLatency), ""})
        ->setToolTip(0,
                     "The latency of this plan if only one thing happened at a time. The exact search minimises it.");
}

} // namespace shardscape::ui
