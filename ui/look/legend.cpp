#include "ui/look/legend.h"

#include "ui/look/painting.h"
#include "ui/look/text.h"
#include "ui/look/theme.h"

#include <algorithm>

namespace shardscape::ui {

Legend::Legend()
{
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    fitHeight();
}

void Legend::setKeys(std::vector<chart::Key> keys)
{
    m_keys = std::move(keys);
    fitHeight();
    update();
}

std::vector<QRectF> Legend::keyAreas() const
{
    constexpr double margin = 9;
    constexpr double gap = 12;
    constexpr double lineHeight = 16;
    std::vector<QRectF> areas;
    QPointF next(margin, 0);
    for (const chart::Key& key : m_keys) {
        const double needed = keyWidth(qt(key.name));
        if (next.x() > margin && next.x() + needed > width()) {
            next = {margin, next.y() + lineHeight};
        }
        areas.emplace_back(next, QSizeF(needed, lineHeight));
        next.rx() += needed + gap;
    }
    return areas;
}

void Legend::fitHeight()
{
    const std::vector<QRectF> areas = keyAreas();
    setFixedHeight(areas.empty() ? 0 : qRound(areas.back().bottom()));
}

void Legend::resizeEvent(QResizeEvent* /*event*/)
{
    fitHeight();
}

void Legend::paintEvent(QPaintEvent* /*event*/)
{
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    const std::vector<QRectF> areas = keyAreas();
    for (std::size_t index = 0; index < areas.size(); ++index) {
        drawKey(painter, {areas[index].left(), areas[index].center().y()}, theme().of(m_keys[index].colour),
                qt(m_keys[index].name), theme().muted);
    }
}

} // namespace shardscape::ui
