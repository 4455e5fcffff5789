#pragma once

#include "ui/report/charts.h"

#include <QWidget>

namespace shardscape::ui {

/// Shows a chart as its figure does. The wheel and W and S zoom, dragging and A and D pan, and F or a double click
/// shows everything. Until the user moves it, or when an axis changes, the view follows the content.
class Plot : public QWidget {
    Q_OBJECT

public:
    Plot();

    void setContent(chart::XyChart content);
    [[nodiscard]] const chart::XyChart& content() const { return m_content; }
    /// What is painted.
    [[nodiscard]] const print::XyDrawing& drawn() const;
    [[nodiscard]] QPointF pixelOf(const chart::Point& point) const;
    [[nodiscard]] QString tipAt(QPointF pixel) const;

Q_SIGNALS:
    /// An arrow key asks for the next point (1) or the previous one (-1).
    void stepped(int direction);

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    struct Hit {
        const chart::Series* series;
        std::size_t index;
    };

    [[nodiscard]] std::optional<Hit> nearestPoint(QPointF pixel, bool clickable) const;
    void setView(const std::optional<print::XyView>& view);
    /// Magnifies by `factor` about the pixel `from`, and brings that to `to`.
    void moveView(QPointF from, QPointF to, double factor = 1);

    chart::XyChart m_content;
    /// Nothing until the user moves it.
    std::optional<print::XyView> m_view;
    mutable std::optional<print::XyDrawing> m_drawn;
    QPointF m_dragFrom;
    bool m_dragging = false;
};

} // namespace shardscape::ui
