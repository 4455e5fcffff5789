#include "core/regimes/training/training_search.h"

#include "core/base/parallel.h"
#include "core/base/required.h"
#include "core/regimes/pipelined/one_stage.h"
#include "core/regimes/pipelined/pipeline_rules.h"
#include "core/regimes/pipelined/training_work.h"
#include "core/study/option.h"

#include <deque>
#include <utility>

namespace shardscape {
namespace {

GroupCosts trainingCosts(const Workspace& workspace, const Network& microbatch, const GroupPlan& group,
                         Optimizer optimizer)
{
    const Fabric& fabric = workspace.tables.fabric();
    IdVector<LayerId, int> stageOf;
    std::ranges::for_each(microbatch.layers,
                          [&](const Layer& layer) { stageOf.push_back(layer.isBoundary() ? -1 : 0); });
    Traffic traffic(fabric);
    GroupCosts costs{&group};
    for (const TrainingWork& work :
         trainingWork(microbatch, fabric, group.plan, stageOf, optimizer, workspace.cancellation)) {
        // Weights that several shards hold need their gradients summed even with one replica.
        Flows rings;
        for (const auto& [holders, bytes] : work.weightsByHolders) {
            const auto size = static_cast<double>(holders.size());
            for (std::size_t place = 0; place < holders.size() && size > 1; ++place) {
                rings[{holders[place], holders[(place + 1) % holders.size()]}] += bytes * (2 * (size - 1) / size);
            }
        }
        const Seconds update = updateWork(work, group.plan.configuration, traffic).time + timeAlone(rings, traffic);
        costs.layers.push_back({work.forward.time.value, work.backward.time.value, update.value,
                                mostOwned(work.weights).value, mostOwned(work.optimizerState).value,
                                mostOwned(work.kept).value});
        costs.scratch.push_back(mostOwned(work.scratch).value);
    }
    return costs;
}

/// Whether a size of microbatch that gains no speed could still be the answer.
bool triesEveryMicrobatch(const Study& study)
{
    return triesEveryStaging(study) || study.goal.names(metric::batch);
}

/// The sizes of a microbatch that divide the global batch, in the network's batches: at least half as large again each.
std::vector<std::int64_t> trainingCopies(const StageSearch& search)
{
    constexpr std::int64_t largest = 1024; // Each size takes a table of costs, and far smaller ones fill any chip.
    const TrainingSettings settings = trainingSettingsOf(search.study);
    const std::int64_t batch = search.workspace.network().batch;
    if (settings.microbatch) {
        return {*settings.microbatch / batch};
    }
    std::vector<std::int64_t> copies{1};
    for (std::int64_t count = 2; count <= largest; ++count) {
        const bool isWorthTrying = 2 * count >= 3 * copies.back() || triesEveryMicrobatch(search.study);
        if (settings.globalBatch / batch % count == 0 && isWorthTrying) {
            copies.push_back(count);
        }
    }
    return copies;
}

/// How many times slower than the fastest a plan may be forecast, and still be of use.
double slowestOfUse(const Study& study)
{
    if (triesEveryStaging(study)) {
        return unlimited;
    }
    // Forecasts are good to about 2%. Where speed is not all that counts, a plan of half the speed may still win.
    const Goal& goal = study.goal;
    const bool mindsMoreThanSpeed = goal.names(metric::energy) || goal.names(metric::memory) ||
                                    goal.least(metric::acceleratorKinds) > 1 ||
                                    (goal.names(metric::power) && !goal.isBudgeted());
    // The planner adds up transfers that can overlap, so it may pass over the plan that a floor on the rate hangs on.
    // On two-groups.json, 1.02 loses 7% of ResNet-18's throughput, and 1.2 none of what 2 finds.
    const double usual = seeksOnlySpeed(goal) ? 1.02 : 1.2;
    return mindsMoreThanSpeed ? 2 : usual;
}

/// Plans the training on one device order, with one choice of groups. It skips what cannot come near its best so far.
class TrainingSweep {
public:
    TrainingSweep(const StageSearch& search, const DeviceOrder& deviceOrder)
        : m_search(search), m_settings(trainingSettingsOf(search.study)), m_deviceOrder(deviceOrder)
    {
    }

    [[nodiscard]] Seconds fastest() const { return m_fastest; }

