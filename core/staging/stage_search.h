#pragma once

#include "core/mapper/solution_pool.h"
#include "core/simulate/evaluation.h"
#include "core/staging/staging.h"

namespace shardscape {

/// What the searches for throughput and for training work with.
struct StageSearch {
    const Workspace& workspace;
    const SearchSettings& settings;
    SolutionPool& solutions;
    StagingGraph graph;
    DeviceOrder everything;
    /// Of each order of the kinds, the most accelerators that the budget allows. Then ever fewer, for the front.
    std::vector<DeviceOrder> deviceOrders{};
    /// How many of `deviceOrders` are of the full size.
    std::size_t fullOrders = 0;
};

/// A simulated pipeline. Its simulated plan has no solution if the plan is not one that could run.
struct SimulatedPipeline {
    SimulatedPlan simulated{};
    Evaluation evaluation{};
};

[[nodiscard]] SimulatedPipeline simulatePipeline(const Workspace& workspace, Plan plan);

/// The network on `copies` batches at once, unless its shapes cannot grow that far.
[[nodiscard]] std::optional<Network> microbatchOf(const Network& network, std::int64_t copies);

/// The choices of groups to plan with: all, and where the budgets limit what the hardware costs, each fitting alone.
[[nodiscard]] std::vector<std::vector<const GroupCosts*>> groupChoices(const Budgets& budgets,
                                                                       const std::vector<GroupCosts>& costs);

/// Simulates the most promising stagings, and those that the forecasts put on the front, and records them. `run` gives
/// the simulated plans of one. A staging that overflows is planned again with less memory.
void simulateStagings(const StageSearch& search, std::vector<Staging> stagings,
                      const std::function<std::vector<SimulatedPlan>(const Staging&)>& run);

// Each tries groups of up to that many shards.
void searchStreams(const StageSearch& search, int mostShards);
void searchTraining(const StageSearch& search, int mostShards);

/// The plan as a single stage, at the shortest interval that it keeps up with, and at any that a latency limit needs.
[[nodiscard]] std::vector<SimulatedPlan> streamAsOneStage(const StageSearch& search, const Solution& solution);

} // namespace shardscape
