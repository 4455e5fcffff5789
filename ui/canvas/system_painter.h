#pragma once

#include "ui/canvas/system_scene.h"
#include "ui/report/drawing.h"

#include <QPainter>

#include <set>

namespace shardscape::ui {

struct SystemHighlights {
    std::set<NodeId> selectedNodes{};
    std::set<LinkId> selectedLinks{};
    /// Those that the selected layer uses, or that a backing ties to the selected nodes.
    std::set<NodeId> litNodes{};
    std::set<LinkId> litLinks{};
    /// Whether the plan's figures are out of date.
    bool stale = false;
};

struct SystemView {
    /// To points. It may only scale and move.
    QTransform toPage{};
    /// The part of the scene that is drawn.
    QRectF visible{};
    /// By how much the scene's accelerators are larger than usual.
    double growth = 1;
    double largestText = 100;
};

/// With less detail, the smaller the view makes it.
[[nodiscard]] print::Drawing drawSystem(const SystemScene& scene, const SystemView& view, const Theme& colours,
                                        const SystemHighlights& highlights = {});

/// Paints what of that drawing falls within `area` of the window.
void paintSystem(QPainter& painter, const QRectF& area, const SystemScene& scene, const QTransform& toScreen,
                 const Theme& colours, const SystemHighlights& highlights = {});

} // namespace shardscape::ui
