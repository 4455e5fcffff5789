#include "ui/report/charts.h"

#include <algorithm>

namespace shardscape::ui::print {
namespace {

/// The part of a line that lies within the area, if any does, by the method of Liang and Barsky.
std::optional<QLineF> partWithin(const QLineF& line, const QRectF& area)
{
    double enters = 0;
    double leaves = 1;
    for (const auto& [outward, room] : {std::pair(-line.dx(), line.x1() - area.left()),
                                        {line.dx(), area.right() - line.x1()},
                                        {-line.dy(), line.y1() - area.top()},
                                        {line.dy(), area.bottom() - line.y1()}}) {
        if (outward < 0) {
            enters = std::max(enters, room / outward);
        } else if (outward > 0) {
            leaves = std::min(leaves, room / outward);
        } else if (room < 0) {
            return std::nullopt;
        }
    }
    const QLineF part(line.pointAt(enters), leaves < 1 ? line.pointAt(leaves) : line.p2());
    return enters <= leaves ? std::optional(part) : std::nullopt;
}

class XyPlotter {
public:
    explicit XyPlotter(XyDrawing& result)
        : m_result(result), m_drawing(result.drawing), m_colours(*result.drawing.colours), m_plot(result.plot()),
          m_reach(m_plot.adjusted(-0.5, -0.5, 0.5, 0.5))
    {
    }

    void draw(const chart::XyChart& content)
    {
        for (const chart::Rule& rule : content.rules) {
            drawRule(rule);
        }
        for (const chart::Series& series : content.series) {
            if (series.join != chart::Series::Join::None) {
                drawJoins(series);
            }
            drawPoints(series);
        }
        std::ranges::stable_sort(m_labels, {}, &Label::isOptional);
        for (const Label& label : m_labels) {
            place(label);
        }
    }

private:
    struct Label {
        QPointF point;
        QString text;
        TextStyle style;
        /// Whether it is left out if it would hide anything.
        bool isOptional = false;
    };

    /// What labels should stay clear of, and how bad it is to hide it.
    struct Obstacle {
        QRectF area;
        double weight;
    };

    void drawRule(const chart::Rule& rule)
    {
        const QPointF at = m_result.placeOf({rule.at, rule.at});
        const QLineF line = rule.axis == chart::Along::Y ? QLineF(m_plot.left(), at.y(), m_plot.right(), at.y())
                                                         : QLineF(at.x(), m_plot.top(), at.x(), m_plot.bottom());
        if (m_reach.contains(line.center()) && line.length() > 4) {
            drawPath(QPolygonF({line.p1(), line.p2()}), dashed(m_colours.of(rule.colour), 0.6, 1));
            m_labels.push_back(
                {line.pointAt(4 / line.length()), settable(rule.label), {labelSize, m_colours.of(rule.colour)}});
        }
    }

    void drawJoins(const chart::Series& series)
    {
        QPolygonF path;
        for (const chart::Point& point : series.points) {
            const QPointF at = m_result.placeOf(point);
            if (series.join == chart::Series::Join::Steps && !path.isEmpty()) {
                path << QPointF(at.x(), path.back().y());
            }
            path << at;
        }
        drawPath(path, dashed(m_colours.of(series.colour), series.bold ? 1.1 : 0.6, series.dash));
    }

    /// In as many pieces as lie within the plot.
    void drawPath(const QPolygonF& path, const Stroke& stroke)
    {
        std::vector<Outline> pieces;
        for (qsizetype end = 1; end < path.size(); ++end) {
            if (const std::optional<QLineF> part = partWithin({path[end - 1], path[end]}, m_reach)) {
                if (pieces.empty() || pieces.back().points.back() != part->p1()) {
                    pieces.push_back({QPolygonF({part->p1()}), stroke});
                }
                pieces.back().points << part->p2();
                m_obstacles.push_back({QRectF(part->p1(), part->p2()).normalized().adjusted(-0.4, -0.4, 0.4, 0.4), 1});
            }
        }
        m_drawing.marks.insert(m_drawing.marks.end(), pieces.begin(), pieces.end());
    }

