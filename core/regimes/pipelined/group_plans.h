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
    /// Whether it is one of `conventionalGroupPlans`.
    bool isConventional = false;

    [[nodiscard]] int shards() const { return static_cast<int>(devices.size()); }
};

/// The GPUs of a usual server, within which an engineer keeps tensor parallelism.
constexpr int shardsOfAServer = 8;

/// Which groups to plan for. Each kind and fitting gets groups of 1, 2, 4 and so on.
struct GroupRequest {
    int mostShards = 1;
    /// About what the network needs in all.
    Bytes footprint{};
    /// For every size, and with every plan whatever the memory, so that better hardware never has fewer to choose from.
    bool isThorough = false;
};

/// The network whole on one accelerator, and tensor parallelism: each layer is spread as widely as it can be with no
/// weight held twice. Of those plans it takes the step model's best, which for a transformer is like Megatron's. Where
/// the footprint exceeds an accelerator's memory, it adds the one that gathers, and so keeps, the fewest activations.
[[nodiscard]] std::vector<GroupPlan> conventionalGroupPlans(const Workspace& workspace, const DeviceOrder& deviceOrder,
                                                            const GroupRequest& request);

/// Adds the step model's best plans, while more accelerators gain time or are needed for memory. Where the footprint
/// exceeds an accelerator's memory, a second plan gives up some time to copy fewer weights.
void addFastGroupPlans(const Workspace& workspace, const DeviceOrder& deviceOrder, const GroupRequest& request,
                       std::vector<GroupPlan>& plans);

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
