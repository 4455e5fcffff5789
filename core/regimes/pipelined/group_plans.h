#pragma once

#include "core/mapper/workspace.h"
#include "core/staging/device_order.h"

namespace shardscape {

/// The whole network, sharded over one group of like accelerators. A stage takes its layers' shards from such a plan,
/// and puts each replica on a group of the same kind and size.
struct GroupPlan {
    NodeId kind{};
    Fitting fitting{};
    /// In file order.
    std::vector<NodeId> devices{};
    Plan plan{};

    [[nodiscard]] int shards() const { return static_cast<int>(devices.size()); }
};

/// For each kind and fitting, the step model's best plan on groups of 1, 2, 4 and so on, while more accelerators gain
/// time or are needed for memory. `footprint` is about what the network needs in all. Where that exceeds a group's
/// memory, a second plan copies as little as it can.
[[nodiscard]] std::vector<GroupPlan> findGroupPlans(const Workspace& workspace, const DeviceOrder& deviceOrder,
                                                    int mostShards, Bytes footprint);

/// What the layers cost under a group's plan, at one size of microbatch. Times are in seconds, and memory is in bytes
/// on the accelerator that holds most.
struct GroupCosts {
    enum Column { Forward, Backward, Update, Weights, OptimizerState, Kept, ColumnCount };

    const GroupPlan* group = nullptr;
    IdVector<LayerId, std::array<double, ColumnCount>> layers{};
    /// What each layer needs only while it runs.
    IdVector<LayerId, double> scratch{};
};

/// A layer's time is by how much it moves the end of a simulated run, so branches that overlap count once.
[[nodiscard]] GroupCosts streamCosts(const Workspace& workspace, const Network& microbatch, const GroupPlan& group);

/// Picks the tensors that stay on chip, to fill that share of the buffers, where designs can keep any.
void keepOnChipWhatFits(const Network& microbatch, const System& system, double share, Plan& plan);

} // namespace shardscape
