#include "core/drivers/upgrades/upgrades.h"
#include "core/export/report_sections.h"
#include "ui/look/text.h"
#include "ui/report/figures.h"
#include "ui/report/guides.h"

#include <algorithm>
#include <set>

namespace shardscape::ui::print {
namespace {

/// A limit that is drawn across the plot.
struct LimitLine {
    const Metric* metric;
    double value;
    QString name;
    QColor colour;
};

std::vector<LimitLine> limitLinesOf(const Session& session)
{
    std::vector<LimitLine> lines;
    if (session.result.floor.value > 0) {
        lines.push_back({&metricOf(Objective::Latency), session.result.floor.value, "floor", ink().muted});
    }
    for (const report::Budget& budget : report::budgetsOf(session.settings)) {
        lines.push_back({budget.metric, budget.limit, "budget", ink().alarm});
    }
    return lines;
}

/// The snapshots whose fronts the user has laid behind the present one.
std::vector<SessionSnapshot> overlaysOf(const Session& session)
{
    std::vector<SessionSnapshot> overlays = session.snapshots;
    std::erase_if(overlays,
                  [](const SessionSnapshot& one) { return !one.overlaid || one.session->result.front.empty(); });
    return overlays;
}

Stroke strokeOfOverlay(std::size_t number)
{
    return {ink().muted, 0.7, std::array{1.0, 4.0, 7.0}.at(number % 3), 1.5};
}

/// From zero, unless the user asks otherwise or the plans span so much that the small ones would crowd together.
Ruler rulerFor(const Metric& metric, bool asksForLogarithm, const ExportSubject& subject)
{
    std::vector<SolutionPtr> plans = subject.listedPlans();
    for (const auto& [name, plan] : subject.comparators()) {
        plans.push_back(plan);
    }
    for (const SessionSnapshot& overlay : overlaysOf(subject.session)) {
        std::ranges::copy(overlay.session->result.front, std::back_inserter(plans));
    }
    std::vector<double> values(plans.size());
    std::ranges::transform(plans, values.begin(), [&](const SolutionPtr& plan) { return metric.value(plan->metrics); });
    auto [least, most] = std::ranges::minmax(values);
    const bool logarithmic = least > 0 && most > (asksForLogarithm ? 3 : 8) * least;
    for (const LimitLine& line : limitLinesOf(subject.session)) {
        if (line.metric == &metric && line.value > least / 30 && line.value < 3 * most) {
            least = std::min(least, line.value);
            most = std::max(most, line.value);
        }
    }
    const double margin = logarithmic ? std::pow(most / least, 0.08) : 1.1;
    return {metric.label, metric.unit, logarithmic ? least / margin : 0, most * margin,
            logarithmic ? Ruler::Spacing::Logarithmic : Ruler::Spacing::Linear};
}

class ParetoPlot {
public:
    ParetoPlot(const ExportSubject& subject, const FigureSize& size, const FrontAxes& axes)
        : m_subject(subject), m_plans(subject.listedPlans()), m_axes(axes), m_x(rulerFor(*axes.x, axes.logX, subject)),
          m_y(rulerFor(*axes.y, axes.logY, subject)), m_shade(axes.colour)
    {
        const auto shadeOf = [&](const SolutionPtr& plan) { return m_shade->value(plan->metrics); };
        const auto [least, most] = std::ranges::minmax(m_plans, {}, shadeOf);
        m_leastShade = shadeOf(least);
        m_mostShade = shadeOf(most);
        m_drawing.size = {size.width, size.height.value_or(std::min(0.72 * size.width, 120 + 0.25 * size.width))};
    }

    Drawing draw(PlanNumbers numbers)
    {
        const double bottom = m_drawing.size.height() - Ruler::heightBelow;
        const double top = drawLegend() + 4;
        m_y.lay(bottom, top, 20);
        m_plot = QRectF(QPointF(m_y.widthAtLeft(), top), QPointF(m_drawing.size.width() - 3, bottom));
        m_x.lay(m_plot.left(), m_plot.right(), 32);
        m_x.drawBelow(m_drawing, m_plot);
        m_y.drawAtLeft(m_drawing, m_plot);

        drawBeatenPlans();
        std::size_t overlays = 0;
        for (const SessionSnapshot& overlay : overlaysOf(m_subject.session)) {
            for (const SolutionPtr& plan : drawStaircase(overlay.session->result.front, strokeOfOverlay(overlays++))) {
                m_drawing.disc(placeOf(plan->metrics), 1.5, Qt::white, {ink().muted, 0.6});
            }
        }
        const std::vector<SolutionPtr> steps = drawStaircase(m_plans, {ink().link, 0.7});
        drawPlans(steps);
        drawLimits();
        label(placeOf(m_subject.session.selected->metrics), 6.5, "selected",
              {labelSize, ink().accent, TextStyle::Face::Bold});
        for (const auto& [name, plan] : m_subject.comparators()) {
            label(placeOf(plan->metrics), plan == m_subject.session.selected ? 6.5 : 4.5, qt(name), {});
        }
        for (const SolutionPtr& plan : numbers == PlanNumbers::Shown ? steps : std::vector<SolutionPtr>()) {
            label(placeOf(plan->metrics), plan == m_subject.session.selected ? 6.5 : 4,
                  QString::number(m_subject.numberOf(plan).value()), {smallSize, ink().muted}, true);
        }
        return std::move(m_drawing);
    }

private:
    [[nodiscard]] QPointF placeOf(const Metrics& metrics) const
    {
        return {m_x.placeOf(m_axes.x->value(metrics)), m_y.placeOf(m_axes.y->value(metrics))};
    }

