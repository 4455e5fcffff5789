#include "ui/look/painting.h"

#include "ui/look/theme.h"

#include <QCoreApplication>
#include <QGlyphRun>
#include <QPaintEngine>
#include <QTextLayout>
#include <QThread>

#include <algorithm>
#include <cmath>

namespace shardscape::ui {
namespace {

constexpr double swatchRoom = 12;
constexpr double longestKeyName = 240;

struct ShapedText {
    QString text;
    double width = 0;
    double ascent = 0;
    QList<QGlyphRun> glyphs{};
};

ShapedText shapeAnew(const QString& text, const QFont& font)
{
    QTextLayout layout(text, font);
    layout.setCacheEnabled(true);
    layout.beginLayout();
    QTextLine line = layout.createLine();
    line.setNumColumns(static_cast<int>(text.size()));
    layout.endLayout();
    return {text, line.horizontalAdvance(), line.ascent(), layout.glyphRuns()};
}

/// Shaping costs more than drawing, and each frame has much the same labels as the last, so the window's thread keeps
/// them. `room` is zero for the whole text.
ShapedText shaped(const QString& text, const QFont& font, int room = 0, Qt::TextElideMode elide = Qt::ElideNone)
{
    const auto shape = [&] {
        return shapeAnew(room > 0 ? QFontMetricsF(font).elidedText(text, elide, room) : text, font);
    };
    if (QThread::currentThread() != QCoreApplication::instance()->thread()) {
        return shape();
    }
    constexpr std::size_t mostKept = 8192;
    static std::map<std::tuple<int, QFont::Weight, int, Qt::TextElideMode, QString>, ShapedText> kept;
    [[maybe_unused]] static const bool goesBeforeTheFonts = (qAddPostRoutine([] { kept.clear(); }), true);
    if (kept.size() > mostKept) {
        kept.clear();
    }
    const auto [entry, isNew] = kept.try_emplace({font.pixelSize(), font.weight(), room, elide, text});
    if (isNew) {
        entry->second = shape();
    }
    return entry->second;
}

} // namespace

double drawLabel(QPainter& painter, const QRectF& area, const QString& text, const QFont& font, const QColor& colour,
                 Qt::Alignment alignment, Qt::TextElideMode elide)
{
    ShapedText label = shaped(text, font);
    if (label.width > area.width()) {
        label = shaped(text, font, std::max(1, static_cast<int>(area.width())), elide);
    }
    QPointF start(area.left(), std::round(area.center().y() + font.pixelSize() * 0.36));
    if (alignment.testFlag(Qt::AlignRight)) {
        start.setX(area.right() - label.width);
    } else if (alignment.testFlag(Qt::AlignHCenter)) {
        start.setX(area.center().x() - label.width / 2);
    }
    painter.setPen(colour);
    if (painter.paintEngine()->type() == QPaintEngine::Raster) {
        for (const QGlyphRun& run : label.glyphs) {
            painter.drawGlyphRun(start - QPointF(0, label.ascent), run);
        }
    } else { // A vector format should hold text, not outlines.
        painter.setFont(font);
        painter.drawText(start, label.text);
    }
    return label.width;
}

double textWidth(const QString& text, const QFont& font)
{
    return shaped(text, font).width;
}

void fillRounded(QPainter& painter, const QRectF& area, double radius, const QColor& colour)
{
    painter.setPen(Qt::NoPen);
    painter.setBrush(colour);
    painter.drawRoundedRect(area, radius, radius);
}

void strokeRounded(QPainter& painter, const QRectF& area, double radius, const QColor& colour, double width)
{
    painter.setPen(QPen(colour, width));
    painter.setBrush(Qt::NoBrush);
    painter.drawRoundedRect(area, radius, radius);
}

double drawKey(QPainter& painter, QPointF leftMiddle, const QColor& swatch, const QString& name, const QColor& ink)
{
    fillRounded(painter, {leftMiddle.x(), leftMiddle.y() - 4, 8, 8}, 2, swatch);
    return swatchRoom + drawLabel(painter, {leftMiddle.x() + swatchRoom, leftMiddle.y() - 8, longestKeyName, 16}, name,
                                  uiFont(11), ink);
}

double keyWidth(const QString& name)
{
    return swatchRoom + std::min(textWidth(name, uiFont(11)), longestKeyName);
}

double distanceToSegment(QPointF point, QPointF from, QPointF to)
{
    const QPointF along = to - from;
    const double squared = QPointF::dotProduct(along, along);
    const double share = squared > 0 ? std::clamp(QPointF::dotProduct(point - from, along) / squared, 0.0, 1.0) : 0;
    const QPointF gap = point - from - along * share;
    return std::sqrt(QPointF::dotProduct(gap, gap));
}

} // namespace shardscape::ui
