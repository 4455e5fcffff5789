#include "core/present/design_lines.h"
#include "ui/report/figures.h"

namespace shardscape::ui::print {

Drawing designsFigure(const ExportSubject& subject, const FigureSize& size)
{
    const Session& session = subject.session;
    const DesignLines drawn = designLines(*session.system, subject.listedPlans(), session.settings.objective);
    if (drawn.lines.empty()) {
        throw InputError(subject.fileName, "", "has no co-design to draw; give a design's field a list or a range");
    }
    Drawing drawing;
    drawing.size = {size.width, size.height.value_or(std::min(0.6 * size.width, 190.0))};
    const QRectF plot = QRectF({}, drawing.size).adjusted(12, 25, -34, -5);
    const double gap = plot.width() / static_cast<double>(std::max<std::size_t>(drawn.axes.size() - 1, 1));
    const auto placeOf = [&](std::size_t axis, double place) {
        return QPointF(plot.left() + gap * static_cast<double>(axis), plot.bottom() - plot.height() * place);
    };
    for (const bool selected : {false, true}) {
        for (const DesignLines::Line& line : drawn.lines) {
            Outline path;
            path.stroke = selected ? Stroke{ink().accent, 1.6}
                                   : Stroke{blend(Qt::white, scaleColour(line.places.back().value_or(0.5)), 0.55), 0.4};
            for (std::size_t axis = 0; axis < line.places.size(); ++axis) {
                path.points += line.places[axis] ? QPolygonF{placeOf(axis, *line.places[axis])} : QPolygonF();
            }
            if ((line.plan == session.selected) == selected) {
                drawing.marks.emplace_back(std::move(path));
            }
        }
    }
    const TextStyle small{smallSize};
    for (std::size_t axis = 0; axis < drawn.axes.size(); ++axis) {
        const double x = placeOf(axis, 0).x();
        drawing.line(placeOf(axis, 0), placeOf(axis, 1), {ink().muted, 0.5});
        // Titles take turns on two lines, which doubles their room.
        const double room = std::min({2 * gap - 3, 2 * x, 2 * (size.width - x)});
        drawing.write({x, axis % 2 == 0 ? 14.0 : 5.0}, TextStyle().shortened(settable(drawn.axes[axis].label), room),
                      {}, Anchor::Middle);
        double lastY = 1e9;
        for (const auto& [place, text] : drawn.axes[axis].ticks) {
            const QString words = small.shortened(settable(text), axis + 1 < drawn.axes.size() ? gap - 3 : 32);
            if (const double y = placeOf(axis, place).y(); lastY - y > 8 && !words.isEmpty()) {
                drawing.fill({x + 1, y - 3.2, small.widthOf(words) + 1, 6.4}, Qt::white);
                drawing.write({x + 1.5, lastY = y}, words, small);
            }
        }
    }
    return drawing;
}

} // namespace shardscape::ui::print
