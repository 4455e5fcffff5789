#include "ui/report/charts.h"

namespace shardscape::ui::print {
namespace {

void drawLinesAxis(Drawing& drawing, const LinesLayout& layout, std::size_t axis)
{
    const Theme& colours = *drawing.colours;
    const double x = layout.placeOf(axis, 0).x();
    const double gap = layout.placeOf(1, 0).x() - layout.placeOf(0, 0).x();
    drawing.line(layout.placeOf(axis, 0), layout.placeOf(axis, 1), {colours.muted, 0.5});
    // Where titles are too long, they take turns on two lines, which doubles their room.
    const bool isRaised = axis % 2 == 1 && std::ranges::any_of(layout.content.axes, [&](const auto& one) {
                              return TextStyle().widthOf(settable(one.label)) > gap - 3;
                          });
    const double room = std::min({2 * gap - 3, 2 * x, 2 * (layout.size.width() - x)});
    drawing.write({x, isRaised ? 4.0 : 12.0}, TextStyle().shortened(settable(layout.content.axes[axis].label), room),
                  {}, Anchor::Middle);
    const TextStyle small{smallSize, colours.compute};
    double lastY = 1e9;
    for (const auto& [place, text] : layout.content.axes[axis].ticks) {
        const QString words = small.shortened(settable(text), axis + 1 < layout.content.axes.size() ? gap - 3 : 34);
        if (const double y = layout.placeOf(axis, place).y(); lastY - y > 8 && !words.isEmpty()) {
            drawing.fill({x + 1.2, y - 3.4, small.widthOf(words) + 1.6, 6.8}, colours.card);
            drawing.write({x + 2, y}, words, small);
            lastY = y;
        }
    }
}

} // namespace

QPointF LinesLayout::placeOf(std::size_t axis, double place) const
{
    const QRectF plot = QRectF({}, size).adjusted(14, 21, -37, -6);
    return {plot.left() + plot.width() * axis / std::max<std::size_t>(content.axes.size() - 1, 1),
            plot.bottom() - plot.height() * place};
}

QPolygonF LinesLayout::pathOf(const chart::DesignLines::Line& line) const
{
    QPolygonF path;
    for (std::size_t axis = 0; axis < line.places.size(); ++axis) {
        if (const std::optional<double>& place = line.places[axis]) {
            path << placeOf(axis, *place);
        }
    }
    return path;
}

Drawing LinesLayout::draw(const std::function<Emphasis(const chart::DesignLines::Line&)>& emphasisOf,
                          const Theme& colours) const
{
    std::vector<chart::DesignLines::Line> lines = content.lines;
    std::ranges::stable_sort(lines, {}, emphasisOf);
    Drawing drawing{.size = size, .colours = &colours};
    for (const chart::DesignLines::Line& line : lines) {
        const std::array strokes{Stroke{colours.inset}, Stroke{colours.of(line.colour())}, Stroke{colours.text, 1.5},
                                 Stroke{colours.accent, 1.5}};
        if (emphasisOf(line) > Emphasis::Plain) {
            drawing.marks.emplace_back(Outline{pathOf(line), {colours.card, 3}});
        }
        drawing.marks.emplace_back(Outline{pathOf(line), strokes.at(static_cast<std::size_t>(emphasisOf(line)))});
    }
    for (std::size_t axis = 0; axis < content.axes.size(); ++axis) {
        drawLinesAxis(drawing, *this, axis);
    }
    return drawing;
}

} // namespace shardscape::ui::print