    /// Wide and shallow pipelines come first, as they are the quickest to plan.
    std::vector<Staging> run(StagingRequest request)
    {

        const std::int64_t microbatches = m_settings.globalBatch / m_search.workspace.network().batch / request.copies;
        request.deviceOrder = &m_deviceOrder;
        request.rough = true;

        for (int width = m_deviceOrder.size(); width > 0; --width) {
            request.leastReplicas = request.mostReplicas = width;
            for (const PassOrder order :
                 {PassOrder::DoubleBuffered, PassOrder::OneForwardOneBackward, PassOrder::GPipe}) {
                if (microbatches % width == 0 && m_settings.order.value_or(order) == order) {
                    request.training = Training{order, m_settings.optimizer, static_cast<int>(microbatches / width)};
                    tryDepths(request);
                }
            }
        }
        return std::exchange(m_found, {});
    }

private:
    /// Under a flush each further stage adds to the bubble, so ever deeper pipelines must have ever faster stages.
    /// 2BW has no bubble, and with one stage it spends memory to gain next to nothing.
    void tryDepths(StagingRequest request)
    {
        constexpr double worthMoreStages = 0.99; // Half of what a forecast may be off by.
        const Goal& goal = m_search.study.goal;
        const double nearEnough = slowestOfUse(m_search.study);
        const bool takesAll = triesEveryStaging(m_search.study);

        const int microbatches = required(request.training).microbatches;
        const bool flushes = required(request.training).order != PassOrder::DoubleBuffered;
        const int most = std::min({m_settings.maxStages.value_or(INT32_MAX),
                                   m_deviceOrder.size() / request.leastReplicas, flushes ? INT32_MAX : microbatches});
        for (int tried = 0; tried < most; tried = *request.mostStages) {
            request.mostStages = std::min(std::max(tried + 1, flushes ? tried * 3 / 2 : 2 * tried), most);
            const double periods = static_cast<double>(microbatches + (flushes ? tried : 0)) * request.leastReplicas;
            request.ceiling = std::min(request.ceiling, m_fastest.value * nearEnough / periods);
            if (auto staging = planStaging(m_search.workspace, m_search.graph, request)) {
                const auto used =
                    static_cast<double>(std::ranges::count_if(staging->plan.configuration, &DesignId::valid));
                if (used < goal.least(metric::accelerators).value_or(0)) {
                    m_found.push_back(
                        std::move(*staging)); // It can show that the limit binds, but sets no pace to beat.
                    continue;
                }
                request.ceiling = takesAll ? unlimited : staging->slowestStage * worthMoreStages;
                if (flushes || required(staging->plan.pipeline).stages.size() > 1 || m_settings.order || takesAll) {
                    m_fastest = std::min(m_fastest, required(staging->plan.pipeline).plannedPeriod);
                    m_found.push_back(std::move(*staging));
                }
            }
        }
    }

