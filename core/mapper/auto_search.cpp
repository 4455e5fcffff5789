#include "core/mapper/auto_search.h"

#include "core/base/parallel.h"
#include "core/mapper/comparators/baseline.h"
#include "core/mapper/comparators/whole_layer.h"
#include "core/mapper/exact/core_search.h"
#include "core/mapper/exact/every_plan.h"
#include "core/mapper/improve/cheapest_hardware.h"
#include "core/mapper/improve/front.h"
#include "core/mapper/improve/near_inputs.h"
#include "core/mapper/improve/other_hardware.h"
#include "core/mapper/improve/polish.h"

#include "core/base/required.h"
#include "core/mapper/exact_search.h"
#include "core/mapper/improve/widening.h"
#include <cmath>

namespace shardscape {
namespace {

constexpr ShardKinds streamingKinds{.sharing = true, .unevenParts = true, .cheapestSums = true, .streaming = true};
/// The baseline's plan for more accelerators than this has millions of transfers.
constexpr std::size_t mostAcceleratorsToCompare = 128;

/// Past this, one more simulation takes seconds. A time limit still lets the polish reach the wide shards.
constexpr double mostWorkToWiden = 1.5e6;

// How much work a polish may do, in the units of `workOf`, and in how many rounds at most.
constexpr double mainPolishWork = 1.5e6;
constexpr int mainPolishRounds = 24;
constexpr double frontPolishWork = 5e5;
constexpr int frontPolishRounds = 2;
/// With a time limit, polishing goes on until this many rounds in a row have failed.
constexpr int hopelessRounds = 400;

class AutoSearch {
public:
    AutoSearch(const Workspace& workspace, const SolverSettings& settings, SolutionPool& solutions)
        : m_workspace(workspace), m_settings(settings), m_solutions(solutions), m_random(settings.seed)
    {
    }

    void run()
    {
        m_solutions.beginStage("Solving the core space", 0.15);
        const CoreOutcome core =
            searchCoreSpace(m_workspace, ShardSpace(m_workspace, m_workspace.sets.core, {}), m_solutions);
        m_incumbent.scenario.weights = core.weights;
        m_incumbent.simulated = simulatePlan(m_workspace, core.ranked[0].assignment);
        if (provesOptimum(m_workspace, core, m_incumbent.simulated, m_solutions)) {
            m_solutions.setProvenOptimal();
        }
        m_solutions.record(m_incumbent.simulated);

        m_solutions.beginStage("Widening the search", 0.3);
        m_incumbent.scenario.space = &m_wideSpace.emplace(m_workspace, m_workspace.sets.wide, wideKinds);
        m_forks = findForks(m_workspace.network(), m_workspace.graph());
        if (workOf(m_workspace, m_incumbent.simulated) <= mostWorkToWiden) {
            consider(widenedPlans(m_workspace, core, m_incumbent.scenario));
        }
        if (!m_workspace.system().inputs.empty()) {
            m_incumbent = betterNearInputs(m_workspace, m_incumbent);
            m_solutions.record(m_incumbent.simulated);
        }
        if (m_incumbent.simulated.overflow) {
            m_solutions.beginStage("Fitting into memory", 0.4);
            m_incumbent.scenario.space = &streamingSpace();
            m_incumbent = fitInMemory(m_workspace, m_incumbent, m_solutions);
        }

        m_solutions.beginStage("Polishing", 0.6);
        Polisher polisher(m_workspace, m_forks, m_workspace.sets.whole, m_incumbent, Random(m_random.next()));
        polish(polisher);
        m_incumbent = polisher.incumbent();
        compare();

        m_solutions.beginStage("Tracing the front", 0.85);
        traceFront(m_workspace, required(m_wideSpace), m_workspace.sets.wide, m_incumbent, m_solutions);
        m_solutions.beginStage("Polishing the front", 0.95);
        polishFront();
        pursueGoal();
        m_solutions.beginStage("Polishing the best plan", 1);
        polishBest(polisher);
    }

private:
    [[nodiscard]] const Objective& objective() const { return m_solutions.goal().objective; }

    /// The stages for a goal that the fastest plan may not answer.
    void pursueGoal()
    {
        if (objective() == Objective::best(metric::price)) {
            m_solutions.beginStage("Looking for cheaper hardware", 0.96);
            findCheapestHardware(m_workspace, m_forks, Random(m_random.next()), m_solutions);
        }
        const bool fastestWillDo = objective().seeksSpeed() && m_solutions.admits(m_incumbent.simulated);
        if (!fastestWillDo) {
            m_solutions.beginStage("Trying other hardware", 0.98);
            tryOtherHardware(m_workspace, m_forks, m_incumbent.simulated, m_random.fork(0), m_solutions);
        }
        if (!fastestWillDo || !m_solutions.goal().isBudgeted() || objective() != Objective::best(metric::latency)) {
            tryEveryPlanIfFew(m_workspace, m_solutions);
        }
    }

    const ShardSpace& streamingSpace()
    {
        return m_streamingSpace ? *m_streamingSpace
                                : m_streamingSpace.emplace(m_workspace, m_workspace.sets.wide, streamingKinds);
    }

    void consider(const std::vector<SimulatedPlan>& plans)
    {
        for (const SimulatedPlan& simulated : plans) {
            m_solutions.record(simulated);
            if (simulated.beats(m_incumbent.simulated)) {
                m_incumbent.simulated = simulated;
            }
        }
    }

