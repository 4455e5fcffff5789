#include "ui/codesign/heat_map.h"

#include "core/present/sweep_chart.h"
#include "ui/look/painting.h"
#include "ui/look/text.h"
#include "ui/look/theme.h"
#include "ui/views/result_page.h"

#include <QHelpEvent>
#include <QToolTip>

#include <cmath>

namespace shardscape::ui {
namespace {

constexpr QMarginsF heatMapMargins(96, 8, 84, 38);

} // namespace

QString describePoint(const SweepRecord& record, std::int64_t point)
{
    QStringList lines;
    for (const SweepAxis& axis : record.grid.axes) {
        lines << qt(axis.name + ": " + shortText(record.grid.valueAt(point, axis)));
    }
    if (point >= std::ssize(record.points)) {
        return (lines << "Not searched yet").join('\n');
    }
    const auto& [metrics, note] = record.points[point];
    return (lines << qt(note) << (metrics ? describeMetrics(*metrics) : QString())).join('\n').trimmed();
}

HeatMap::HeatMap()
{
    setObjectName("heat map");
    setFocusPolicy(Qt::StrongFocus);
    setCursor(Qt::PointingHandCursor);
}

void HeatMap::showRecord(std::shared_ptr<const SweepRecord> record, std::optional<std::int64_t> marked)
{
    m_record = std::move(record);
    m_marked = marked;
    update();
}

QRectF HeatMap::cellsArea() const
{
    return QRectF(rect()).marginsRemoved(heatMapMargins);
}

QRectF HeatMap::cellOf(std::int64_t point) const
{
    const QRectF area = cellsArea();
    const auto [row, column] = std::div(point, columns());
    const QSizeF size(area.width() / columns(), area.height() / std::ssize(m_record->grid.axes.front().values));
    return {QPointF(area.left() + column * size.width(), area.bottom() - (row + 1) * size.height()), size};
}

std::optional<std::int64_t> HeatMap::pointAt(QPointF pixel) const
{
    for (std::int64_t point = 0; m_record && point < m_record->grid.pointCount(); ++point) {
        if (cellOf(point).contains(pixel)) {
            return point;
        }
    }
    return std::nullopt;
}

bool HeatMap::event(QEvent* event)
{
    if (event->type() != QEvent::ToolTip) {
        return QWidget::event(event);
    }
    const auto* help = static_cast<QHelpEvent*>(event);
    const auto point = pointAt(help->pos());
    QToolTip::showText(help->globalPos(), point ? plainTip(describePoint(*m_record, *point)) : QString(), this);
    return true;
}

void HeatMap::mouseReleaseEvent(QMouseEvent* event)
{
    if (const auto point = pointAt(event->position()); point && event->button() == Qt::LeftButton) {
        Q_EMIT chosen(*point);
    }
}

void HeatMap::keyPressEvent(QKeyEvent* event)
{
    const int up = (event->key() == Qt::Key_Up) - (event->key() == Qt::Key_Down);
    const int right = (event->key() == Qt::Key_Right) - (event->key() == Qt::Key_Left);
    if (!m_record || (up == 0 && right == 0)) {
        QWidget::keyPressEvent(event);
        return;
    }
    const auto [row, column] = std::div(m_marked.value_or(0), columns());
    const std::int64_t rows = m_record->grid.pointCount() / columns();
    Q_EMIT chosen(std::clamp<std::int64_t>(row + up, 0, rows - 1) * columns() +
                  std::clamp<std::int64_t>(column + right, 0, columns() - 1));
}

void HeatMap::paintEvent(QPaintEvent* /*event*/)
{
    if (m_record && cellsArea().isValid()) {
        QPainter painter(this);
        paintCells(painter);
        paintAxes(painter);
        paintScale(painter);
    }
}

void HeatMap::paintCells(QPainter& painter) const
{
    const auto extent = extentOf(*m_record);
    for (std::int64_t point = 0; point < m_record->grid.pointCount(); ++point) {
        const auto figure = figureAt(*m_record, point);
        const QRectF whole = cellOf(point);
        const QRectF cell = std::min(whole.width(), whole.height()) > 8 ? whole.adjusted(0, 0, -1, -1) : whole;
        const QColor colour = figure ? scaleColour(shadeOf(*figure, *extent)) : theme().inset;
        painter.fillRect(cell, colour);
        if (!figure && point < std::ssize(m_record->points)) {
            painter.fillRect(cell, QBrush(theme().faint, Qt::BDiagPattern));
        } else if (figure && cell.width() > 52 && cell.height() > 13) {
            drawLabel(painter, cell, qt(m_record->metric->text(*figure)), uiFont(10), inkOn(colour), Qt::AlignHCenter);
        }
    }
    if (m_marked) {
        strokeRounded(painter, cellOf(*m_marked).adjusted(0, 0, -1, -1), 1, theme().card, 4);
        strokeRounded(painter, cellOf(*m_marked).adjusted(0, 0, -1, -1), 1, theme().accent, 2);
    }
}

void HeatMap::paintAxes(QPainter& painter) const
{
    const QRectF area = cellsArea();
    const SweepAxis& upward = m_record->grid.axes.front();
    const SweepAxis& across = m_record->grid.axes.back();
    const auto rowsPerName = static_cast<std::int64_t>(std::ceil(14 / cellOf(0).height()));
    for (std::int64_t row = 0; row < std::ssize(upward.values); row += rowsPerName) {
        const QRectF place(20, cellOf(row * columns()).center().y() - 7, area.left() - 26, 14);
        drawLabel(painter, place, qt(shortText(upward.values[row])), uiFont(11), theme().muted, Qt::AlignRight);
    }
    const auto columnsPerName = static_cast<std::int64_t>(std::ceil(64 / cellOf(0).width()));
    for (std::int64_t column = 0; column < columns(); column += columnsPerName) {
        const QRectF place(cellOf(column).center().x() - 36, area.bottom() + 3, 72, 14);
        drawLabel(painter, place, qt(shortText(across.values[column])), uiFont(11), theme().muted, Qt::AlignHCenter);
    }
    drawLabel(painter, {area.left(), area.bottom() + 19, area.width(), 16}, qt(across.name), uiFont(11), theme().text,
              Qt::AlignHCenter);
    painter.save();
    painter.translate(3, area.bottom());
    painter.rotate(-90);
    drawLabel(painter, {0, 0, area.height(), 16}, qt(upward.name), uiFont(11), theme().text, Qt::AlignHCenter);
    painter.restore();
}

void HeatMap::paintScale(QPainter& painter) const
{
    const auto extent = extentOf(*m_record);
    if (!extent) {
        return;
    }
    const QRectF bar(cellsArea().right() + 10, cellsArea().top(), 8, cellsArea().height());
    QLinearGradient gradient(bar.bottomLeft(), bar.topLeft());
    for (int stop = 0; stop <= 8; ++stop) {
        gradient.setColorAt(stop / 8.0, scaleColour(stop / 8.0));
    }
    painter.fillRect(bar, gradient);
    for (const auto& [figure, top] : {std::pair(extent->second, bar.top()), {extent->first, bar.bottom() - 14}}) {
        drawLabel(painter, {bar.right() + 4, top, 62, 14}, qt(m_record->metric->text(figure)), uiFont(11),
                  theme().muted);
    }
}

} // namespace shardscape::ui
