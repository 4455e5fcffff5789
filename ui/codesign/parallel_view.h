#pragma once

#include "ui/report/charts.h"

#include <QWidget>

namespace shardscape::ui {

/// Parallel coordinates. A click on a line chooses its plan. Dragging along an axis keeps only the lines that cross
/// that stretch, and a click on the axis lets them all back.
class ParallelView : public QWidget {
    Q_OBJECT

public:
    ParallelView();

    void showLines(chart::DesignLines lines, SolutionPtr selected);
    [[nodiscard]] const chart::DesignLines& lines() const { return m_lines; }
    [[nodiscard]] QPointF pixelOf(std::size_t axis, double place) const;
    /// Whether it passes all that the user has dragged.
    [[nodiscard]] bool isKept(const chart::DesignLines::Line& line) const;

Q_SIGNALS:
    void chosen(const shardscape::SolutionPtr& plan);

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    [[nodiscard]] print::LinesLayout linesLayout() const;
    [[nodiscard]] SolutionPtr planAt(QPointF pixel) const;
    [[nodiscard]] double placeAt(QPointF pixel) const;

    chart::DesignLines m_lines;
    SolutionPtr m_selected;
    SolutionPtr m_hovered;
    /// By axis, the stretch that lines must cross.
    std::map<std::size_t, std::pair<double, double>> m_filters;
    std::optional<std::size_t> m_pressedAxis;
    QPointF m_pressedAt;
};

} // namespace shardscape::ui
