#pragma once

#include "core/mapper/simulated_plan.h"

namespace shardscape {

/// After H2H (Zhang et al., DAC 2022), with no sharding. It places each layer where it finishes earliest, keeps as many
/// weights local as fit, and then moves layers to their neighbours' accelerators while the simulated latency falls.
/// It needs no candidate sets. Once `patience` runs out, it makes no more moves.
[[nodiscard]] SimulatedPlan wholeLayerPlan(const Workspace& workspace, const Cancellation& patience = {});

} // namespace shardscape
