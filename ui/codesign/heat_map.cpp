#include "ui/codesign/heat_map.h"

#include "ui/look/painting.h"
#include "ui/look/text.h"
#include "ui/report/screen.h"

#include <QHelpEvent>
#include <QToolTip>

#include <cmath>

namespace shardscape::ui {

HeatMap::HeatMap()
{
    setObjectName("heat map");
    setFocusPolicy(Qt::StrongFocus);
    setCursor(Qt::PointingHandCursor);
}

void HeatMap::showRecord(std::shared_ptr<const SweepRecord> record, std::optional<std::int64_t> marked)
{
    m_record = std::move(record);
    m_content = chart::heatChart(*m_record);
    m_marked = marked;
    update();
}

print::HeatDrawing HeatMap::drawn() const
{
    return print::drawHeatChart(m_content, QSizeF(size()) / print::screenScale, theme());
}

QRectF HeatMap::cellOf(std::int64_t point) const
{
    return QTransform::fromScale(print::screenScale, print::screenScale).mapRect(drawn().cells.at(point));
}

std::optional<std::int64_t> HeatMap::pointAt(QPointF pixel) const
{
    const std::vector<QRectF> cells = m_record ? drawn().cells : std::vector<QRectF>();
    const auto found =
        std::ranges::find_if(cells, [&](const QRectF& cell) { return cell.contains(pixel / print::screenScale); });
    return found == cells.end() ? std::nullopt : std::optional(found - cells.begin());
}

bool HeatMap::event(QEvent* event)
{
    if (event->type() != QEvent::ToolTip) {
        return QWidget::event(event);
    }
    const auto* help = static_cast<QHelpEvent*>(event);
    const auto point = pointAt(help->pos());
    QToolTip::showText(help->globalPos(), point ? plainTip(qt(chart::describePoint(*m_record, *point))) : QString(),
                       this);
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
    const std::int64_t columns = std::ssize(m_content.across.values);
    const auto [row, column] = std::div(m_marked.value_or(0), columns);
    const std::int64_t rows = m_record->grid.pointCount() / columns;
    Q_EMIT chosen(std::clamp<std::int64_t>(row + up, 0, rows - 1) * columns +
                  std::clamp<std::int64_t>(column + right, 0, columns - 1));
}

void HeatMap::paintEvent(QPaintEvent* /*event*/)
{
    if (!m_record) {
        return;
    }
    QPainter painter(this);
    const print::HeatDrawing shown = drawn();
    print::paintOnScreen(painter, shown.drawing);
    if (m_marked && *m_marked < std::ssize(shown.cells)) {
        const QRectF cell = cellOf(*m_marked).toRect().adjusted(0, 0, -1, -1);
        strokeRounded(painter, cell, 1, theme().card, 4);
        strokeRounded(painter, cell, 1, theme().accent, 2);
    }
}

} // namespace shardscape::ui