    [[nodiscard]] QColor colourOf(const Metrics& metrics) const
    {
        if (!m_subject.session.settings.budgets.allow(metrics)) {
            return ink().faint;
        }
        const double range = m_mostShade - m_leastShade;
        return scaleColour(range > 0 ? (m_shade->value(metrics) - m_leastShade) / range : 0.5);
    }

    /// Returns its height.
    double drawLegend()
    {
        const double width = m_drawing.size.width();
        double taken = 0;
        if (m_mostShade > m_leastShade) {
            const QString low = qt(m_shade->label) + "  " + qt(m_shade->text(m_leastShade));
            const QString high = qt(m_shade->text(m_mostShade));
            constexpr int shades = 18;
            constexpr double step = 2;
            const double left = width - 6 - TextStyle().widthOf(high) - shades * step;
            for (int shade = 0; shade < shades; ++shade) {
                m_drawing.fill({left + shade * step, 2.5, (shades - shade) * step, 5},
                               scaleColour(shade / (shades - 1.0)));
            }
            m_drawing.write({left - 3, 5}, low, {}, Anchor::End);
            m_drawing.write({width - 3, 5}, high, {}, Anchor::End);
            taken = width - left + TextStyle().widthOf(low) + 8;
        }
        std::vector<Key> keys;
        if (!m_subject.session.result.dominated.empty()) {
            keys.push_back({"beaten", ink().border, Key::Shape::Dot});
        }
        if (std::ranges::any_of(m_plans,
                                [&](const SolutionPtr& plan) { return colourOf(plan->metrics) == ink().faint; })) {
            keys.push_back({"over budget", ink().faint});
        }
        const std::vector<SessionSnapshot> overlays = overlaysOf(m_subject.session);
        for (std::size_t number = 0; number < overlays.size(); ++number) {
            keys.push_back({settable(overlays[number].name), ink().muted, Key::Shape::Line, strokeOfOverlay(number)});
        }
        const bool beside = overlays.empty() && width - taken > 50.0 * static_cast<double>(keys.size());
        const Drawing legend = legendOf(keys, width);
        m_drawing.place(legend, {0, beside ? 0.0 : 10.0});
        return 10 + (beside ? 0 : legend.size.height());
    }

    void drawBeatenPlans()
    {
        constexpr double radius = 1.1;
        Boxes dots{{}, ink().border, radius};
        std::set<std::pair<int, int>> covered;
        for (const Metrics& metrics : m_subject.session.result.dominated) {
            if (m_x.covers(m_axes.x->value(metrics)) && m_y.covers(m_axes.y->value(metrics))) {
                const QPointF at = placeOf(metrics);
                if (covered.emplace(qRound(at.x()), qRound(at.y())).second) {
                    dots.areas.emplace_back(at.x() - radius, at.y() - radius, 2 * radius, 2 * radius);
                }
            }
        }
        m_drawing.marks.emplace_back(std::move(dots));
    }

    /// Joins the plans that no other beats on the two axes alone, and returns them.
    std::vector<SolutionPtr> drawStaircase(std::vector<SolutionPtr> sorted, const Stroke& stroke)
    {
        const auto costOf = [](const Metric* metric, const SolutionPtr& plan) {
            return metric->value(plan->metrics) * (metric->lowerIsBetter ? 1 : -1);
        };
        std::ranges::stable_sort(sorted, {}, [&](const SolutionPtr& plan) {
            return std::pair(costOf(m_axes.x, plan), costOf(m_axes.y, plan));
        });
        std::vector<SolutionPtr> steps;
        QPolygonF line;
        for (const SolutionPtr& plan : sorted) {
            if (steps.empty() || costOf(m_axes.y, plan) < costOf(m_axes.y, steps.back())) {
                const QPointF at = placeOf(plan->metrics);
                line << QPointF(at.x(), steps.empty() ? at.y() : line.back().y()) << at;
                steps.push_back(plan);
            }
        }
        for (qsizetype end = 1; end < line.size(); ++end) {
            m_lines.push_back(QRectF(line[end - 1], line[end]).normalized().adjusted(-0.4, -0.4, 0.4, 0.4));
        }
        m_drawing.marks.emplace_back(Outline{line, stroke});
        return steps;
    }

