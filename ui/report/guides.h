#pragma once

#include "core/analysis/schedule.h"
#include "core/cost/metrics.h"
#include "ui/report/drawing.h"

// What tells a reader how to read a figure: axes, legends and the names of rows.
namespace shardscape::ui::print {

/// Maps values to places along one side of a plot.
class Ruler {
public:
    enum class Spacing { Linear, Logarithmic };

    /// `unit` is a base unit, which gets the prefix that suits the range.
    Ruler(std::string_view label, std::string_view unit, double low, double high, Spacing spacing = Spacing::Linear);

    /// Says where `low` and `high` lie, and chooses ticks that are about `tickGap` apart or more.
    void lay(double from, double to, double tickGap);

    [[nodiscard]] double placeOf(double value) const;
    [[nodiscard]] bool covers(double value) const { return value >= m_low && value <= m_high; }
    /// The room that ticks and title take to the left of a plot. Requires `lay`.
    [[nodiscard]] double widthAtLeft() const;
    static constexpr double heightBelow = 23;

    /// Each also draws grid lines across the plot, so call it before drawing the data.
    void drawBelow(Drawing& drawing, const QRectF& plot) const;
    void drawAtLeft(Drawing& drawing, const QRectF& plot, double titleAt = 0) const;

private:
    [[nodiscard]] QString tickText(double value) const;

    QString m_title;
    double m_low;
    double m_high;
    Spacing m_spacing;
    /// The value of the unit in the title.
    double m_unit = 1;
    double m_from = 0;
    double m_to = 1;
    std::vector<double> m_ticks;
};

/// One entry of a legend.
struct Key {
    enum class Shape { Box, Line, Dot, None };

    QString name;
    QColor colour{};
    Shape shape = Shape::Box;
    /// For a line. Its colour is ignored.
    Stroke stroke{.width = 1.2};
    /// The room that it needs on its line for the keys that belong with it.
    double followers = 0;
};

/// In as many lines as the width needs, up to four.
[[nodiscard]] Drawing legendOf(const std::vector<Key>& keys, double width);

/// One for each design that the plan uses.
[[nodiscard]] std::vector<Key> designKeys(const Schedule& schedule);
/// By node: the colour of its design, or the colour of the host.
[[nodiscard]] IdVector<NodeId, QColor> nodeColours(const Schedule& schedule);

/// By layer, its number among those that users see, from 1. Zero for a boundary.
[[nodiscard]] IdVector<LayerId, int> layerNumbers(const Network& network);

struct RowName {
    QString text;
    double middle = 0;
};

/// The room that the names need, up to `most`.
[[nodiscard]] double widthOfNames(const std::vector<RowName>& names, double most);
/// Ends each at `right`. The rows must be evenly spaced; if they are thinner than text, every few are named.
void drawRowNames(Drawing& drawing, const std::vector<RowName>& names, double right, double width);

} // namespace shardscape::ui::print
