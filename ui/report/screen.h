#pragma once

#include "ui/report/drawing.h"

class QPainter;

namespace shardscape::ui::print {

/// Pixels to a point in the window, which gives the two sizes of text 11 and 10 pixels.
constexpr double screenScale = 5.0 / 3;

/// Paints a drawing in the window: on whole pixels, so that it is sharp, and fast enough to do so for each frame.
void paintOnScreen(QPainter& painter, const Drawing& drawing);

} // namespace shardscape::ui::print
