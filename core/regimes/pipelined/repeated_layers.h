#pragma once

#include "core/mapper/space/layer_graph.h"
#include "core/simulate/task_graph.h"

namespace shardscape {

/// The tasks of a forward pass, in which layers that repeat one another are built once.
struct FoldedPass {
    /// The first layer that has the same tasks and allocations. Invalid for a boundary.
    IdVector<LayerId, LayerId> exampleOf{};
    /// Whole for each example. What it has of other layers is only their context, and may be incomplete.
    TaskGraph graph{};
};

/// Layers repeat one another if they have the same class, shard and trait, and get their operands in the same way from
/// layers of the same traits. `traits` stand for whatever else the caller must keep apart.
[[nodiscard]] FoldedPass foldPass(const Network& network, const LayerGraph& layers, const Fabric& fabric,
                                  const Plan& plan, const IdVector<LayerId, int>& traits,
                                  const Cancellation& cancellation);

} // namespace shardscape
