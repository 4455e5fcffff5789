#pragma once

#include "core/regimes/pipelined/group_plans.h"
#include "core/staging/staging_graph.h"

namespace shardscape {

/// One question for the planner.
struct StagingRequest {
    const DeviceOrder* deviceOrder = nullptr;
    /// Those that stages may use, for a microbatch of `copies` batches.
    std::vector<const GroupCosts*> groups{};
    std::int64_t copies = 1;
    int leastReplicas = 1;
    int mostReplicas = INT32_MAX;
    std::optional<int> mostStages{};
    /// Its number of simulated microbatches is left to the caller.
    std::optional<Training> training{};
    /// The share of each accelerator's memory to plan with.
    double memoryShare = 1;
    /// In bytes, however much it has.
    double memoryLimit = unlimited;
    /// Only a slowest stage below this is wanted, in seconds.
    double ceiling = unlimited;
    /// Whether to try only the cuts of one order of the layers, which is much quicker.
    bool rough = false;
    /// In training, whether to plan as if a stage's transfers went on while it computes, as they do while it has other
    /// microbatches at hand.
    bool overlapsTransfers = false;
};

struct Staging {
    StagingRequest request{};
    /// Its pipeline has a planned period, but is not yet paced.
    Plan plan{};
    /// What the planner minimised.
    double slowestStage = 0;
    /// By what factor the simulation may differ from the forecast. It grows with the time that transfers take, as the
    /// forecast knows too little of how they overlap and contend.
    double doubt = 1;
    /// The forecast for one microbatch with nothing in its way.
    Seconds latency{};
    /// As the planner gave it, last stage first.
    std::vector<PlannedStage> chain{};
};

/// Cuts the network into stages with the pipeline planner. Nothing if no chain fits. Safe on any thread.
/// Throws `Cancelled`.
[[nodiscard]] std::optional<Staging> planStaging(const Workspace& workspace, const StagingGraph& graph,
                                                 const StagingRequest& request);

/// A chain of the planner's under a request with the same groups and places. Nothing if a stage does not fit.
[[nodiscard]] std::optional<Staging> stagingOf(const Workspace& workspace, const StagingGraph& graph,
                                               const StagingRequest& request, std::vector<PlannedStage> chain);

/// Those that fit, of the stagings with a few layers moved into a neighbouring stage, or with one stage on another
/// group.
[[nodiscard]] std::vector<Staging> stagingsNear(const Workspace& workspace, const StagingGraph& graph,
                                                const Staging& staging);

} // namespace shardscape
