#pragma once

#include "core/mapper/solution_pool.h"
#include "core/regimes/pipelined/staging.h"
#include "core/simulate/evaluation.h"
#include "core/study/study.h"

namespace shardscape {

/// How far one round of a search looks.
enum class Breadth : bool {
    /// Data, tensor and pipeline parallelism and their products, until one plan keeps the limits. That is quick.
    Conventional,
    Full,
};

/// What a search remembers beside its pool.
struct StageFindings {
    /// The plans of conventional stagings that were simulated, as the planner gave them.
    std::vector<Plan> tried{};
    /// The best plan within the limits that `isSynchronous`.
    SolutionPtr synchronous{};
};

/// What the searches for throughput and for training work with.
struct StageSearch {
    const Workspace& workspace;
    const Study& study;
    SolutionPool& solutions;
    StageFindings& findings;
    const StagingGraph& graph;
    DeviceOrder everything;
    /// Of each order of the kinds, the most accelerators that the limits allow. Then ever fewer, for the front.
    std::vector<DeviceOrder> deviceOrders{};
    /// How many of `deviceOrders` are of the full size.
    std::size_t fullOrders = 0;

    /// In the pool and in the findings. For the searching thread only.
    void record(const SimulatedPlan& simulated) const;
};

/// A simulated pipeline. It has no solution if the plan is not one that could run.
struct SimulatedPipeline {
    SimulatedPlan simulated{};
    Evaluation evaluation{};
};

[[nodiscard]] SimulatedPipeline simulatePipeline(const Workspace& workspace, Plan plan);

/// The network on `copies` batches at once, unless its shapes cannot grow that far.
[[nodiscard]] std::optional<Network> microbatchOf(const Network& network, std::int64_t copies);

/// The choices of groups to plan with: all, and where the goal minds what the hardware is, each fitting alone.
[[nodiscard]] std::vector<std::vector<const GroupCosts*>> groupChoices(const Goal& goal,
                                                                       const std::vector<GroupCosts>& costs);

/// Gives the simulated plans of a staging.
using StagingRun = std::function<std::vector<SimulatedPlan>(const Staging&)>;

struct TriedStaging {
    Staging staging{};
    /// The most of its plans that fit and keep the limits. Zero if there is none.
    double throughput = 0;
    std::size_t tasks = 0;
};

/// Simulates the stagings in parallel and records their plans, even if a cancellation stops some of them. One that
/// overflows is planned again with less memory. Throws `Cancelled`.
[[nodiscard]] std::vector<TriedStaging> simulateTogether(const StageSearch& search, std::vector<Staging> stagings,
                                                         const StagingRun& run);

/// Simulates the most promising stagings, and those that the forecasts put on the front.
void simulateStagings(const StageSearch& search, Breadth breadth, std::vector<Staging> stagings, const StagingRun& run);

/// Whether the goal is about the hardware's cost or its kinds, and not only about how much of it there is.
[[nodiscard]] bool mindsHardware(const Goal& goal);

/// Whether the fastest pipeline within some budgets answers the goal.
[[nodiscard]] bool seeksOnlySpeed(const Goal& goal);

/// Whether to plan for every size and option, and to simulate all that is planned: as the space is small enough.
[[nodiscard]] bool triesEveryStaging(const Study& study);

/// Whether plans are so quick to find and to simulate that the search can doubt its forecasts: it plans for every size
/// of group and of system, simulates plans that seem clearly worse, and polishes the best.
[[nodiscard]] bool isSmall(const Study& study);

/// The most memory to plan an accelerator with, in bytes: what the goal allows, and then no limit. The planner's
/// estimate errs on the safe side, so plans without the limit may still keep it. Otherwise they show that it binds.
[[nodiscard]] std::vector<double> memoryLimitsOf(const Goal& goal);

} // namespace shardscape
