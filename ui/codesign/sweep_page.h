#pragma once

#include "ui/codesign/heat_map.h"
#include "ui/document/workspace.h"
#include "ui/look/card.h"
#include "ui/look/controls.h"
#include "ui/views/plot.h"
#include <QGraphicsOpacityEffect>

namespace shardscape::ui {

/// The session's sweep, as a curve or a heat map that fills in while it runs. A click on a point opens its design.
class SweepPage : public Page {
    Q_OBJECT

public:
    explicit SweepPage(Workspace& workspace);

protected:
    void refresh() override;

private:
    void fillMetrics(QMenu& menu);
    void open(std::int64_t point);
    /// Shows what is wrong, if the action throws.
    void attempt(const std::function<void()>& action);

    Workspace& m_workspace;
    /// The point that was opened last.
    std::optional<std::int64_t> m_opened;
    QGraphicsOpacityEffect* m_fade = new QGraphicsOpacityEffect(this);
    QStackedWidget* m_charts = new QStackedWidget;
    Plot* m_plot = new Plot;
    HeatMap* m_heatMap = new HeatMap;
    QLabel* m_status;
    MenuButton* m_metric;
    QPushButton* m_run;
};

} // namespace shardscape::ui
