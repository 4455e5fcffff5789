#include "core/regimes/training/training_search.h"

#include "core/base/parallel.h"
#include "core/base/required.h"
#include "core/regimes/pipelined/one_stage.h"
#include "core/regimes/pipelined/pipeline_rules.h"
#include "core/regimes/pipelined/training_work.h"
#include "core/regimes/training/training_sweep.h"

#include <algorithm>
#include <utility>

namespace shardscape {
namespace {

/// Weights that several shards hold need their gradients summed even with one replica.
Seconds updateTime(const TrainingWork& work, const Configuration& configuration, Traffic& traffic)
{
    Flows rings;
    for (const auto& [holders, bytes] : work.weightsByHolders) {
        const auto size = static_cast<double>(holders.size());
        for (std::size_t place = 0; place < holders.size() && size > 1; ++place) {
            rings[{holders[place], holders[(place + 1) % holders.size()]}] += bytes * (2 * (size - 1) / size);
        }
    }
    return updateWork(work, configuration, traffic).time + timeAlone(rings, traffic);
}

GroupCosts trainingCosts(const Workspace& workspace, const Network& microbatch, const GroupPlan& group,
                         Optimizer optimizer)
{
    const Fabric& fabric = workspace.tables.fabric();
    const std::size_t count = microbatch.layers.size();
    IdVector<LayerId, int> stageOf;
    std::ranges::for_each(microbatch.layers,
                          [&](const Layer& layer) { stageOf.push_back(layer.isBoundary() ? -1 : 0); });
    const LayerWork all =
        trainingWork(microbatch, workspace.graph(), fabric, group.plan, stageOf, optimizer, workspace.cancellation);
    Traffic traffic(fabric);
    GroupCosts costs{&group, decltype(GroupCosts::layers)(count), IdVector<LayerId, double>(count)};
    for (const auto& [layer, work] : all.ofExamples) {
        costs.layers[layer] = {work.forward.time.value,
                               work.backward.time.value,
                               updateTime(work, group.plan.configuration, traffic).value,
                               mostOwned(work.weights).value,
                               mostOwned(work.optimizerState).value,
                               mostOwned(work.kept).value};
        costs.scratch[layer] = mostOwned(work.scratch).value;
    }
    for (const LayerId layer : microbatch.layers.ids()) {
        if (const LayerId example = all.exampleOf[layer]; example.valid()) {
            costs.layers[layer] = costs.layers[example];
            costs.scratch[layer] = costs.scratch[example];
        }
    }
    return costs;
}

std::vector<GroupPlan> trainingGroups(const StageSearch& search, Breadth breadth)
{
    constexpr int mostShards = 2 * shardsOfAServer; // Past this, tensor parallelism rarely pays.
    constexpr double footprintOverWeights = 16;     // With gradients, the optimiser's state and activations.
    const Workspace& workspace = search.workspace;
    if (breadth == Breadth::Conventional) {
        return conventionalGroupPlans(workspace, search.everything, {shardsOfAServer});
    }
    const GroupRequest request{mostShards, workspace.network().weightBytes * footprintOverWeights,
                               isSmall(search.study)};
    std::vector<GroupPlan> groups = conventionalGroupPlans(workspace, search.everything, request);
    addFastGroupPlans(workspace, search.everything, request, groups);
    return groups;
}

/// For each size of microbatch that any device order tries, unless the network's shapes cannot grow that far. It leaves
/// out the groups that are too large for the replicas that the size is tried with.
TrainingTables tabulate(const StageSearch& search, const std::vector<GroupPlan>& groups)
{
    std::map<std::int64_t, int> mostShards;
    for (const DeviceOrder& order : search.deviceOrders) {
        for (const BatchDivision division : divisionsFor(search.study, order.size())) {
            mostShards[division.copies] = std::max(mostShards[division.copies], order.size() / division.replicas);
        }
    }
    const Optimizer optimizer = trainingSettingsOf(search.study).optimizer;
    TrainingTables tables;
    for (const auto& [copies, most] : mostShards) {
        std::vector<const GroupPlan*> usable;
        for (const GroupPlan& group : groups) {
            if (group.shards() <= most) {
                usable.push_back(&group);
            }
        }
        if (const auto microbatch = microbatchOf(search.workspace.network(), copies)) {
            tables[copies] = parallelMap(usable.size(), [&](std::size_t index) {
                return trainingCosts(search.workspace, *microbatch, *usable[index], optimizer);
            });
        }
    }
    return tables;
}

/// About how many tasks are simulated for each microbatch of a replica.
std::int64_t tasksPerMicrobatch(const Pipeline& pipeline)
{
    std::int64_t tasks = 0;
    for (const Stage& stage : pipeline.stages) {
        const auto shards = std::ssize(stage.replicas.front());
        tasks += 4 * shards * shards * std::ssize(stage.replicas) * simulatedBatches(required(pipeline.training));
    }
    return tasks;
}

/// The whole batch, unless that would take very many tasks.
int microbatchesToSimulate(const Pipeline& pipeline)
{
    constexpr std::int64_t mostTasks = 150'000; // Dozens of plans are simulated, so each gets a fraction of a second.
    const auto affordable = std::max(mostTasks / tasksPerMicrobatch(pipeline), 4 * std::ssize(pipeline.stages));
    return static_cast<int>(
        std::min<std::int64_t>({affordable, required(pipeline.training).microbatches, maxSimulatedMicrobatches}));
}

/// A pipeline's tasks grow with the square of its depth. The first plan must come soon, so one that takes seconds to
/// simulate gives way to a lighter one that is nearly as fast.
void dropSlowToSimulate(std::vector<Staging>& stagings)
{
    constexpr double nearlyAsFast = 1.15; // What tensor parallelism within a server costs a large transformer.
    constexpr std::int64_t quickTasks = 1'000'000;
    const auto periodOf = [](const Staging& one) { return required(one.plan.pipeline).plannedPeriod; };
    const auto tasksOf = [](const Staging& one) {
        return tasksPerMicrobatch(required(one.plan.pipeline)) * microbatchesToSimulate(required(one.plan.pipeline));
    };
    const auto fastest = std::ranges::min_element(stagings, {}, periodOf);
    std::int64_t lightest = INT64_MAX;
    for (const Staging& one : stagings) {
        lightest = periodOf(one) <= periodOf(*fastest) * nearlyAsFast ? std::min(lightest, tasksOf(one)) : lightest;
    }
    std::erase_if(stagings, [&](const Staging& one) { return tasksOf(one) > std::max(lightest, quickTasks); });
}

std::vector<SimulatedPlan> runTraining(const StageSearch& search, const Staging& staging)
{
    Plan plan = staging.plan;
    required(required(plan.pipeline).training).simulated = microbatchesToSimulate(required(plan.pipeline));
    const SimulatedPlan simulated = simulatePipeline(search.workspace, std::move(plan)).simulated;
    return simulated.solution ? std::vector{simulated} : std::vector<SimulatedPlan>();
}

/// When nothing fits, a plan for the least memory that would do shows by how much.
void reportShortage(const StageSearch& search, const TrainingTables& tables, StagingRequest request)
{
    const TrainingTables smallest{*tables.begin()};
    // A near miss is worth knowing to a fifth. A hopeless one only needs its order of magnitude.
    for (; request.memoryShare < 1e12; request.memoryShare *= request.memoryShare < 16 ? 1.2 : 4) {
        if (const auto stagings = sweepTraining(search, smallest, request, Breadth::Full); !stagings.empty()) {
            for (const SimulatedPlan& simulated : runTraining(search, stagings.back())) {
                search.record(simulated);
            }
            return;
        }
    }
}

} // namespace

void trainAsOneStage(const StageSearch& search, const std::vector<SolutionPtr>& plans)
{
    const TrainingSettings settings = trainingSettingsOf(search.study);
    const Network& network = search.workspace.network();
    const std::set<BatchDivision> divisions = divisionsFor(search.study, 1);
    constexpr double passesPerTraining = 3; // Forward, and backward for the inputs and for the weights.
    std::vector<Staging> stagings;
    // The smallest microbatch takes the least memory, and a middling one spreads most of the overheads.
    for (const BatchDivision division :
         std::set{*divisions.begin(), *std::next(divisions.begin(), std::ssize(divisions) / 2)}) {
        for (const SolutionPtr& found : plans) {
            Plan& plan = stagings.emplace_back().plan = asOneStage(network, found->plan);
            for (Shard& shard : plan.shards) {
                shard = {.devices = shard.devices,
                         .split = shard.split,
                         .reduction = shard.reduction,
                         .reductionGroup = shard.reductionGroup};
            }
            Pipeline& pipeline = required(plan.pipeline);
            pipeline.copies = division.copies;
            pipeline.training =
                trainingOf(settings, network, division, settings.order.value_or(PassOrder::OneForwardOneBackward));
            pipeline.plannedPeriod =
                found->metrics.latency *
                (passesPerTraining * static_cast<double>(settings.globalBatch) / static_cast<double>(network.batch));
        }
    }
    for (const auto& simulated :
         parallelMap(stagings.size(), [&](std::size_t index) { return runTraining(search, stagings[index]); })) {
        std::ranges::for_each(simulated, [&](const SimulatedPlan& plan) { search.record(plan); });
    }
}

void searchTraining(const StageSearch& search, Breadth breadth)
{
    const Goal& goal = search.study.goal;
    const std::vector<GroupPlan> groups = trainingGroups(search, breadth);
    const TrainingTables tables = tabulate(search, groups);
    std::vector<StagingRequest> requests;
    for (const DeviceOrder& order : search.deviceOrders) {
        for (const auto& choice : groupChoices(goal, tables.begin()->second)) {
            for (const double memoryLimit : memoryLimitsOf(goal)) {
                requests.push_back({.deviceOrder = &order, .groups = choice, .memoryLimit = memoryLimit});
            }
        }
    }
    std::vector<Staging> stagings;
    for (auto& found : parallelMap(requests.size(), [&](std::size_t index) {
             return sweepTraining(search, tables, requests[index], breadth);
         })) {
        std::ranges::move(found, std::back_inserter(stagings));
    }
    if (breadth == Breadth::Conventional) {
        dropSlowToSimulate(stagings);
    } else if (stagings.empty()) {
        reportShortage(search, tables,
                       {.deviceOrder = requests.front().deviceOrder, .groups = requests.front().groups});
    }
    simulateStagings(search, breadth, std::move(stagings),
                     [&](const Staging& one) { return runTraining(search, one); });
}

} // namespace shardscape
