#pragma once

#include "core/present/charts/system_chart.h"

namespace shardscape::chart {

/// Makes one box of the copies of a node that share a position, and one wire of their links. If there are any, each
/// group gets a frame.
void stackCopies(SystemChart& chart, const System& system);

} // namespace shardscape::chart
