#pragma once

#include "core/present/charts/colours.h"

#include <QColor>
#include <QFont>
#include <QIcon>

#include <array>

namespace shardscape::ui {

/// Every colour, by its meaning. The hues are those of Okabe and Ito's colour-blind-safe palette, and a few more.
struct Theme {
    bool dark = false;

    QColor window;
    QColor card;
    /// Buttons, and the empty part of a bar.
    QColor inset;
    QColor border;
    QColor text;
    QColor muted;
    QColor faint;
    /// What is selected, and the background of a selected row.
    QColor accent;
    QColor highlight;
    QColor better;
    /// Faults, the critical path and figures that got worse.
    QColor alarm;

    QColor compute;
    QColor dram;
    /// Transfers, and waiting for them.
    QColor transfer;
    QColor link;
    /// The host and switches.
    QColor solid;
    std::array<QColor, chart::paletteSize> designs;

    [[nodiscard]] QColor of(const chart::Colour& colour) const;
    /// The colour that the first design of this template gets.
    [[nodiscard]] QColor colourOf(const Engine& engine) const { return designs.at(engine.index() % designs.size()); }
    [[nodiscard]] IdVector<DesignId, QColor> coloursOf(const System& system) const;
};

[[nodiscard]] const Theme& lightTheme();
[[nodiscard]] const Theme& darkTheme();
/// The one that was last applied.
[[nodiscard]] const Theme& theme();
/// Styles the whole application. Widgets get a `QEvent::StyleChange`.
void applyTheme(const Theme& chosen);

[[nodiscard]] QFont uiFont(int pixels = 12, QFont::Weight weight = QFont::Normal);
/// `amount` of `over` on top of `under`.
[[nodiscard]] QColor blend(const QColor& under, const QColor& over, double amount);
/// Black or white, whichever reads better on the colour.
[[nodiscard]] QColor inkOn(const QColor& background);
/// The viridis scale, from 0 to 1.
[[nodiscard]] QColor scaleColour(double fraction);
[[nodiscard]] QIcon applicationIcon();

} // namespace shardscape::ui
