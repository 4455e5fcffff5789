#include "core/regimes/pipelined/stage_search.h"

#include "core/base/parallel.h"
#include "core/base/required.h"
#include "core/cost/step_model.h"
#include "core/hardware/defaults.h"
#include "core/regimes/pipelined/pipeline_rules.h"
#include "core/workload/batch.h"
#include "core/workload/checked.h"

#include <algorithm>
#include <map>

namespace shardscape {
namespace {

/// Without the switches and links, and with only the static energy.
Metrics forecastOf(const Workspace& workspace, const Staging& staging)
{
    const System& system = workspace.system();
    const Plan& plan = staging.plan;
    const Pipeline& pipeline = required(plan.pipeline);
    Metrics metrics{.latency = pipeline.training ? pipeline.plannedPeriod : staging.latency};
    metrics.throughput =
        static_cast<double>(samplesPerRun(workspace.network(), pipeline)) / pipeline.plannedPeriod.value;
    for (const NodeId node : plan.configuration.ids()) {
        if (plan.configuration[node].valid()) {
            const Expenses expenses = expensesOf(system, node, plan.configuration.fitting(node));
            metrics.area += expenses.area;
            metrics.price += expenses.price;
            metrics.energy += expenses.staticPower * pipeline.plannedPeriod;
            ++metrics.accelerators;
        }
    }
    metrics.acceleratorKinds = kindsIn(plan.configuration);
    metrics.batch = workspace.network().batch * pipeline.copies;
    metrics.power = metrics.energy / pipeline.plannedPeriod;
    return metrics;
}

/// Forecasts are good to a few percent, so a plan must promise more than that to be simulated for the front.
bool leavesNoRoomFor(const Metrics& known, const Metrics& other)
{
    constexpr double notable = 1.03;
    return dominates(std::array{-known.throughput * notable, known.latency.value, known.area.value, known.price.value},
                     std::array{-other.throughput, other.latency.value * notable, other.area.value * notable,
                                other.price.value * notable});
}

/// The limits that a forecast can speak to, with room for its error in speed.
Goal goalForForecasts(Goal goal, double errorInSpeed)
{
    std::erase_if(goal.limits, [](const Limit& limit) {
        const MetricKind kind = limit.metric->kind;
        return kind == MetricKind::Memory || kind == MetricKind::Energy || kind == MetricKind::Power;
    });
    for (Limit& limit : goal.limits) {
        if (limit.metric->kind == MetricKind::Time || limit.metric->kind == MetricKind::Rate) {
            limit.value *= limit.relation == Relation::AtLeast ? 1 / errorInSpeed : errorInSpeed;
        }
    }
    return goal;
}

struct Contender {
    Staging staging;
    Metrics forecast;
    /// Otherwise it is of use only if it turns out best.
    bool isOnFront;
};

/// First the few with the best forecast, as contention may change their order. Then the rest of the forecast front.
std::vector<Contender> worthSimulating(const StageSearch& search, std::vector<Staging> stagings)
{
    const Workspace& workspace = search.workspace;
    // The forecasts know nothing of shared memories, nor of weights that fit on chip once they are spread out.
    const bool isRough = std::ranges::count(workspace.system().nodes, NodeKind::Memory, &Node::kind) > 0;
    const Goal& goal = search.study.goal;
    // Nor do they know of dynamic energy, or of what a plan that seems to meet a floor on speed will really reach.
    const bool seeksSpeed = seeksOnlySpeed(goal);
    const int usualFavourites = isRough ? 12 : 4;
    const int affordableFavourites = seeksSpeed ? usualFavourites : 32;
    const int favourites = triesEveryStaging(search.study) ? INT32_MAX : affordableFavourites;
    constexpr double usualError = 1.05; // That of 33 of the 36 plans that were compared with their simulations.
    const Goal generous = goalForForecasts(goal, usualError);
    std::vector<std::pair<Metrics, Staging*>> ranked;
    ranked.reserve(stagings.size());
    for (Staging& staging : stagings) {
        ranked.emplace_back(forecastOf(workspace, staging), &staging);
    }
    std::ranges::stable_sort(ranked, {}, [&](const auto& entry) {
        const std::vector<Breach> breaches = generous.breachesOf(entry.first);
        const double miss = breaches.empty() ? 0 : seeksSpeed ? 1 : breaches.front().factor();
        return std::tuple(miss, goal.objective.cost(entry.first), entry.first.latency);
    });
    std::vector<Contender> chosen;
    // Those that may just miss a limit count apart, or they could crowd out all that keep it.
    std::map<std::pair<std::optional<PassOrder>, bool>, int> counts;
    const Goal strict = goalForForecasts(goal, 1);
    for (const auto& [metrics, staging] : ranked) {
        const auto& training = required(staging->plan.pipeline).training;
        int& count =
            counts[{training ? std::optional(training->order) : std::nullopt, seeksSpeed || strict.allows(metrics)}];
        const auto isBetter = [&, &own = metrics](const Contender& other) {
            return leavesNoRoomFor(other.forecast, own);
        };
        const auto isSame = [own = staging](const Contender& other) { return other.staging.plan == own->plan; };
        const bool isOnFront = std::ranges::none_of(chosen, isBetter);
        if ((count < favourites || isOnFront) && std::ranges::none_of(chosen, isSame)) {
            ++count;
            chosen.push_back({std::move(*staging), metrics, isOnFront});
        }
    }
    return chosen;
}

/// A forecast knows the hardware exactly, so one that already loses on it needs no simulation.
bool isOutdone(const StageSearch& search, const Contender& contender)
{
    const Objective& objective = search.study.goal.objective;
    const std::optional<SimulatedPlan>& best = search.solutions.best();
    return best && !contender.isOnFront && objective.metric->kind == MetricKind::Hardware && objective.per == nullptr &&
           !triesEveryStaging(search.study) && objective.prefers(best->solution->metrics, contender.forecast);
}

/// For each limit, moves the nearest plan that only it rules out up among the first. That shows whether it binds.
void hastenRivals(const Goal& goal, std::vector<Contender>& contenders)
{
    const Goal foreseen = goalForForecasts(goal, 1);
    const auto leader =
        std::ranges::find_if(contenders, [&](const Contender& one) { return foreseen.allows(one.forecast); });
    if (leader == contenders.end()) {
        return;
    }
    const Metrics toBeat = leader->forecast;
    for (const Limit& limit : foreseen.limits) {
        const auto distance = [&](const Contender& one) {
            const std::vector<Breach> breaches = foreseen.breachesOf(one.forecast);
            const bool isRival =
                breaches.size() == 1 && breaches[0].limit == limit && goal.objective.prefers(one.forecast, toBeat);
            return isRival ? breaches[0].factor() : unlimited;
        };
        if (const auto rival = std::ranges::min_element(contenders, {}, distance); distance(*rival) < unlimited) {
            std::rotate(contenders.begin(), rival, rival + 1);
        }
    }
}

std::vector<SimulatedPlan> runUntilItFits(const StageSearch& search, Staging staging,
                                          const std::function<std::vector<SimulatedPlan>(const Staging&)>& run)
{
    constexpr int mostAttempts = 3;
    constexpr double caution = 0.97; // Or the planner would stop just short of the overflow, and overflow again.
    std::vector<SimulatedPlan> plans = run(staging);
    for (int attempt = 1; attempt < mostAttempts && !plans.empty() && plans.front().overflow; ++attempt) {
        StagingRequest request = staging.request;
        request.memoryShare *=
            caution * (required(plans.front().overflow).capacity / required(plans.front().overflow).needed);
        request.ceiling = unlimited;
        auto tighter = planStaging(search.workspace, search.graph, request);
        if (!tighter) {
            break;
        }
        staging = std::move(*tighter);
        plans = run(staging);
    }
    return plans;
}

} // namespace

SimulatedPipeline simulatePipeline(const Workspace& workspace, Plan plan)
{
    const Network& network = workspace.network();
    const System& system = workspace.system();
    const Fabric& fabric = workspace.tables.fabric();
    SimulatedPipeline outcome;
    if (findPlanFault(network, system, plan) || findPipelineFault(network, system, plan)) {
        return outcome;
    }
    outcome.evaluation = workspace.evaluate(network, fabric, plan, workspace.cancellation);
    const Evaluation& run = outcome.evaluation;
    const auto isBlocked = [&](const Task& task) {
        return task.isTransfer() && fabric.route(task.source, task.target).blocked;
    };
    if (std::ranges::any_of(run.graph.tasks, isBlocked)) {
        return outcome;
    }
    if (const auto overflow = findOverflow(system, plan.configuration, run, Tier::Dram)) {
        outcome.simulated.overflow = OutOfMemory{overflow->node, overflow->needed, overflow->capacity};
    }
    outcome.simulated.tasks = run.graph.tasks.size();
    const Seconds stepLatency = stepCost(replicated(network, required(plan.pipeline).copies), fabric, plan).time;
    outcome.simulated.solution = std::make_shared<const Solution>(Solution{std::move(plan), run.metrics, stepLatency});
    return outcome;
}

bool seeksOnlySpeed(const Goal& goal)
{
    return goal.isBudgeted() && goal.objective.seeksSpeed();
}

bool triesEveryStaging(const Study& study)
{
    // Six layers on four accelerators have a thousand ways to train, which take under a second.
    constexpr std::size_t mostLayersTimesAccelerators = 64;
    // Speed within budgets has quicker means of its own, and gets this only where it takes milliseconds.
    constexpr std::size_t mostWithinBudgets = 16;

    const std::size_t size = study.network->layers.size() * study.system->accelerators().size();
    return study.solver.method == Method::Auto &&
           size <= (seeksOnlySpeed(study.goal) ? mostWithinBudgets : mostLayersTimesAccelerators);
}

std::vector<double> memoryLimitsOf(const Goal& goal)
{
    const std::optional<double> limit = goal.most(metric::memory);
    return limit ? std::vector{*limit, unlimited} : std::vector{unlimited};
}

bool mindsHardware(const Goal& goal)
{
    return !seeksOnlySpeed(goal) || goal.names(metric::area) || goal.names(metric::power) || goal.names(metric::price);
}

std::optional<Network> microbatchOf(const Network& network, std::int64_t copies)
{
    try {
        return replicated(network, copies);
    } catch (const ShapeError&) {
        return std::nullopt;
    }
}

std::vector<std::vector<const GroupCosts*>> groupChoices(const Goal& goal, const std::vector<GroupCosts>& costs)
{
    std::vector<std::vector<const GroupCosts*>> choices(1);
    std::map<Fitting, std::vector<const GroupCosts*>> byFitting;
    for (const GroupCosts& own : costs) {
        choices.front().push_back(&own);
        byFitting[own.group->fitting].push_back(&own);
    }
    if (byFitting.size() > 1 && mindsHardware(goal)) {
        std::ranges::for_each(byFitting, [&](const auto& entry) { choices.push_back(entry.second); });
    }
    return choices;
}

void simulateStagings(const StageSearch& search, std::vector<Staging> stagings,
                      const std::function<std::vector<SimulatedPlan>(const Staging&)>& run)
{
    constexpr std::size_t batch = 4; // Whatever the number of threads, so that the same plans are simulated.
    // Together these two keep the simulations within seconds.
    constexpr std::size_t mostPlans = 120;
    constexpr std::size_t mostTasks = 4'000'000;
    std::vector<Contender> waiting = worthSimulating(search, std::move(stagings));
    if (!seeksOnlySpeed(search.study.goal)) {
        hastenRivals(search.study.goal, waiting);
    }
    const std::size_t count = triesEveryStaging(search.study) ? waiting.size() : std::min(waiting.size(), mostPlans);
    std::size_t tasks = 0;
    for (std::size_t done = 0; done < count && !waiting.empty() && (tasks < mostTasks || !search.solutions.best());) {
        const std::size_t next = std::min({batch, count - done, waiting.size()});
        for (const auto& plans : parallelMap(
                 next, [&](std::size_t index) { return runUntilItFits(search, waiting[index].staging, run); })) {
            for (const SimulatedPlan& simulated : plans) {
                tasks += simulated.tasks;
                search.solutions.record(simulated);
            }
        }
        done += next;
        waiting.erase(waiting.begin(), waiting.begin() + static_cast<std::ptrdiff_t>(next));
        std::erase_if(waiting, [&](const Contender& contender) { return isOutdone(search, contender); });
        search.solutions.advance(static_cast<double>(done) / static_cast<double>(count));
    }
}

} // namespace shardscape
