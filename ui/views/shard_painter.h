#pragma once

#include "core/present/charts/shard_chart.h"
#include "ui/look/theme.h"

#include <QPainter>

#include <set>

namespace shardscape::ui {

/// Paints the ways in which one plan's layers are shown. It knows nothing of widgets.
class ShardPainter {
public:
    /// The theme must outlive the painter. `marked` accelerators get an outline.
    ShardPainter(SchedulePtr schedule, const Theme& colours, const std::vector<NodeId>& marked = {});

    /// The colour of the design that the plan gives the accelerator.
    [[nodiscard]] QColor colourOf(NodeId accelerator) const { return m_colours->of(m_chart.colours[accelerator]); }

    /// A square for each accelerator of the chart, coloured where the layer runs.
    void paintDevices(QPainter& painter, const QRectF& area, LayerId layer) const;
    /// A chip for each split loop.
    void paintSplit(QPainter& painter, const QRectF& area, LayerId layer) const;
    /// A bar of compute and wait, to the scale of the longest layer, and their sum.
    void paintTimes(QPainter& painter, const QRectF& area, LayerId layer) const;
    /// The layer's work as a block that is cut into its tiles.
    void paintCut(QPainter& painter, const QRectF& area, LayerId id) const;

private:
    SchedulePtr m_schedule;
    const Theme* m_colours;
    chart::ShardChart m_chart;
    std::set<NodeId> m_marked;
};

} // namespace shardscape::ui
