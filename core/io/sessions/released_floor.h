#pragma once

#include "core/hardware/system.h"
#include "core/workload/network.h"

namespace shardscape {

/// The looser floor that release 0.1 stored in its sessions. It serves only to tell whether one of them was edited.
[[nodiscard]] Seconds releasedFloor(const Network& network, const System& system);

} // namespace shardscape
