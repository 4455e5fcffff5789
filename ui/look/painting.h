#pragma once

#include <QColor>
#include <QPainter>

#include <vector>

namespace shardscape::ui {

// The fonts of these functions come from `uiFont`.

/// One line, centred vertically, and shortened with an ellipsis if it is too wide. Returns the width that it took.
double drawLabel(QPainter& painter, const QRectF& area, const QString& text, const QFont& font, const QColor& colour,
                 Qt::Alignment alignment = Qt::AlignLeft, Qt::TextElideMode elide = Qt::ElideRight);

[[nodiscard]] double textWidth(const QString& text, const QFont& font);

void fillRounded(QPainter& painter, const QRectF& area, double radius, const QColor& colour);
void strokeRounded(QPainter& painter, const QRectF& area, double radius, const QColor& colour, double width = 1);

/// A swatch with its name beside it. Returns the width that they took.
double drawKey(QPainter& painter, QPointF leftMiddle, const QColor& swatch, const QString& name, const QColor& ink);
[[nodiscard]] double keyWidth(const QString& name);

[[nodiscard]] double distanceToSegment(QPointF point, QPointF from, QPointF to);

} // namespace shardscape::ui
