#include "core/editing/layout.h"
#include "ui/canvas/canvas.h"

#include <cmath>

namespace shardscape::ui {

void Canvas::paintEvent(QPaintEvent* /*event*/)
{
    QPainter painter(this);
    paintGrid(painter);
    paintSystem(painter, rect(), m_scene, toScreen(), theme(), m_highlights);
    paintGesture(painter);
    paintAdvice(painter);
}

void Canvas::paintGrid(QPainter& painter) const
{
    double step = canvasGrid * scale();
    while (step < 15) {
        step *= 2;
    }
    const QPointF origin = toScreen().map(QPointF());
    const QPointF first(std::fmod(origin.x(), step), std::fmod(origin.y(), step));
    QPolygonF dots;
    for (int row = 0; first.y() + row * step < height(); ++row) {
        for (int column = 0; first.x() + column * step < width(); ++column) {
            dots << first + QPointF(column, row) * step;
        }
    }
    painter.setPen(QPen(theme().border, 0));
    painter.drawPoints(dots);
}

void Canvas::paintGesture(QPainter& painter) const
{
    const QTransform mapping = toScreen();
    const QColor accent = theme().accent;
    QColor wash = accent;
    wash.setAlpha(28);
    painter.setPen(QPen(accent, 1.5, Qt::DashLine));
    painter.setBrush(wash);
    if (m_gesture == Gesture::Band && m_from != m_to) {
        painter.setPen(accent);
        painter.drawRect(mapping.mapRect(QRectF(m_from, m_to).normalized()));
    } else if (m_gesture == Gesture::Link) {
        painter.drawLine(mapping.map(m_from), mapping.map(m_to));
    } else if (m_gesture == Gesture::Drop && !m_hovered.valid()) {
        const Position spot = snapped({m_to.x(), m_to.y()});
        const QRectF ghost(spot.x - nodeExtent.x / 2, spot.y - nodeExtent.y / 2, nodeExtent.x, nodeExtent.y);
        painter.drawRoundedRect(mapping.mapRect(ghost), 7, 7);
    }
    if (!m_hovered.valid()) {
        return;
    }
    const QRectF box = mapping.mapRect(m_scene.nodes[m_hovered].area);
    if (m_gesture == Gesture::Drop || (m_gesture == Gesture::Link && m_hovered != m_pressed)) {
        painter.drawRoundedRect(box.adjusted(-3, -3, 3, 3), 9, 9);
    } else if (m_gesture == Gesture::None) {
        painter.setPen(QPen(accent, 1.5));
        painter.setBrush(theme().card);
        const QPointF centre = box.center();
        for (const QPointF port : {QPointF(box.left(), centre.y()), QPointF(box.right(), centre.y()),
                                   QPointF(centre.x(), box.top()), QPointF(centre.x(), box.bottom())}) {
            painter.drawEllipse(port, 3.5, 3.5);
        }
    }
}

void Canvas::paintAdvice(QPainter& painter) const
{
    if (m_scene.system->accelerators().empty()) {
        painter.setFont(uiFont(13));
        painter.setPen(theme().muted);
        painter.drawText(rect().adjusted(16, 24, -16, 0), Qt::AlignHCenter | Qt::TextWordWrap,
                         "Drag an accelerator or a whole topology here from the library.");
    }
}

} // namespace shardscape::ui
