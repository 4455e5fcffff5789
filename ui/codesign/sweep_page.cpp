#include "ui/codesign/sweep_page.h"

#include "core/present/likeness.h"
#include "ui/look/text.h"
#include "ui/look/theme.h"

namespace shardscape::ui {

SweepPage::SweepPage(Workspace& workspace)
    : Page("Sweep"), m_workspace(workspace), m_status(makeLabel({}, "muted", 11)),
      m_metric(new MenuButton(
          "swept metric", [this](QMenu& menu) { fillMetrics(menu); }, "quiet"))
{
    Sweeper& sweeper = workspace.sweeper;
    const auto toggle = [this, &sweeper] {
        attempt([&] { sweeper.isRunning() ? sweeper.stop() : sweeper.restart(); });
    };
    m_run = makeButton("run sweep", "Stop", toggle, "link");
    m_metric->setFont(uiFont(11));
    m_status->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    m_charts->addWidget(m_plot);
    m_charts->addWidget(m_heatMap);
    auto* controls = new QHBoxLayout;
    controls->setContentsMargins(3, 0, 6, 0);
    controls->addWidget(m_metric);
    controls->addWidget(m_status, 1);
    controls->addWidget(m_run);
    controls->addWidget(makeButton(
        "clear sweep", "Clear", [&sweeper] { sweeper.clear(); }, "link"));
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 0, 0, 0);
    column->setSpacing(0);
    column->addLayout(controls);
    column->addWidget(m_charts, 1);

    connect(m_heatMap, &HeatMap::chosen, this, &SweepPage::open);
    connect(m_plot, &Plot::stepped, this, [this, &sweeper](int direction) {
        if (sweeper.record()) {
            open(std::clamp<std::int64_t>(m_opened.value_or(-direction) + direction, 0,
                                          sweeper.record()->grid.pointCount() - 1));
        }
    });
    connect(&sweeper, &Sweeper::started, this, &Page::reveal);
    const auto forgetOpened = [this] {
        m_opened.reset();
        invalidate();
    };
    connect(&sweeper, &Sweeper::started, this, forgetOpened);
    connect(&workspace.document, &Document::sessionReplaced, this, forgetOpened);
    refreshOn(sweeper, &Sweeper::changed);
    refreshOn(workspace.document, &Document::changed);

    // Only the chart fades, as the buttons above it are how to bring it up to date.
    m_fade->setOpacity(0.35);
    m_fade->setEnabled(false);
    m_charts->setGraphicsEffect(m_fade);
}

void SweepPage::fillMetrics(QMenu& menu)
{
    const auto record = m_workspace.sweeper.record();
    if (!record) {
        return;
    }
    for (const Metric* metric : everyMetric()) {
        const auto hasIt = [metric](const SweepPoint& point) {
            return point.metrics && metric->value(*point.metrics) > 0;
        };
        if (metric == record->metric || std::ranges::any_of(record->points, hasIt)) {
            addChoice(menu, qt(metric->label), metric == record->metric,
                      [this, metric] { m_workspace.sweeper.showMetric(*metric); });
        }
    }
}

void SweepPage::refresh()
{
    const Sweeper& sweeper = m_workspace.sweeper;
    const std::shared_ptr<const SweepRecord> record = sweeper.record();
    const bool isStale = record && !isSweepOf(*record, m_workspace.document.study());
    setVeil(false, record ? QString()
                          : "Right-click a field of a node, a link, a design or a limit, and choose Sweep this. The "
                            "Search menu sweeps any option.");
    if (!record) {
        return;
    }
    const auto failed = std::ranges::count_if(record->points, [](const SweepPoint& point) { return !point.metrics; });
    m_metric->setCaption(qt(record->metric->label));
    m_run->setText(sweeper.isRunning() ? "Stop" : "Sweep again");

    m_fade->setEnabled(isStale);
    m_status->setText(QString(isStale ? "Of an earlier study. " : "") +
                      QString("%1 of %2 points%3: ")
                          .arg(record->points.size())
                          .arg(record->grid.pointCount())
                          .arg(failed > 0 ? QString(", %1 with no plan").arg(failed) : "") +
                      qt(record->subject));
    if (record->grid.axes.size() == 2) {
        m_heatMap->showRecord(record, m_opened);
        m_charts->setCurrentWidget(m_heatMap);
    } else {
        m_plot->setContent(chart::sweepCurve(record, m_opened, [this](std::int64_t point) { open(point); }));
        m_charts->setCurrentWidget(m_plot);
    }
    setFocusProxy(m_charts->currentWidget());
}

void SweepPage::open(std::int64_t point)
{
    attempt([&] { m_workspace.sweeper.open(point); });
    m_opened = point;
    // Queued, as the chart that is handling the click gets new content.
    QMetaObject::invokeMethod(
        this, [this] { invalidate(); }, Qt::QueuedConnection);
}

void SweepPage::attempt(const std::function<void()>& action)
{
    try {
        action();
    } catch (const InputError& error) {
        showMessage(this, "The sweep does not suit the system", error.what());
    }
}

} // namespace shardscape::ui
