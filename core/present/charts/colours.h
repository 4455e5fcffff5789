#pragma once

#include "core/analysis/schedule.h"

// The descriptions of charts. They say what is shown, and leave where and how large to the window and the figures.
namespace shardscape::chart {

/// What a colour means. A theme says what it looks like.
enum class Ink { Text, Muted, Faint, Accent, Better, Alarm, Compute, Dram, Transfer, Link, Solid, Palette, Scale };

/// The number of hues that tell designs or stages apart.
constexpr std::size_t paletteSize = 8;

struct Colour {
    Ink ink = Ink::Text;
    /// Below 1, the background shows through.
    double strength = 1;
    /// Which hue of the palette, or where on the scale from 0 to 1.
    double place = 0;

    bool operator==(const Colour&) const = default;
};

enum class Marker { None, Box, Line, Dot, Disc, Diamond, Square, Ring, Halo };

/// One entry of a legend.
struct Key {
    std::string name{};
    Colour colour{};
    Marker marker = Marker::Box;
    /// The number of a line's pattern. 0 is solid.
    int dash = 0;
};

/// The legend of `Ink::Scale`, with the texts of its ends.
struct ColourScale {
    std::string label;
    std::string low;
    std::string high;
};

[[nodiscard]] Colour stageColour(int stage);
/// Each design has its template's hue if that is still free, and otherwise a spare one.
[[nodiscard]] IdVector<DesignId, Colour> designColours(const System& system);
/// The colour of the design that the plan gives each node, or else that of the host.
[[nodiscard]] IdVector<NodeId, Colour> nodeColours(const Schedule& schedule);
/// One for each design that the plan uses.
[[nodiscard]] std::vector<Key> designKeys(const Schedule& schedule);

} // namespace shardscape::chart
