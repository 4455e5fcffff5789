#include "core/present/sweep_chart.h"
#include "ui/report/figures.h"
#include "ui/report/guides.h"

#include <cmath>

namespace shardscape::ui::print {
namespace {

void drawSweepCurve(const SweepRecord& record, Drawing& drawing)
{
    const SweepAxis& axis = record.grid.axes.front();
    const auto [unit, unitSize] = commonUnitOf(axis);
    std::vector<double> values;
    values.reserve(axis.values.size());
    for (const SweepValue& value : axis.values) {
        values.push_back(value.number.value_or(static_cast<double>(values.size())) / unitSize);
    }
    const auto [least, most] = std::ranges::minmax(values);
    const bool isLog = isLogarithmic(axis);
    const double margin = isLog ? std::pow(most / least, 0.04) : 0.04 * (most - least);
    Ruler x(settable(axis.name + (unit.empty() ? "" : " in " + unit)).toStdString(), "",
            isLog ? least / margin : least - margin, isLog ? most * margin : most + margin,
            isLog ? Ruler::Spacing::Logarithmic : Ruler::Spacing::Linear);
    Ruler y(record.metric->label, record.metric->unit, 0, 1.1 * extentOf(record).value_or(std::pair(0.0, 1.0)).second);
    const double bottom = drawing.size.height() - Ruler::heightBelow;
    y.lay(bottom, 4, 20);
    const QRectF plot(QPointF(y.widthAtLeft(), 4), QPointF(drawing.size.width() - 6, bottom));
    x.lay(plot.left(), plot.right(), 32);
    x.drawBelow(drawing, plot);
    y.drawAtLeft(drawing, plot);
    QPolygonF curve;
    for (std::int64_t point = 0; point < std::ssize(values); ++point) {
        if (const auto figure = figureAt(record, point)) {
            curve << QPointF(x.placeOf(values[point]), y.placeOf(*figure));
        }
    }
    drawing.marks.emplace_back(Outline{curve, {ink().accent, 1}});
    for (const QPointF at : curve.size() <= 50 ? curve : QPolygonF()) {
        drawing.disc(at, 1.7, ink().accent);
    }
}

void drawSweepScale(const SweepRecord& record, std::pair<double, double> extent, Drawing& drawing)
{
    constexpr int shades = 18;
    constexpr double step = 2;
    const QString high = settable(record.metric->text(extent.second));
    const double left = drawing.size.width() - 6 - TextStyle().widthOf(high) - shades * step;
    for (int shade = 0; shade < shades; ++shade) {
        drawing.fill({left + shade * step, 2.5, (shades - shade) * step, 5}, scaleColour(shade / (shades - 1.0)));
    }
    drawing.write({left - 3, 5}, settable(std::string(record.metric->label) + "  " + record.metric->text(extent.first)),
                  {}, Anchor::End);
    drawing.write({drawing.size.width() - 3, 5}, high, {}, Anchor::End);
}

void drawSweepCells(const SweepRecord& record, Drawing& drawing)
{
    const SweepAxis& upward = record.grid.axes.front();
    const SweepAxis& across = record.grid.axes.back();
    const std::int64_t columns = std::ssize(across.values);
    const QRectF plot = QRectF({}, drawing.size).adjusted(50, 12, -8, -Ruler::heightBelow);
    const QSizeF size(plot.width() / columns, plot.height() / std::ssize(upward.values));
    const auto cellOf = [&](std::int64_t point) {
        const auto [row, column] = std::div(point, columns);
        return QRectF(QPointF(plot.left() + column * size.width(), plot.bottom() - (row + 1) * size.height()), size);
    };
    const auto extent = extentOf(record);
    for (std::int64_t point = 0; point < record.grid.pointCount(); ++point) {
        const auto figure = figureAt(record, point);
        const QColor colour = figure ? scaleColour(shadeOf(*figure, *extent)) : ink().inset;
        drawing.fill(cellOf(point), colour);
        const TextStyle style{smallSize, inkOn(colour)};
        const QString text = figure ? settable(record.metric->text(*figure)) : "–";
        if (size.height() > 8 && size.width() > 28 && style.widthOf(text) < size.width()) {
            drawing.write(cellOf(point).center(), text, style, Anchor::Middle);
        }
    }
    std::vector<RowName> names;
    for (std::int64_t row = std::ssize(upward.values) - 1; row >= 0; --row) {
        names.push_back({settable(shortText(upward.values[row])), cellOf(row * columns).center().y()});
    }
    drawRowNames(drawing, names, plot.left() - 3, plot.left() - 14);
    const TextStyle small{smallSize};
    for (std::int64_t column = 0; column < columns; column += static_cast<std::int64_t>(std::ceil(34 / size.width()))) {
        const double x = cellOf(column).center().x();
        const double room = std::min(std::max(size.width(), 33.0), 2 * (drawing.size.width() - x));
        drawing.write({x, plot.bottom() + 6}, small.shortened(settable(shortText(across.values[column])), room), small,
                      Anchor::Middle);
    }
    drawing.write({plot.center().x(), plot.bottom() + 17}, TextStyle().shortened(settable(across.name), plot.width()),
                  {}, Anchor::Middle);
    drawing.writeUpward({5, plot.center().y()}, TextStyle().shortened(settable(upward.name), plot.height()), {},
                        Anchor::Middle);
    if (extent) {
        drawSweepScale(record, *extent, drawing);
    }
}

} // namespace

Drawing sweepFigure(const ExportSubject& subject, const FigureSize& size)
{
    if (!subject.session.sweep) {
        throw InputError(subject.fileName, "", "has no sweep to draw; start one from a field in the window");
    }
    const SweepRecord& record = *subject.session.sweep;
    Drawing drawing;
    drawing.size = {size.width, size.height.value_or(std::min(0.72 * size.width, 120 + 0.2 * size.width))};
    record.grid.axes.size() == 1 ? drawSweepCurve(record, drawing) : drawSweepCells(record, drawing);
    return drawing;
}

} // namespace shardscape::ui::print
