#pragma once

#include "core/hardware/fabric.h"
#include "core/plan/plan.h"

namespace shardscape {

struct Alternative {
    Shard shard;
    /// What it adds to the plan's step-model latency when no other layer changes. It may be negative.
    Seconds extra;
};

/// The `count` best other ways to run one layer on the plan's accelerators, best first. Memory is not considered.
[[nodiscard]] std::vector<Alternative> alternatives(const Network& network, const Fabric& fabric, const Plan& plan,
                                                    LayerId layer, std::size_t count);

} // namespace shardscape