    void polish(Polisher& polisher)
    {
        const double affordable = std::round(mainPolishWork / polisher.workPerRound());
        const int rounds = static_cast<int>(std::min<double>(affordable, mainPolishRounds));
        for (int round = 1; round <= rounds; ++round) {
            if (polisher.runRound()) {
                m_solutions.record(polisher.incumbent().simulated);
            }
            m_solutions.advance(static_cast<double>(round) / rounds);
        }
    }

    void compare()
    {
        if (m_workspace.sets.whole->size() <= mostAcceleratorsToCompare) {
            const auto plans = parallelMap(2, [&](std::size_t which) {
                return which == 0 ? baselinePlan(m_workspace) : wholeLayerPlan(m_workspace);
            });
            m_solutions.recordComparator(Method::Baseline, plans[0]);
            m_solutions.recordComparator(Method::WholeLayer, plans[1]);
        }
    }

    /// The accelerators that a plan uses, as the home of its polish.
    [[nodiscard]] const DeviceSet* usedSet(const SimulatedPlan& simulated) const
    {
        std::vector<NodeId> used;
        const Configuration& configuration = simulated.solution->plan.configuration;
        for (const NodeId node : configuration.ids()) {
            if (configuration[node].valid()) {
                used.push_back(node);
            }
        }
        return m_workspace.tables.sets().setOf(used);
    }

    [[nodiscard]] Incumbent incumbentWithin(const SimulatedPlan& simulated, const DeviceSet* home) const
    {
        const Scenario scenario{.space = &required(m_wideSpace),
                                .weights = {.perTask = m_incumbent.scenario.weights.perTask},
                                .allowedSets = AllowedSets(simulated.finish.size(), home)};
        return {scenario, simulated};
    }

    /// A short polish of the fastest plan on each distinct hardware, slowest and so smallest first.
    void polishFront()
    {
        std::vector<SimulatedPlan> points;
        for (const SimulatedPlan* onFront : m_solutions.front()) {
            const SimulatedPlan& point = *onFront;
            const auto sameHardware = [&](const SimulatedPlan& other) {
                return other.solution->plan.configuration == point.solution->plan.configuration;
            };
            if (std::ranges::none_of(points, sameHardware) && !sameHardware(m_incumbent.simulated) &&
                point.solution->metrics.accelerators > 1) {
                points.push_back(point);
            }
        }
        constexpr double simulationsPerRound = 10; // The most variants of a round, and its two splices.
        double work = 0;
        std::ranges::reverse(points);
        std::erase_if(points, [&](const SimulatedPlan& point) {
            work += simulationsPerRound * frontPolishRounds * workOf(m_workspace, point);
            return work > frontPolishWork;
        });
        const Random random(m_random.next());
        for (const SimulatedPlan& simulated : parallelMap(points.size(), [&](std::size_t index) {
                 const DeviceSet* home = usedSet(points[index]);
                 Polisher polisher(m_workspace, m_forks, home, incumbentWithin(points[index], home),
                                   random.fork(index));
                 for (int round = 0; round < frontPolishRounds; ++round) {
                     polisher.runRound();
                 }
                 return polisher.incumbent().simulated;
             })) {
            m_solutions.record(simulated);
        }
    }

    /// Where a budget or the objective prefers another plan than the fastest, that gets the same care.
    void polishBest(Polisher& ofFastest)
    {
        const std::optional<SimulatedPlan> best = m_solutions.best();
        std::optional<Polisher> ofBest;
        if (best && best->solution != m_incumbent.simulated.solution) {
            const DeviceSet* home = usedSet(*best);
            Incumbent incumbent = incumbentWithin(*best, home);
            if (objective() == Objective::best(metric::energy)) {
                incumbent.scenario.weights.perJoule =
                    leastEnergyWeight(m_workspace.system(), best->assignment.configuration, *home);
            }
            if (std::ranges::any_of(best->solution->plan.shards, &Shard::streamed)) {
                incumbent.scenario.space = &streamingSpace();
                incumbent = fitInMemory(m_workspace, incumbent, m_solutions);
            }
            polish(ofBest.emplace(m_workspace, m_forks, home, std::move(incumbent), Random(m_random.next())));
        }
        m_workspace.cancellation.throwIfDue();
        m_solutions.endUsualWork();
        Polisher& polisher = ofBest ? *ofBest : ofFastest;
        for (int failures = 0; m_settings.timeLimit && failures < hopelessRounds; ++failures) {
            if (polisher.runRound()) {
                m_solutions.record(polisher.incumbent().simulated);
                failures = 0;
            }
        }
    }

    const Workspace& m_workspace;
    const SolverSettings& m_settings;
    SolutionPool& m_solutions;
    Random m_random;
    std::optional<ShardSpace> m_wideSpace;
    std::optional<ShardSpace> m_streamingSpace;
    std::vector<Fork> m_forks;
    /// The fastest plan so far, whatever the budgets.
    Incumbent m_incumbent;
};

} // namespace

void runAuto(const Workspace& workspace, const SolverSettings& settings, SolutionPool& solutions)
{
    AutoSearch(workspace, settings, solutions).run();
}

} // namespace shardscape
