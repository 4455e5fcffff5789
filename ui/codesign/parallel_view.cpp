#include "ui/codesign/parallel_view.h"

#include "core/present/codesign_words.h"
#include "ui/look/painting.h"
#include "ui/look/text.h"
#include "ui/report/screen.h"

#include <QHelpEvent>
#include <QToolTip>

#include <cmath>
#include <utility>

namespace shardscape::ui {
namespace {

using chart::DesignLines;

/// How near the pointer must be, in pixels.
constexpr double reachOfPointer = 7;

} // namespace

ParallelView::ParallelView()
{
    setObjectName("parallel coordinates");
    setMouseTracking(true);
    setFocusPolicy(Qt::StrongFocus);
    setMinimumHeight(110);
}

void ParallelView::showLines(DesignLines lines, SolutionPtr selected)
{
    if (!std::ranges::equal(lines.axes, m_lines.axes, {}, &DesignLines::Axis::label, &DesignLines::Axis::label)) {
        m_filters.clear();
        m_pressedAxis.reset();
    }
    m_lines = std::move(lines);
    m_selected = std::move(selected);
    update();
}

print::LinesLayout ParallelView::linesLayout() const
{
    return {m_lines, QSizeF(size()) / print::screenScale};
}

QPointF ParallelView::pixelOf(std::size_t axis, double place) const
{
    return linesLayout().placeOf(axis, place) * print::screenScale;
}

double ParallelView::placeAt(QPointF pixel) const
{
    return (pixel.y() - pixelOf(0, 0).y()) / (pixelOf(0, 1).y() - pixelOf(0, 0).y());
}

bool ParallelView::isKept(const DesignLines::Line& line) const
{
    return std::ranges::all_of(m_filters, [&](const auto& filter) {
        const std::optional<double>& place = line.places[filter.first];
        return place >= filter.second.first && place <= filter.second.second;
    });
}

SolutionPtr ParallelView::planAt(QPointF pixel) const
{
    SolutionPtr nearest;
    double least = reachOfPointer / print::screenScale;
    for (const DesignLines::Line& line : m_lines.lines) {
        const QPolygonF path = isKept(line) ? linesLayout().pathOf(line) : QPolygonF();
        for (qsizetype end = 1; end < path.size(); ++end) {
            if (const double distance = distanceToSegment(pixel / print::screenScale, path[end - 1], path[end]);
                distance < least) {
                least = distance;
                nearest = line.plan;
            }
        }
    }
    return nearest;
}

bool ParallelView::event(QEvent* event)
{
    if (event->type() == QEvent::Leave) {
        m_hovered.reset();
        update();
    }
    if (event->type() != QEvent::ToolTip) {
        return QWidget::event(event);
    }
    const auto* help = static_cast<QHelpEvent*>(event);
    const SolutionPtr plan = planAt(help->pos());
    const QString tip =
        plan ? qt(chipsText(*plan->hardware->system) + "\n" + chart::describeMetrics(plan->hardware->overall))
             : "Click a line to select its plan. Drag along an axis to keep only the lines that cross there.";
    QToolTip::showText(help->globalPos(), plainTip(tip), this);
    return true;
}

void ParallelView::mousePressEvent(QMouseEvent* event)
{
    m_pressedAt = event->position();
    m_pressedAxis.reset();
    for (std::size_t axis = 0; axis < m_lines.axes.size(); ++axis) {
        if (std::abs(pixelOf(axis, 0).x() - m_pressedAt.x()) < reachOfPointer) {
            m_pressedAxis = axis;
        }
    }
}

void ParallelView::mouseMoveEvent(QMouseEvent* event)
{
    if (m_pressedAxis && std::abs(event->position().y() - m_pressedAt.y()) > 3) {
        const double from = placeAt(m_pressedAt);
        const double to = placeAt(event->position());
        m_filters[*m_pressedAxis] = std::minmax(from, to);
    }
    m_hovered = m_pressedAxis ? nullptr : planAt(event->position());
    update();
}

void ParallelView::mouseReleaseEvent(QMouseEvent* event)
{
    const std::optional<std::size_t> axis = std::exchange(m_pressedAxis, std::nullopt);
    const bool isClick = std::abs(event->position().y() - m_pressedAt.y()) <= 3;
    if (isClick && axis && m_filters.erase(*axis) > 0) {
        update();
    } else if (const SolutionPtr plan = planAt(event->position()); plan && isClick) {
        Q_EMIT chosen(plan);
    }
}

void ParallelView::keyPressEvent(QKeyEvent* event)
{
    const int step = (event->key() == Qt::Key_Right || event->key() == Qt::Key_Up) -
                     (event->key() == Qt::Key_Left || event->key() == Qt::Key_Down);
    std::vector<SolutionPtr> plans;
    for (const DesignLines::Line& line : m_lines.lines) {
        if (isKept(line) && (plans.empty() || plans.back() != line.plan)) {
            plans.push_back(line.plan);
        }
    }
    if (step == 0 || plans.empty()) {
        QWidget::keyPressEvent(event);
        return;
    }
    const auto place = std::ranges::find(plans, m_selected) - plans.begin();
    Q_EMIT chosen(plans[std::clamp<std::ptrdiff_t>(place + step, 0, std::ssize(plans) - 1)]);
}

void ParallelView::paintEvent(QPaintEvent* /*event*/)
{
    using Emphasis = print::LinesLayout::Emphasis;
    const auto emphasisOf = [this](const DesignLines::Line& line) {
        if (line.plan == m_selected || line.plan == m_hovered) {
            return line.plan == m_selected ? Emphasis::Selected : Emphasis::Hovered;
        }
        return isKept(line) ? Emphasis::Plain : Emphasis::Dropped;
    };
    QPainter painter(this);
    print::paintOnScreen(painter, linesLayout().draw(emphasisOf, theme()));
    for (const auto& [axis, filter] : m_filters) {
        const QRectF stretch(pixelOf(axis, std::min(filter.second, 1.02)),
                             pixelOf(axis, std::max(filter.first, -0.02)));
        strokeRounded(painter, stretch.adjusted(-4, 0, 4, 0), 2, theme().accent, 1.5);
    }
}

} // namespace shardscape::ui
