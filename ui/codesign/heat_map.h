#pragma once

#include "core/drivers/sweep/sweep_grid.h"

#include <QWidget>

namespace shardscape::ui {

/// A sweep over two axes, as a cell for each point. The first axis runs upward, and the second to the right.
class HeatMap : public QWidget {
    Q_OBJECT

public:
    HeatMap();

    /// Requires a record with two axes. `marked` gets a frame.
    void showRecord(std::shared_ptr<const SweepRecord> record, std::optional<std::int64_t> marked);
    [[nodiscard]] QRectF cellOf(std::int64_t point) const;

Q_SIGNALS:
    void chosen(std::int64_t point);

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    [[nodiscard]] std::int64_t columns() const { return std::ssize(m_record->grid.axes.back().values); }
    [[nodiscard]] QRectF cellsArea() const;
    [[nodiscard]] std::optional<std::int64_t> pointAt(QPointF pixel) const;
    void paintCells(QPainter& painter) const;
    void paintAxes(QPainter& painter) const;
    void paintScale(QPainter& painter) const;

    std::shared_ptr<const SweepRecord> m_record;
    std::optional<std::int64_t> m_marked;
};

/// The point's values, and its plan's designs and totals or why it has none.
[[nodiscard]] QString describePoint(const SweepRecord& record, std::int64_t point);

} // namespace shardscape::ui
