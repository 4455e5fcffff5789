#pragma once

#include "core/present/graph_layout.h"
#include "ui/look/viewport.h"
#include "ui/views/result_page.h"
#include "ui/views/shard_painter.h"

namespace shardscape::ui {

/// A network from top to bottom, with each layer coloured by where it runs.
class GraphView : public Viewport {
    Q_OBJECT

public:
    void showPlan(const SchedulePtr& schedule, const Selection& selection);
    [[nodiscard]] QRectF areaOf(LayerId layer) const;

Q_SIGNALS:
    void layerClicked(shardscape::LayerId layer);

protected:
    [[nodiscard]] QRectF homeArea() const override;
    [[nodiscard]] QRectF selectedArea() const override;
    [[nodiscard]] QString tipAt(QPointF plane) const override;

    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    [[nodiscard]] std::optional<LayerId> layerAt(QPointF plane) const;
    void paintEdge(QPainter& painter, LayerId producer, LayerId consumer) const;
    void paintLayer(QPainter& painter, LayerId id) const;

    SchedulePtr m_schedule;
    IdVector<LayerId, GraphCell> m_cells;
    std::vector<std::pair<LayerId, LayerId>> m_edges;
    std::optional<ShardPainter> m_shards;
    std::optional<LayerId> m_selected;
    std::vector<bool> m_lit;
};

class GraphPage : public SchedulePage {
    Q_OBJECT

public:
    explicit GraphPage(Workspace& workspace);

protected:
    void showSchedule(bool replaced) override;

private:
    GraphView* m_view = new GraphView;
};

} // namespace shardscape::ui