    void drawPoints(const chart::Series& series)
    {
        const bool isBare = series.marker == chart::Marker::None;
        // Dots come in thousands, so they make one mark.
        Boxes dots{{}, m_colours.of(series.colour), 1.2};
        for (const chart::Point& point : series.points) {
            const QPointF at = m_result.placeOf(point);
            if (!m_reach.contains(at)) {
                continue;
            }
            const QColor colour = point.colour ? m_colours.of(*point.colour) : dots.fill;
            if (series.marker == chart::Marker::Dot && !point.colour) {
                dots.areas.push_back(squareAround(at, dots.radius));
            } else if (!isBare) {
                const double radius = drawMarker(m_drawing, at, series.marker, colour, point.minor ? 0.6 : 1);
                m_obstacles.push_back({squareAround(at, radius), 3});
            }
            if (!point.label.empty()) {
                m_labels.push_back({at, settable(point.label), {isBare ? smallSize : labelSize, colour}, isBare});
            }
        }
        m_drawing.marks.emplace_back(std::move(dots));
    }

    /// Beside its point, as near as the markers there allow, and on the side where it hides least.
    void place(const Label& label)
    {
        constexpr double weightOfText = 1e6;
        const QString text = label.style.shortened(label.text, m_plot.width() / 2 + 10);
        const QSizeF size(label.style.widthOf(text), label.style.size);
        std::optional<QRectF> best;
        double leastHidden = label.isOptional ? 1 : weightOfText;
        for (const double distance : {2.0, 5.0, 8.0}) {
            for (const QPointF side : {QPointF(1, 0), {-1, 0}, {1, -1}, {0, -1}, {-1, -1}, {-1, 1}, {0, 1}, {1, 1}}) {
                QRectF box({}, size);
                box.moveCenter(label.point + QPointF(side.x() * (distance + size.width() / 2),
                                                     side.y() * (distance + size.height() / 2)));
                double hidden = 0;
                for (const Obstacle& obstacle : leastHidden > 0 ? m_obstacles : std::span<const Obstacle>()) {
                    hidden += obstacle.area.intersects(box) ? obstacle.weight : 0;
                }
                if (m_plot.adjusted(1, -3, 2, 0).contains(box) && hidden < leastHidden) {
                    leastHidden = hidden;
                    best = box;
                }
            }
        }
        if (best) {
            m_obstacles.push_back({best->adjusted(-1, 0, 1, 0), weightOfText});
            m_drawing.write(best->center(), text, label.style, Anchor::Middle);
        }
    }

    const XyDrawing& m_result;
    Drawing& m_drawing;
    const Theme& m_colours;
    QRectF m_plot;
    /// The plot, and what lies on its edge.
    QRectF m_reach;
    std::vector<Label> m_labels;
    std::vector<Obstacle> m_obstacles;
};

/// The legend, and the rulers in what it leaves.
XyDrawing frameOf(const chart::XyChart& content, QSizeF size, const Theme& colours, const XyView& view)
{
    XyDrawing result{legendOf(content.keys, size.width(), colours, content.scale)};
    const double top = result.drawing.size.height() + 5;
    const double bottom = std::max(size.height() - Ruler::heightBelow, top + 1);
    result.drawing.size = size;
    result.y = {content.y, view.y, bottom, top};
    result.x = {content.x, view.x, result.y.widthAtLeft(), size.width() - 5};
    return result;
}

} // namespace

Drawing drawXyChart(const chart::XyChart& content, QSizeF size)
{
    XyDrawing result =
        frameOf(content, size, ink(), {rangeOf(content, chart::Along::X), rangeOf(content, chart::Along::Y)});
    result.x.drawBelow(result.drawing, result.plot());
    result.y.drawAtLeft(result.drawing, result.plot());
    XyPlotter(result).draw(content);
    return std::move(result.drawing);
}

XyDrawing drawXyData(const chart::XyChart& content, QSizeF size, const Theme& colours, const XyView& view)
{
    XyDrawing result = frameOf(content, size, colours, view);
    XyPlotter(result).draw(content);
    return result;
}

} // namespace shardscape::ui::print
