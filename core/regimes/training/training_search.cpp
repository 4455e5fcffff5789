#include "core/base/parallel.h"
#include "core/plan/pipeline_rules.h"
#include "core/simulate/pipeline_run.h"
#include "core/staging/stage_search.h"

#include <deque>
#include <utility>

namespace shardscape {
namespace {

/// The sizes of a microbatch that divide the global batch, in the network's batches: at least half as large again each.
std::vector<std::int64_t> trainingCopies(const StageSearch& search)
{
    constexpr std::int64_t largest = 1024;
    const PipelineSettings& settings = search.settings.pipeline;
    const std::int64_t batch = search.workspace.network().batch;
    if (settings.microbatch) {
        return {*settings.microbatch / batch};
    }
    std::vector<std::int64_t> copies{1};
    for (std::int64_t count = 2; count <= largest; ++count) {
        if (settings.globalBatch / batch % count == 0 && 2 * count >= 3 * copies.back()) {
            copies.push_back(count);
        }
    }
    return copies;
}

/// Plans the training on one device order, with one choice of groups. It skips what cannot come near its best so far.
class TrainingSweep {
public:
    TrainingSweep(const StageSearch& search, const DeviceOrder& deviceOrder)
        : m_search(search), m_deviceOrder(deviceOrder)
    {
    }

    [[nodiscard]] Seconds fastest() const { return m_fastest; }

    /// Wide and shallow pipelines come first, as they are the quickest to plan.
    std::vector<Staging> run(StagingRequest request)
    {
        const PipelineSettings& settings = m_search.settings.pipeline;
        const std::int64_t microbatches = settings.globalBatch / m_search.workspace.network().batch / request.copies;
        request.deviceOrder = &m_deviceOrder;
        request.rough = true;
        for (int width = m_deviceOrder.size(); width > 0; --width) {
            request.leastReplicas = request.mostReplicas = width;
            for (const PassOrder order :
                 {PassOrder::DoubleBuffered, PassOrder::OneForwardOneBackward, PassOrder::GPipe}) {
                if (microbatches % width == 0 && settings.order.value_or(order) == order) {
                    request.training = Training{order, settings.optimizer, static_cast<int>(microbatches / width)};
                    tryDepths(request);
                }
            }
        }
        return std::exchange(m_found, {});
    }

private:
    /// Under a flush each further stage adds to the bubble, so ever deeper pipelines must have ever faster stages.
    /// 2BW has no bubble, and with one stage it would only waste memory.
    void tryDepths(StagingRequest request)
    {
        constexpr double nearEnough = 1.02;
        const PipelineSettings& settings = m_search.settings.pipeline;
        const int microbatches = request.training->microbatches;
        const bool flushes = request.training->order != PassOrder::DoubleBuffered;
        const int most = std::min({settings.maxStages.value_or(INT32_MAX), m_deviceOrder.size() / request.leastReplicas,
                                   flushes ? INT32_MAX : microbatches});
        for (int tried = 0; tried < most; tried = *request.mostStages) {
            request.mostStages = std::min(std::max(tried + 1, flushes ? tried * 3 / 2 : 2 * tried), most);
            const double periods = static_cast<double>(microbatches + (flushes ? tried : 0)) * request.leastReplicas;
            request.ceiling = std::min(request.ceiling, m_fastest.value * nearEnough / periods);
            if (auto staging = planStaging(m_search.workspace, m_search.graph, request)) {
                request.ceiling = staging->slowestStage * 0.99;
                if (flushes || staging->plan.pipeline->stages.size() > 1 || settings.order) {
                    m_fastest = std::min(m_fastest, staging->plan.pipeline->plannedPeriod);
                    m_found.push_back(std::move(*staging));
                }
            }
        }
    }

    const StageSearch& m_search;
    const DeviceOrder& m_deviceOrder;
    Seconds m_fastest{unlimited};
    std::vector<Staging> m_found;
};

/// The whole batch, unless that would take very many tasks.
int microbatchesToSimulate(const Pipeline& pipeline)
{
    constexpr std::int64_t mostTasks = 150'000;
    std::int64_t tasksEach = 0;
    for (const Stage& stage : pipeline.stages) {
        const auto shards = std::ssize(stage.replicas.front());
        tasksEach += 4 * shards * shards * std::ssize(stage.replicas) * simulatedBatches(*pipeline.training);
    }
    const auto affordable = std::max(mostTasks / tasksEach, 4 * std::ssize(pipeline.stages));
    return static_cast<int>(
        std::min<std::int64_t>({affordable, pipeline.training->microbatches, maxSimulatedMicrobatches}));
}

std::vector<SimulatedPlan> runTraining(const StageSearch& search, const Staging& staging)
{
    Plan plan = staging.plan;
    plan.pipeline->training->simulated = microbatchesToSimulate(*plan.pipeline);
    const SimulatedPlan simulated = simulatePipeline(search.workspace, std::move(plan)).simulated;
    return simulated.solution ? std::vector{simulated} : std::vector<SimulatedPlan>();
}

/// When nothing fits, a plan for the least memory that would do shows by how much.
void reportShortage(const StageSearch& search, StagingRequest request)
{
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
    // Microbatches grow until two sizes in a row gain nothing.
    int sizesWithoutGain = 0;
    for (const std::int64_t copies : trainingCopies(search)) {
        const auto microbatch = microbatchOf(workspace.network(), copies);
        if (!microbatch || sizesWithoutGain++ == 2) {
            break;
        }
        costs.push_back(parallelMap(groups.size(), [&](std::size_t index) {
            return trainingCosts(workspace, *microbatch, groups[index], search.settings.pipeline.optimizer);
        }));
        const auto choices = groupChoices(search.settings.budgets, costs.back());
        while (sweeps.size() < choices.size() * search.deviceOrders.size()) {
            sweeps.emplace_back(search, search.deviceOrders[sweeps.size() / choices.size()]);
        }
        const Seconds before = sweeps.front().fastest();
        for (auto& found : parallelMap(sweeps.size(), [&](std::size_t index) {
                 return sweeps[index].run({.groups = choices[index % choices.size()], .copies = copies});
             })) {
            std::ranges::move(found, std::back_inserter(stagings));
        }
        if (stagings.empty()) {
            if (mostShards > 1) {
                reportShortage(search, {.groups = choices.front(), .copies = copies});
            }
            break;
        }
        sizesWithoutGain = sweeps.front().fastest() < before * 0.995 ? 0 : sizesWithoutGain;
    }
    simulateStagings(search, std::move(stagings), [&](const Staging& one) { return runTraining(search, one); });
}

} // namespace shardscape
