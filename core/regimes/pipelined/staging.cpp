#include "core/regimes/pipelined/staging.h"

#include "core/base/required.h"
#include "core/regimes/pipelined/network_stage_costs.h"
#include "core/regimes/pipelined/training_steps.h"

#include <algorithm>
#include <ranges>

namespace shardscape {
namespace {

/// The time of a batch if no transfer got in another's way. A very long batch takes as much longer as it is.
double forecastBatch(const std::vector<StageForecast>& stages, Training training)
{
    constexpr int mostMicrobatches = 8192;
    const auto depth = static_cast<int>(stages.size());
    training.simulated = std::min(training.microbatches, mostMicrobatches);
    const auto hopInto = [&](int stage) { return std::max(stages[stage].inflow, stages[stage - 1].outflow); };
    std::vector<double> now(depth);
    std::vector<std::vector<double>> forwardEnds(depth);
    std::vector<std::vector<double>> backwardEnds(depth);
    std::vector<std::vector<double>> updateEnds(depth);
    for (const auto [stage, pass, microbatch] : trainingSteps(training, depth)) {
        double& time = now[stage];
        if (pass == Pass::Forward) {
            const double arrival =
                stage == 0 ? stages[0].inflow * (microbatch + 1) : forwardEnds[stage - 1][microbatch] + hopInto(stage);
            forwardEnds[stage].push_back(time = std::max(time, arrival) + stages[stage].forward);
        } else if (pass == Pass::Backward) {
            const double arrival = stage + 1 == depth ? 0 : backwardEnds[stage + 1][microbatch] + hopInto(stage + 1);
            backwardEnds[stage].push_back(time = std::max(time, arrival) + stages[stage].backward);
        } else {
            updateEnds[stage].push_back(time += stages[stage].update);
        }
    }
    double longest = 0;
    for (const std::vector<double>& ends : updateEnds) {
        longest = std::max(longest, ends.size() == 1 ? ends[0] : ends[1] - ends[0]);
    }
    return longest * training.microbatches / training.simulated;
}

/// Boundaries stay where they are. An accelerator that only receives or delivers them still needs a design.
void placeBoundaries(const Plan& example, Plan& plan)
{
    for (const LayerId layer : plan.shards.ids()) {
        if (required(plan.pipeline).stageOf[layer] < 0) {
            plan.shards[layer] = example.shards[layer];
            if (const NodeId node = plan.shards[layer].devices.front();
                example.configuration[node].valid() && !plan.configuration[node].valid()) {
                plan.configuration.fit(node, example.configuration.fitting(node));
            }
        }
    }
}

std::optional<Staging> assemble(const Workspace& workspace, const StagingGraph& graph, const StagingRequest& request,
                                NetworkStageCosts& costs, std::vector<PlannedStage> chain)
{
    std::vector<int> stageOfNode(graph.layers.size());
    for (int stage = 0; stage < std::ssize(chain); ++stage) {
        std::ranges::for_each(chain.rbegin()[stage].nodes, [&](int node) { stageOfNode[node] = stage; });
    }
    Staging staging{.request = request};
    Plan& plan = staging.plan;
    plan.configuration.resize(workspace.system().nodes.size());
    plan.shards.resize(workspace.network().layers.size());
    Pipeline& pipeline = plan.pipeline.emplace();
    pipeline.stageOf.resize(plan.shards.size(), -1);
    pipeline.copies = request.copies;
    pipeline.training = request.training;
    std::vector<StageForecast> forecasts;
    double mostTransfers = 0;
    for (const PlannedStage& stage : std::views::reverse(chain)) {
        const std::optional<StageForecast> own = costs.addStage(stage, stageOfNode, plan);
        if (!own) {
            return std::nullopt;
        }
        forecasts.push_back(*own);
        staging.latency.value += own->inflow + own->forward;
        const auto replicas = static_cast<double>(pipeline.stages.back().replicas.size());
        const double updates = request.training ? own->update / request.training->microbatches : 0;
        staging.slowestStage = std::max(staging.slowestStage, costs.timePerMicrobatch(*own) / replicas);
        mostTransfers = std::max(mostTransfers, (own->inflow + own->outflow + updates) / replicas);
    }
    constexpr double leastDoubt = 1.02; // Where links are idle, forecasts are this good.
    staging.doubt = leastDoubt + (mostTransfers > 0 ? mostTransfers / staging.slowestStage : 0);
    staging.latency.value += forecasts.back().outflow;
    pipeline.plannedPeriod = {request.training ? forecastBatch(forecasts, *request.training) : staging.slowestStage};
    placeBoundaries(request.groups.front()->group->plan, plan);
    staging.chain = std::move(chain);
    return staging;
}

/// Moves the cut after a stage by that many nodes, in either direction. Nothing if that would empty a stage.
std::optional<std::vector<PlannedStage>> withCutMoved(std::vector<PlannedStage> chain, std::size_t stage, int shift)
{
    std::vector<int>& before = chain[stage].nodes;
    std::vector<int>& after = chain[stage + 1].nodes;
    const auto cut = std::ssize(before) + shift;
    before.insert(before.end(), after.begin(), after.end());
    if (cut <= 0 || cut >= std::ssize(before)) {
        return std::nullopt;
    }
    after.assign(before.begin() + cut, before.end());
    before.resize(cut);
    return chain;
}

} // namespace

std::optional<Staging> planStaging(const Workspace& workspace, const StagingGraph& graph, const StagingRequest& request)
{
    NetworkStageCosts costs(workspace, graph, request);
    const PlannerLimits limits{.tolerance = 2e-3,
                               .ceiling = request.ceiling,
                               .mostIdeals = request.rough ? 0U : 6000U,
                               .mostSteps = 20'000'000,
                               .cancellation = workspace.cancellation};
    StageChain chain = costs.hasGroups() && costs.lowerBound() < request.ceiling
                           ? planStages(graph.reversed, graph.prefixes, costs, limits)
                           : StageChain();
    workspace.cancellation.throwIfDue();
    return chain.stages.empty() ? std::nullopt : assemble(workspace, graph, request, costs, std::move(chain.stages));
}

std::optional<Staging> stagingOf(const Workspace& workspace, const StagingGraph& graph, const StagingRequest& request,
                                 std::vector<PlannedStage> chain)
{
    NetworkStageCosts costs(workspace, graph, request);
    return assemble(workspace, graph, request, costs, std::move(chain));
}

std::vector<Staging> stagingsNear(const Workspace& workspace, const StagingGraph& graph, const Staging& staging)
{
    NetworkStageCosts costs(workspace, graph, staging.request);
    std::vector<Staging> near;
    const auto add = [&](std::optional<std::vector<PlannedStage>> chain) {
        if (auto other = chain ? assemble(workspace, graph, staging.request, costs, std::move(*chain)) : std::nullopt) {
            near.push_back(std::move(*other));
        }
    };
    for (std::size_t stage = 0; stage < staging.chain.size(); ++stage) {
        for (const int shift : {-2, -1, 1, 2}) {
            add(stage + 1 < staging.chain.size() ? withCutMoved(staging.chain, stage, shift) : std::nullopt);
        }
        for (const int shape : costs.shapesNear(staging.chain[stage].shape)) {
            std::vector<PlannedStage> chain = staging.chain;
            chain[stage].shape = shape;
            add(costs.layOut(chain) ? std::optional(chain) : std::nullopt);
        }
    }
    return near;
}

} // namespace shardscape
