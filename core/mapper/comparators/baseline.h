#pragma once

#include "core/mapper/simulated_plan.h"

namespace shardscape {

/// The baseline of MARS (Shen et al., DAC 2023). The clusters take equal shares of the layers with MACs, each with the
/// design that computes its share fastest, and every layer is split along its two longest loops.
/// It needs no candidate sets.
[[nodiscard]] SimulatedPlan baselinePlan(const Workspace& workspace);

} // namespace shardscape
