#include "ui/report/guides.h"

#include "core/present/wording.h"
#include "ui/look/painting.h"
#include "ui/look/text.h"

#include <algorithm>
#include <cmath>

namespace shardscape::ui::print {
namespace {

constexpr double tickLength = 2;

TextStyle tickStyle()
{
    return {.colour = ink().compute};
}

/// The multiple of a base unit in which `value` is a handy number, and its symbol.
std::pair<double, QString> handyUnit(std::string_view unit, double value)
{
    const auto choose = [&](double base, const QStringList& prefixes, int none) {
        const double power =
            std::clamp<double>(std::floor(std::log(value) / std::log(base)), -none, prefixes.size() - 1 - none);
        return std::pair(std::pow(base, power), prefixes[static_cast<int>(power) + none] + qt(unit));
    };
    if (unit == "B") {
        return choose(1024, {"", "Ki", "Mi", "Gi", "Ti"}, 0);
    }
    if (unit == "s") {
        return choose(1000, {"n", "µ", "m", ""}, 3);
    }
    if (unit == "J" || unit == "W") {
        return choose(1000, {"n", "µ", "m", "", "k", "M"}, 3);
    }
    return {1, unit.starts_with('/') ? "1" + qt(unit) : qt(unit)};
}

std::vector<double> logarithmicTicks(double low, double high, double room)
{
    const double decades = std::log10(high / low);
    const int stride = static_cast<int>(std::ceil(decades / room));
    const std::vector<double> factors = room >= 2.4 * decades   ? std::vector{1.0, 2.0, 5.0}
                                        : room >= 1.7 * decades ? std::vector{1.0, 3.0}
                                                                : std::vector{1.0};
    std::vector<double> ticks;
    for (int power = static_cast<int>(std::floor(std::log10(low))); std::pow(10.0, power) <= high; power += stride) {
        for (const double factor : factors) {
            ticks.push_back(factor * std::pow(10.0, power));
        }
    }
    std::erase_if(ticks, [&](double tick) { return tick < low || tick > high; });
    return ticks;
}

void drawSwatch(Drawing& drawing, const Key& key, QPointF left)
{
    if (key.shape == Key::Shape::Box) {
        drawing.fill({left.x(), left.y() - 3, 6, 6}, key.colour, 1);
    } else if (key.shape == Key::Shape::Dot) {
        drawing.disc(left + QPointF(3, 0), 1.6, key.colour);
    } else if (key.shape == Key::Shape::Line) {
        drawing.line(left, left + QPointF(12, 0), {key.colour, key.stroke.width, key.stroke.dash, key.stroke.gap});
    }
}

} // namespace

Ruler::Ruler(std::string_view label, std::string_view unit, double low, double high, Spacing spacing)
    : m_low(low), m_high(high > low ? high : low + 1), m_spacing(spacing)
{
    const auto [factor, symbol] = handyUnit(unit, spacing == Spacing::Linear ? m_high : std::sqrt(m_low * m_high));
    QStringList notes{symbol, spacing == Spacing::Logarithmic ? "log scale" : ""};
    notes.removeAll("");
    m_unit = factor;
    m_title = qt(label) + (notes.isEmpty() ? "" : " (" + notes.join(", ") + ")");
}

void Ruler::lay(double from, double to, double tickGap)
{
    m_from = from;
    m_to = to;
    const double room = std::max(std::abs(to - from) / tickGap, 2.5);
    const double low = m_low / m_unit;
    const double high = m_high / m_unit;
    if (m_spacing == Spacing::Logarithmic) {
        m_ticks = logarithmicTicks(low, high, room);
        return;
    }
    m_ticks.clear();
    const double step = roundStep((high - low) / room);
    for (int index = static_cast<int>(std::ceil(low / step)); index * step <= high * (1 + 1e-9); ++index) {
        m_ticks.push_back(index * step);
    }
}

double Ruler::placeOf(double value) const
{
    const double share = m_spacing == Spacing::Linear ? (value - m_low) / (m_high - m_low)
                                                      : std::log(value / m_low) / std::log(m_high / m_low);
    return m_from + share * (m_to - m_from);
}

QString Ruler::tickText(double value) const
{
    const bool large = m_high / m_unit >= 20'000 && value >= 1000;
    return withoutTrailingZeros(qt(large ? withPrefix(value, "") : threeDigits(value))).remove(' ');
}

double Ruler::widthAtLeft() const
{
    double widest = 0;
    for (const double tick : m_ticks) {
        widest = std::max(widest, tickStyle().widthOf(tickText(tick)));
    }
    return widest + labelSize + 9;
}

void Ruler::drawBelow(Drawing& drawing, const QRectF& plot) const
{
    for (const double tick : m_ticks) {
        const double x = placeOf(tick * m_unit);
        const double half = tickStyle().widthOf(tickText(tick)) / 2;
        drawing.line({x, plot.top()}, {x, plot.bottom()}, {ink().border, 0.3});
        drawing.line({x, plot.bottom()}, {x, plot.bottom() + tickLength}, {ink().compute, 0.5});
        drawing.write({std::min(x, drawing.size.width() - half - 0.5), plot.bottom() + 7.5}, tickText(tick),
                      tickStyle(), Anchor::Middle);
    }
    drawing.line(plot.bottomLeft(), plot.bottomRight(), {ink().compute, 0.5});
    drawing.write({plot.center().x(), plot.bottom() + 18}, TextStyle().shortened(m_title, plot.width()), {},
                  Anchor::Middle);
}

void Ruler::drawAtLeft(Drawing& drawing, const QRectF& plot, double titleAt) const
{
    for (const double tick : m_ticks) {
        const double y = placeOf(tick * m_unit);
        drawing.line({plot.left(), y}, {plot.right(), y}, {ink().border, 0.3});
        drawing.line({plot.left() - tickLength, y}, {plot.left(), y}, {ink().compute, 0.5});
        drawing.write({plot.left() - 4, y}, tickText(tick), tickStyle(), Anchor::End);
    }
    drawing.line(plot.topLeft(), plot.bottomLeft(), {ink().compute, 0.5});
    drawing.writeUpward({titleAt + labelSize / 2 + 1, plot.center().y()},
                        TextStyle().shortened(m_title, plot.height() + 16), {}, Anchor::Middle);
}

Drawing legendOf(const std::vector<Key>& keys, double width)
{
    constexpr double lineHeight = 10;
    constexpr int mostLines = 4;
    const TextStyle style;
    Drawing legend;
    QPointF next(1, lineHeight / 2);
    for (const Key& key : keys) {
        const double swatch = key.shape == Key::Shape::None ? 0 : key.shape == Key::Shape::Line ? 15 : 8.5;
        const QString name = style.shortened(key.name, width - swatch - 14);
        const double needed = swatch + style.widthOf(name);
        const bool lastLine = next.y() > (mostLines - 1) * lineHeight;
        if (lastLine && next.x() + needed > width - 12) {
            legend.write({std::min(next.x(), width - 8), next.y()}, "…");
            break;
        }
        if (next.x() + needed + (lastLine || next.x() == 1 ? 0 : key.followers) > width - 1) {
            next = {1, next.y() + lineHeight};
        }
        drawSwatch(legend, key, next);
        legend.write(next + QPointF(swatch, 0), name, style);
        next.rx() += needed + (key.shape == Key::Shape::None ? 4 : 8);
    }
    legend.size = {width, keys.empty() ? 0 : next.y() + lineHeight / 2};
    return legend;
}

std::vector<Key> designKeys(const Schedule& schedule)
{
    const IdVector<DesignId, QColor> colours = ink().coloursOf(schedule.system());
    std::vector<Key> keys;
    for (const auto& [design, nodes] : nodesByDesign(schedule.plan())) {
        keys.push_back({settable(schedule.system().designs[design].name), colours[design]});
    }
    return keys;
}

IdVector<NodeId, QColor> nodeColours(const Schedule& schedule)
{
    const IdVector<DesignId, QColor> ofDesign = ink().coloursOf(schedule.system());
    IdVector<NodeId, QColor> colours;
    std::ranges::transform(schedule.plan().configuration, std::back_inserter(colours),
                           [&](DesignId design) { return design.valid() ? ofDesign[design] : ink().solid; });
    return colours;
}

IdVector<LayerId, int> layerNumbers(const Network& network)
{
    IdVector<LayerId, int> numbers;
    int count = 0;
    for (const Layer& layer : network.layers) {
        numbers.add(layer.isBoundary() ? 0 : ++count);
    }
    return numbers;
}

double widthOfNames(const std::vector<RowName>& names, double most)
{
    double widest = 0;
    for (const RowName& name : names) {
        widest = std::max(widest, tickStyle().widthOf(name.text));
    }
    return std::min(widest + 0.1, most);
}

void drawRowNames(Drawing& drawing, const std::vector<RowName>& names, double right, double width)
{
    const double pitch = names.size() > 1 ? names[1].middle - names[0].middle : labelSize;
    TextStyle style = tickStyle();
    style.size = pitch >= labelSize ? labelSize : smallSize;
    std::size_t every = 1; // A power of two, which tends to fall on the first of a cluster or of a mesh's row.
    while (pitch * static_cast<double>(every) < (every == 1 ? smallSize : labelSize + 2) && every < names.size()) {
        every *= 2;
    }
    for (std::size_t row = 0; row < names.size(); row += every) {
        const double lowered = std::max(0.0, (style.size - pitch) / 2); // So that it stays clear of the rows above.
        if (row == 0 || names[row].middle + lowered + style.size / 2 <= names.back().middle + pitch / 2 + 0.01) {
            drawing.write({right, names[row].middle + lowered}, style.shortened(names[row].text, width), style,
                          Anchor::End);
        }
    }
}

} // namespace shardscape::ui::print