    const StageSearch& m_search;
    TrainingSettings m_settings;
    const DeviceOrder& m_deviceOrder;
    Seconds m_fastest{unlimited};
    std::vector<Staging> m_found;
};

/// The whole batch, unless that would take very many tasks.
int microbatchesToSimulate(const Pipeline& pipeline)
{
    constexpr std::int64_t mostTasks = 150'000; // Dozens of plans are simulated, so each gets a fraction of a second.
    std::int64_t tasksEach = 0;
    for (const Stage& stage : pipeline.stages) {
        const auto shards = std::ssize(stage.replicas.front());
        tasksEach += 4 * shards * shards * std::ssize(stage.replicas) * simulatedBatches(required(pipeline.training));
    }
    const auto affordable = std::max(mostTasks / tasksEach, 4 * std::ssize(pipeline.stages));
    return static_cast<int>(
        std::min<std::int64_t>({affordable, required(pipeline.training).microbatches, maxSimulatedMicrobatches}));
}

std::vector<SimulatedPlan> runTraining(const StageSearch& search, const Staging& staging)
{
    Plan plan = staging.plan;
    required(required(plan.pipeline).training).simulated = microbatchesToSimulate(required(plan.pipeline));
    const SimulatedPlan simulated = simulatePipeline(search.workspace, std::move(plan)).simulated;
    return simulated.solution ? std::vector{simulated} : std::vector<SimulatedPlan>();
}

/// When nothing fits, a plan for the least memory that would do shows by how much.
void reportShortage(const StageSearch& search, StagingRequest request)
{
    // A near miss is worth knowing to a fifth. A hopeless one only needs its order of magnitude.
    for (; request.memoryShare < 1e12; request.memoryShare *= request.memoryShare < 16 ? 1.2 : 4) {
        if (const auto stagings = TrainingSweep(search, search.deviceOrders.front()).run(request); !stagings.empty()) {
            for (const SimulatedPlan& simulated : runTraining(search, stagings.front())) {
                search.solutions.record(simulated);
            }
            return;
        }
    }
}

} // namespace

TrainingSettings trainingSettingsOf(const Study& study)
{
    TrainingSettings settings{.microbatch = countOf(study, "microbatch"), .maxStages = countOf(study, "max_stages")};
    settings.globalBatch = countOf(study, "global_batch").value_or(settings.globalBatch);
    if (const auto order = choiceOf(study, "schedule", passOrderKeywords)) {
        settings.order = static_cast<PassOrder>(*order);
    }
    if (const auto optimizer = choiceOf(study, "optimizer", optimizerKeywords)) {
        settings.optimizer = static_cast<Optimizer>(*optimizer);
    }
    return settings;
}

void trainAsOneStage(const StageSearch& search, const std::vector<SolutionPtr>& plans)
{
    const TrainingSettings settings = trainingSettingsOf(search.study);
    const Network& network = search.workspace.network();
    const std::vector<std::int64_t> sizes = trainingCopies(search);
    constexpr double passesPerTraining = 3; // Forward, and backward for the inputs and for the weights.
    std::vector<Staging> stagings;
    // The smallest microbatch takes the least memory, and a middling one spreads most of the overheads.
    for (const std::int64_t copies : std::set{sizes.front(), sizes[sizes.size() / 2]}) {
        for (const SolutionPtr& found : plans) {
            Plan& plan = stagings.emplace_back().plan = asOneStage(network, found->plan);
            for (Shard& shard : plan.shards) {
                shard = {.devices = shard.devices,
                         .split = shard.split,
                         .reduction = shard.reduction,
                         .reductionGroup = shard.reductionGroup};
            }
            Pipeline& pipeline = required(plan.pipeline);
            pipeline.copies = copies;
            pipeline.training = Training{settings.order.value_or(PassOrder::OneForwardOneBackward), settings.optimizer,
                                         static_cast<int>(settings.globalBatch / network.batch / copies)};
            pipeline.plannedPeriod =
                found->metrics.latency *
                (passesPerTraining * static_cast<double>(settings.globalBatch) / static_cast<double>(network.batch));
        }
    }
    for (const auto& simulated :
         parallelMap(stagings.size(), [&](std::size_t index) { return runTraining(search, stagings[index]); })) {
        std::ranges::for_each(simulated, [&](const SimulatedPlan& plan) { search.solutions.record(plan); });
    }
}

void searchTraining(const StageSearch& search, int mostShards)
{
    /// With gradients, the optimiser's state and activations.
    constexpr double footprintOverWeights = 16;
    const Workspace& workspace = search.workspace;
    const std::vector<GroupPlan> groups = findGroupPlans(workspace, search.everything, mostShards,
                                                         workspace.network().weightBytes * footprintOverWeights);
    std::deque<std::vector<GroupCosts>> costs;
    std::vector<TrainingSweep> sweeps;
    std::vector<Staging> stagings;
    // For speed alone, microbatches grow until two sizes in a row gain nothing.
    const bool stopsEarly = seeksOnlySpeed(search.study.goal) && !triesEveryStaging(search.study);
    int sizesWithoutGain = 0;
    for (const std::int64_t copies : trainingCopies(search)) {
        const auto microbatch = microbatchOf(workspace.network(), copies);
        if (!microbatch || (sizesWithoutGain == 2 && stopsEarly)) {
            break;
        }
        costs.push_back(parallelMap(groups.size(), [&](std::size_t index) {
            return trainingCosts(workspace, *microbatch, groups[index], trainingSettingsOf(search.study).optimizer);
        }));
        std::vector<StagingRequest> choices;
        for (const auto& choice : groupChoices(search.study.goal, costs.back())) {
            for (const double memoryLimit : memoryLimitsOf(search.study.goal)) {
                choices.push_back({.groups = choice, .copies = copies, .memoryLimit = memoryLimit});
            }
        }
        if (triesEveryMicrobatch(search.study)) {
            sweeps.clear(); // So that no size has to keep up with another.
        }
        while (sweeps.size() < choices.size() * search.deviceOrders.size()) {
            sweeps.emplace_back(search, search.deviceOrders[sweeps.size() / choices.size()]);
        }
        const Seconds before = sweeps.front().fastest();
        for (auto& found : parallelMap(sweeps.size(), [&](std::size_t index) {
                 return sweeps[index].run(choices[index % choices.size()]);
             })) {
            std::ranges::move(found, std::back_inserter(stagings));
        }
        if (stagings.empty()) {
            if (mostShards > 1) {
                reportShortage(search, {.groups = choices.front().groups, .copies = copies});
            }
            break;
        }
        constexpr double notableGain = 0.995; // Results are shown to three digits.
        sizesWithoutGain = sweeps.front().fastest() < before * notableGain ? 0 : sizesWithoutGain + 1;
    }
    simulateStagings(search, std::move(stagings), [&](const Staging& one) { return runTraining(search, one); });
}

} // namespace shardscape
