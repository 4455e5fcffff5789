#include "core/mapper/exact/core_search.h"

#include "core/base/parallel.h"
#include "core/hardware/clusters.h"
#include "core/mapper/space/configurations.h"

#include <limits>
#include <set>

namespace shardscape {
namespace {

/// What the first rung of a climb may cost.
constexpr FullWork quickLimit{.tables = 6e6, .elimination = 5e8};
constexpr std::size_t mostConfigurations = 256;
/// Configurations are solved this many at a time, whatever the number of threads, so the same ones are skipped.
constexpr std::size_t configurationBatch = 6;
constexpr std::size_t keptConfigurations = 3;
/// Once a climb's plan has more tasks than this, they get a price: so many cost as much as its whole latency.
constexpr std::size_t mostFreeTasks = 40000;
constexpr double tasksPerLatency = 2e6;

void rank(std::vector<Solved>& solved)
{
    std::ranges::stable_sort(solved, {}, &Solved::cost);
    solved.resize(std::min(solved.size(), keptConfigurations));
}

/// Solves one scenario over its full domains for many configurations.
class ConfigurationSolver {
public:
    ConfigurationSolver(const Workspace& workspace, const Scenario& scenario, const Effort& effort)
        : m_workspace(workspace), m_domains(fullDomains(workspace, scenario, firstDesigns(workspace.system()))),
          m_effort(effort)
    {
    }

    void solveAll(const std::vector<Configuration>& configurations)
    {
        std::vector<std::pair<double, const Configuration*>> open;
        for (const Configuration& configuration : configurations) {
            const bool isNew = m_seen.insert(configuration).second;
            if (isNew) {
                open.emplace_back(leastCost(m_workspace, m_domains, configuration), &configuration);
            }
        }
        std::ranges::sort(open);
        // The very first goes alone: it fills the edge tables in parallel, and gives a bound to beat.
        for (std::size_t next = 0; next < open.size() && (ranked.empty() || open[next].first < ranked[0].cost);) {
            const std::size_t count = ranked.empty() ? 1 : std::min(configurationBatch, open.size() - next);
            for (Solved& solved : parallelMap(count, [&](std::size_t index) {
                     return solve(m_workspace, m_domains, *open[next + index].second, {}, m_effort);
                 })) {
                allOptimal = allOptimal && solved.settled;
                ranked.push_back(std::move(solved));
            }
            rank(ranked);
            m_effort.costToBeat = ranked[0].cost;
            next += count;
        }
    }

    /// Changes one cluster's design at a time, while that helps.
    void solveByDescent()
    {
        constexpr int mostRounds = 6; // Each changes one cluster, and takes a solve for each way to do so.
        allOptimal = false;
        solveAll(uniformConfigurations(m_workspace, firstDesigns(m_workspace.system())));
        for (int round = 0; round < mostRounds; ++round) {
            auto near =
                configurationsNear(m_workspace.system(), ranked[0].assignment.configuration, m_workspace.sets.clusters);
            near.resize(std::min(near.size(), mostConfigurations / 4));
            solveAll(near);
        }
    }