    void drawPlans(const std::vector<SolutionPtr>& steps)
    {
        const auto reserve = [&](const SolutionPtr& plan, double radius) {
            const QPointF at = placeOf(plan->metrics);
            m_points.emplace_back(at.x() - radius, at.y() - radius, 2 * radius, 2 * radius);
            return at;
        };
        for (const SolutionPtr& plan : m_plans) {
            m_drawing.disc(reserve(plan, 1.7), 1.7, colourOf(plan->metrics), {ink().compute, 0.2});
        }
        for (const auto& [name, plan] : m_subject.comparators()) {
            m_drawing.diamond(reserve(plan, 3.6), 3.6, ink().compute);
        }
        for (const SolutionPtr& plan : steps) {
            m_drawing.disc(reserve(plan, 2.7), 2.7, colourOf(plan->metrics), {ink().compute, 0.3});
        }
        m_drawing.disc(reserve(m_subject.session.selected, 5.2), 4.7, {}, {ink().accent, 1});
    }

    void drawLimits()
    {
        for (const LimitLine& limit : limitLinesOf(m_subject.session)) {
            const Stroke dashed{limit.colour, 0.6, 2.5, 1.8};
            QLineF line;
            if (limit.metric == m_axes.y && m_y.covers(limit.value)) {
                line = {m_plot.left(), m_y.placeOf(limit.value), m_plot.right(), m_y.placeOf(limit.value)};
            } else if (limit.metric == m_axes.x && m_x.covers(limit.value)) {
                line = {m_x.placeOf(limit.value), m_plot.top(), m_x.placeOf(limit.value), m_plot.bottom()};
            } else {
                continue;
            }
            m_drawing.line(line.p1(), line.p2(), dashed);
            m_lines.push_back(QRectF(line.p1(), line.p2()).adjusted(-0.4, -0.4, 0.4, 0.4));
            label(line.pointAt(4 / line.length()), 1.8, limit.name, {labelSize, limit.colour});
        }
    }

    /// Writes beside a point, on the side where it hides least. Optional text is left out if it would hide anything.
    void label(QPointF point, double distance, const QString& text, const TextStyle& style, bool optional = false)
    {
        const QSizeF size(style.widthOf(text), style.size);
        std::optional<QRectF> best;
        double leastHidden = optional ? 1 : 1e9;
        for (const QPointF side : {QPointF(1, 0), {-1, 0}, {1, -1}, {0, -1}, {-1, -1}, {-1, 1}, {0, 1}, {1, 1}}) {
            const double reach = side.manhattanLength() > 1 ? 0.75 * distance : distance;
            QRectF box({}, size);
            box.moveCenter(point +
                           QPointF(side.x() * (reach + size.width() / 2), side.y() * (reach + size.height() / 2)));
            const auto hits = [&](const std::vector<QRectF>& areas) {
                return static_cast<double>(
                    std::ranges::count_if(areas, [&](const QRectF& area) { return area.intersects(box); }));
            };
            const double hidden = hits(m_lines) + 3 * hits(m_points) + 1000 * hits(m_labels);
            if (m_plot.adjusted(1, -3, 2, 0).contains(box) && hidden < leastHidden) {
                leastHidden = hidden;
                best = box;
            }
        }
        if (best) {
            m_labels.push_back(best->adjusted(-1, 0, 1, 0));
            m_drawing.write(best->center(), text, style, Anchor::Middle);
        }
    }

    const ExportSubject& m_subject;
    std::vector<SolutionPtr> m_plans;
    FrontAxes m_axes;
    Ruler m_x;
    Ruler m_y;
    /// The metric that colours the points, and its range.
    const Metric* m_shade;
    double m_leastShade = 0;
    double m_mostShade = 0;

    Drawing m_drawing;
    QRectF m_plot;
    // What labels should stay clear of.
    std::vector<QRectF> m_lines;
    std::vector<QRectF> m_points;
    std::vector<QRectF> m_labels;
};

} // namespace

Drawing paretoFigure(const ExportSubject& subject, const FigureSize& size, const FrontAxes& axes, PlanNumbers numbers)
{
    return ParetoPlot(subject, size, axes).draw(numbers);
}

} // namespace shardscape::ui::print
