#pragma once

#include "core/mapper/improve/memory_fit.h"

namespace shardscape {

/// Tries the plan in which each layer that depends on just one input runs beside where that arrives, and returns the
/// better of the two. The step model would never propose it, as it cannot see that those layers then run side by side.
[[nodiscard]] Incumbent betterNearInputs(const Workspace& workspace, const Incumbent& incumbent);

} // namespace shardscape
