#include "core/regimes/pipelined/one_stage.h"

#include "core/regimes/regimes.h"

#include <algorithm>
#include <set>

namespace shardscape {

SearchResult searchOneStage(const StageSearch& search, Goal goal, Method method, const SearchControl& control)
{
    Study alone = search.study;
    alone.goal = std::move(goal);
    alone.solver.method = method;
    SearchControl own{
        .cancellation = {.stop = control.cancellation.stop}, .cache = control.cache, .onlyBest = control.onlyBest};
    if (control.cancellation.deadline) {
        const Seconds left = std::max(control.cancellation.timeLeft() / 2, Seconds{1e-3});
        own.cancellation = own.within(left);
        alone.solver.timeLimit = alone.solver.timeLimit ? std::optional(left) : std::nullopt;
    }
    SearchResult found = singleRegime().search(alone, own);
    if (found.cutShort) {
        search.solutions.setCutShort();
    }
    return found;
}

std::vector<SolutionPtr> plansForOneStage(const Study& study, const SearchResult& found)
{
    std::vector<SolutionPtr> plans{found.best || found.front.empty() ? found.best : found.front.front()};
    if (!seeksOnlySpeed(study.goal)) {
        // Each takes several simulations of a whole pipeline, so a large network gets only a sample. Overlap changes a
        // plan's speed but not its hardware, so those on hardware within the limits are sampled apart.
        const std::size_t most = std::max<std::size_t>(16, 1000 / study.network->layers.size());
        const auto isOnHardware = [](const Breach& breach) {
            return breach.limit.metric->kind == MetricKind::Hardware;
        };
        std::array<std::vector<SolutionPtr>, 2> sorts;
        for (const SolutionPtr& plan : found.front) {
            sorts.at(std::ranges::any_of(study.goal.breachesOf(plan->metrics), isOnHardware) ? 1 : 0).push_back(plan);
        }
        for (const std::vector<SolutionPtr>& sort : sorts) {
            for (std::size_t index = 0; index < sort.size(); index += sort.size() / most + 1) {
                plans.push_back(sort[index] == plans.front() ? nullptr : sort[index]);
            }
        }
    }
    std::erase(plans, nullptr);
    return plans;
}

Plan asOneStage(const Network& network, Plan plan)
{
    Pipeline& pipeline = plan.pipeline.emplace();
    std::set<NodeId> devices;
    for (const LayerId layer : network.layers.ids()) {
        pipeline.stageOf.push_back(network.layers[layer].isBoundary() ? -1 : 0);
        if (pipeline.stageOf.back() == 0) {
            devices.insert(plan.shards[layer].devices.begin(), plan.shards[layer].devices.end());
        }
    }
    pipeline.stages.emplace_back().replicas.emplace_back(devices.begin(), devices.end());
    return plan;
}

} // namespace shardscape
