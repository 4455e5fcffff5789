#include "ui/views/plot.h"

#include "ui/look/text.h"
#include "ui/report/screen.h"

#include <QKeyEvent>
#include <QPainter>
#include <QToolTip>

#include <cmath>

namespace shardscape::ui {

Plot::Plot()
{
    setFocusPolicy(Qt::StrongFocus);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    setMinimumSize(160, 110);
    m_content.x = m_content.y = chart::timeAxis({});
}

void Plot::setContent(chart::XyChart content)
{
    const auto same = [](const chart::Axis& a, const chart::Axis& b) {
        return a.label == b.label && a.logarithmic == b.logarithmic;
    };
    setView(same(content.x, m_content.x) && same(content.y, m_content.y) ? m_view : std::nullopt);
    m_content = std::move(content);
}

const print::XyDrawing& Plot::drawn() const
{
    const QSizeF room = QSizeF(size()) / print::screenScale;
    if (!m_drawn || m_drawn->drawing.size != room || m_drawn->drawing.colours != &theme()) {
        return m_drawn.emplace(print::drawXyChart(m_content, room, theme(), m_view));
    }
    return *m_drawn;
}

QPointF Plot::pixelOf(const chart::Point& point) const
{
    return drawn().placeOf(point) * print::screenScale;
}

void Plot::setView(const std::optional<print::XyView>& view)
{
    m_view = view;
    m_drawn.reset();
    update();
}

void Plot::moveView(QPointF from, QPointF to, double factor)
{
    const auto moved = [factor](const print::Ruler& ruler, double before, double after) {
        const auto valueAt = [&](double end) {
            return ruler.valueAt((before + (end * print::screenScale - after) / factor) / print::screenScale);
        };
        const chart::Range range{valueAt(ruler.from), valueAt(ruler.to)};
        // Beyond these bounds, ticks could not be told apart or written.
        const double length = range.high - range.low;
        const bool isSound = length > 1e-6 * std::abs(range.high) && length > 1e-18 && length < 1e18 &&
                             (range.low > 1e-18 || !ruler.axis.logarithmic);
        return isSound ? range : ruler.range;
    };
    setView(print::XyView{moved(drawn().x, from.x(), to.x()), moved(drawn().y, from.y(), to.y())});
}

std::optional<Plot::Hit> Plot::nearestPoint(QPointF pixel, bool clickable) const
{
    std::optional<Hit> nearest;
    double distance = 11;
    for (const chart::Series& series : m_content.series) {
        const bool wanted = clickable ? static_cast<bool>(series.onClick) : static_cast<bool>(series.tip);
        // Faint dots give way to the markers around them.
        const double handicap = series.marker == chart::Marker::Dot ? 6 : 0;
        for (std::size_t index = 0; wanted && index < series.points.size(); ++index) {
            const double gap = QLineF(pixel, pixelOf(series.points[index])).length() + handicap;
            if (gap <= distance) {
                distance = gap;
                nearest = {&series, index};
            }
        }
    }
    return nearest;
}

QString Plot::tipAt(QPointF pixel) const
{
    const std::optional<Hit> hit = nearestPoint(pixel, false);
    return hit ? qt(hit->series->tip(hit->index)) : QString();
}

bool Plot::event(QEvent* event)
{
    if (event->type() != QEvent::ToolTip) {
        return QWidget::event(event);
    }
    const auto* help = static_cast<QHelpEvent*>(event);
    QToolTip::showText(help->globalPos(), plainTip(tipAt(help->pos())), this);
    return true;
}

void Plot::paintEvent(QPaintEvent* /*event*/)
{
    QPainter painter(this);
    print::paintOnScreen(painter, drawn().drawing);
}

void Plot::wheelEvent(QWheelEvent* event)
{
    moveView(event->position(), event->position(), std::pow(1.18, event->angleDelta().y() / 120.0));
}

void Plot::mousePressEvent(QMouseEvent* event)
{
    m_dragFrom = event->position();
    m_dragging = false;
}

void Plot::mouseMoveEvent(QMouseEvent* event)
{
    if (event->buttons() != Qt::NoButton && (m_dragging || (event->position() - m_dragFrom).manhattanLength() > 3)) {
        moveView(m_dragFrom, event->position());
        m_dragFrom = event->position();
        m_dragging = true;
    }
}

void Plot::mouseReleaseEvent(QMouseEvent* event)
{
    const std::optional<Hit> hit = nearestPoint(event->position(), true);
    if (hit && !m_dragging && event->button() == Qt::LeftButton) {
        const auto onClick = hit->series->onClick; // A copy, as the click may replace the content.
        onClick(hit->index);
    }
}

void Plot::mouseDoubleClickEvent(QMouseEvent* event)
{
    if (!nearestPoint(event->position(), true)) {
        setView({});
        m_dragging = true; // Its release must not pick what has come under the pointer.
    }
}

void Plot::keyPressEvent(QKeyEvent* event)
{
    const int key = event->modifiers().testFlag(Qt::ControlModifier) ? 0 : event->key();
    const QPointF centre =
        QPointF(drawn().x.from + drawn().x.to, drawn().y.from + drawn().y.to) * print::screenScale / 2;
    if (key == Qt::Key_W || key == Qt::Key_S) {
        moveView(centre, centre, key == Qt::Key_W ? 1.25 : 0.8);
    } else if (key == Qt::Key_A || key == Qt::Key_D) {
        moveView(centre, centre + QPointF(width() * (key == Qt::Key_A ? 0.1 : -0.1), 0));
    } else if (key == Qt::Key_F || key == Qt::Key_Home) {
        setView({});
    } else if (key == Qt::Key_Left || key == Qt::Key_Right) {
        Q_EMIT stepped(key == Qt::Key_Left ? -1 : 1);
    } else {
        QWidget::keyPressEvent(event);
    }
}

} // namespace shardscape::ui
