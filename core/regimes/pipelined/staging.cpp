#include "core/regimes/pipelined/staging.h"

#include "core/base/required.h"
#include "core/regimes/pipelined/network_stage_costs.h"
#include "core/regimes/pipelined/training_steps.h"

#include <algorithm>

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
                           ? planStages(graph.reversed, costs, limits)
                           : StageChain();
    workspace.cancellation.throwIfDue();
    if (chain.stages.empty()) {
        return std::nullopt;
    }
    std::ranges::reverse(chain.stages);
    std::vector<int> stageOfNode(graph.layers.size());
    for (int stage = 0; stage < std::ssize(chain.stages); ++stage) {
        std::ranges::for_each(chain.stages[stage].nodes, [&](int node) { stageOfNode[node] = stage; });
    }
    Staging staging{.request = request, .slowestStage = chain.time};
    Plan& plan = staging.plan;
    plan.configuration.resize(workspace.system().nodes.size());
    plan.shards.resize(workspace.network().layers.size());
    Pipeline& pipeline = plan.pipeline.emplace();
    pipeline.stageOf.resize(plan.shards.size(), -1);
    pipeline.copies = request.copies;
    pipeline.training = request.training;
    std::vector<StageForecast> forecasts;
    for (const PlannedStage& stage : chain.stages) {
        forecasts.push_back(costs.addStage(stage, stageOfNode, plan));
        staging.latency.value += forecasts.back().inflow + forecasts.back().forward;
    }
    staging.latency.value += forecasts.back().outflow;
    pipeline.plannedPeriod = {request.training ? forecastBatch(forecasts, *request.training) : chain.time};
    placeBoundaries(request.groups.front()->group->plan, plan);
    return staging;
}

} // namespace shardscape