    std::vector<Solved> ranked;
    bool allOptimal = true;

private:
    const Workspace& m_workspace;
    Domains m_domains;
    Effort m_effort;
    std::set<Configuration> m_seen;
};

CoreOutcome solveExactly(const Workspace& workspace, const Scenario& scenario,
                         const std::vector<Configuration>& configurations)
{
    constexpr Effort effort{.sweeps = 24, .proofWork = 3e8};
    ConfigurationSolver solver(workspace, scenario, effort);
    if (configurations.empty()) {
        solver.solveByDescent();
    } else {
        solver.solveAll(configurations);
    }
    return {std::move(solver.ranked), solver.allOptimal};
}

/// Lets each plan spread to sets of up to the scenario's size, and drops configurations that fall behind.
void climbRung(const Workspace& workspace, const Scenario& scenario, std::vector<Solved>& ranked)
{
    constexpr double stillInTheRace = 1.05; // A design that falls further behind would cost a descent on every rung.
    const bool huge = scenario.largestSet > 128;
    const int rounds = huge ? 3 : 4;
    const std::size_t breadth = huge ? 10 : 14;
    for (Solved& solved : ranked) {
        solved = descend(workspace, scenario, solved.assignment, rounds, breadth);
    }
    rank(ranked);
    std::erase_if(ranked,
                  [limit = ranked[0].cost * stillInTheRace](const Solved& solved) { return solved.cost > limit; });
}

} // namespace

Assignment singleAcceleratorAssignment(const Workspace& workspace)
{
    constexpr std::size_t mostClusters = 16; // This plan is only the first answer, so it must be quick.
    auto clusters = findClusters(workspace.system());
    clusters.resize(std::min(clusters.size(), mostClusters));
    for (const NodeId anchor : anchorsOf(workspace.tables.fabric(), workspace.system().accelerators())) {
        clusters.push_back({anchor});
    }
    Assignment best;
    Seconds least{std::numeric_limits<double>::infinity()};
    for (const auto& cluster : clusters) {
        const DeviceSet* single = workspace.tables.sets().setOf({cluster.front()});
        Assignment assignment;
        for (const LayerId layer : workspace.layers()) {
            assignment.choices.push_back(workspace.choose(layer, {.set = single}));
        }
        for (const Fitting design : designsOf(workspace.system(), *single)) {
            assignment.configuration = withDesign(firstDesigns(workspace.system()), *single, design);
            if (const Seconds time = workspace.tables.totalCost(assignment).time;
                time < least || best.choices.empty()) {
                least = time;
                best = assignment;
            }
        }
    }
    return best;
}

CoreOutcome searchCoreSpace(const Workspace& workspace, const ShardSpace& space, SolutionPool& solutions)
{
    const Configuration base = firstDesigns(workspace.system());
    const auto configurations = allConfigurations(workspace, *workspace.sets.whole, base, mostConfigurations);
    const std::size_t solves = configurations.empty() ? mostConfigurations : configurations.size();
    Scenario scenario{.space = &space};
    if (const Scenario untied{.space = &space, .tiesBlocks = false};
        fullWork(workspace, untied, base).within(exactLimit, solves)) {
        return solveExactly(workspace, untied, configurations);
    }

    std::set<std::size_t> sizes;
    for (const DeviceSet* set : workspace.sets.core) {
        sizes.insert(set->size());
    }
    auto rung = sizes.begin();
    while (std::next(rung) != sizes.end() &&
           fullWork(workspace, {.space = &space, .largestSet = *std::next(rung)}, base).within(quickLimit, solves)) {
        ++rung;
    }
    scenario.largestSet = *rung;
    CoreOutcome outcome = solveExactly(workspace, scenario, configurations);
    outcome.proven = false;
    for (++rung; rung != sizes.end(); ++rung) {
        const SimulatedPlan reached = simulatePlan(workspace, outcome.ranked[0].assignment);
        solutions.record(reached);
        solutions.advance(static_cast<double>(std::distance(sizes.begin(), rung)) / static_cast<double>(sizes.size()));
        scenario.largestSet = *rung;
        scenario.weights.perTask =
            reached.tasks > mostFreeTasks ? reached.solution->stepLatency.value / tasksPerLatency : 0;
        climbRung(workspace, scenario, outcome.ranked);
        // Past a few hundred accelerators each rung takes seconds, so the first that gains little is the last.
        constexpr std::size_t slowRung = 256;
        constexpr double littleGain = 0.97;
        if (*rung >= slowRung && workspace.tables.totalCost(outcome.ranked[0].assignment).time >
                                     reached.solution->stepLatency * littleGain) {
            outcome.largestSet = *rung;
            break;
        }
    }
    outcome.weights = scenario.weights;
    return outcome;
}

} // namespace shardscape
