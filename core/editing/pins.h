#pragma once

#include "core/mapper/mapper.h"

namespace shardscape {

[[nodiscard]] Pin pinOf(const System& system, const Shard& shard);

/// Removes the pins that a search would refuse: their layer or accelerators are gone, their split no longer suits the
/// layer, or a node that does not forward has come between their accelerators.
void dropBrokenPins(std::map<std::string, Pin>& pins, const Network& network, const System& system);

} // namespace shardscape
