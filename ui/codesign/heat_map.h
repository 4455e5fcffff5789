#pragma once

#include "ui/report/charts.h"

#include <QWidget>

namespace shardscape::ui {

/// A sweep over two axes, as a cell for each point. The first axis runs upward, and the second to the right.
class HeatMap : public QWidget {
    Q_OBJECT

public:
    HeatMap();

    /// Requires a record with two axes. `marked` gets a frame.
    void showRecord(std::shared_ptr<const SweepRecord> record, std::optional<std::int64_t> marked);
    /// What is painted. Requires a record.
    [[nodiscard]] print::HeatDrawing drawn() const;
    [[nodiscard]] QRectF cellOf(std::int64_t point) const;

Q_SIGNALS:
    void chosen(std::int64_t point);

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    [[nodiscard]] std::optional<std::int64_t> pointAt(QPointF pixel) const;

    std::shared_ptr<const SweepRecord> m_record;
    chart::HeatChart m_content;
    std::optional<std::int64_t> m_marked;
};

} // namespace shardscape::ui
