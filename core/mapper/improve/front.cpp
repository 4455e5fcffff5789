#include "core/mapper/improve/front.h"

#include "core/base/parallel.h"
#include "core/hardware/defaults.h"
#include "core/mapper/improve/weight_streaming.h"
#include "core/mapper/space/configurations.h"
#include "core/mapper/space/symmetry.h"

namespace shardscape {
namespace {

/// Small, as the front takes a solve for each subset, design and price of energy. Past it, a descent does.
constexpr FullWork frontLimit{.tables = 1e6, .elimination = 4e6};
/// Past this work for one simulated plan of each subset, fewer designs and prices of energy are tried.
constexpr double frugalWork = 1.2e5;
/// Whatever the number of threads, so that plans are recorded in the same order.
constexpr std::size_t frontBatch = 8;

/// A subset of the accelerators, with their designs.
struct Hardware {
    const DeviceSet* set;
    Configuration configuration;
};

/// One of each look, smallest first. Sets larger than the fastest plan has a use for would only repeat it, and past 64
/// the climb through the core sets has already left its plans on the front.
SetList distinctSubsets(const Workspace& workspace, const SetList& sets, std::size_t used)
{
    SetList distinct;
    for (const DeviceSet* set : sets) {
        const auto alike = [&](const DeviceSet* known) { return lookAlike(workspace.tables.fabric(), *known, *set); };
        if (set->size() <= std::clamp<std::size_t>(used, 16, 64) && std::ranges::none_of(distinct, alike)) {
            distinct.push_back(set);
        }
    }
    std::ranges::stable_sort(distinct, {}, &DeviceSet::size);
    return distinct;
}

std::vector<Hardware> hardwareOptions(const Workspace& workspace, const SetList& subsets, const Configuration& base,
                                      bool frugal)
{
    constexpr std::size_t mostPerSubset = 16; // With more mixes of designs, only the uniform ones are tried.
    std::vector<Hardware> options;
    for (const DeviceSet* set : subsets) {
        std::vector<Configuration> configurations = allConfigurations(workspace, *set, base, mostPerSubset);
        if (frugal && set->size() > 8) {
            configurations = {base};
        } else if (configurations.empty()) {
            configurations = uniformConfigurations(workspace, base);
            configurations.push_back(base);
        }
        for (Configuration& configuration : configurations) {
            options.push_back({set, std::move(configuration)});
        }
    }
    return options;
}

/// The hardware's fastest plan, then ever more frugal ones.
std::vector<SimulatedPlan> tradeOffs(const Workspace& workspace, Scenario scenario, const Hardware& hardware,
                                     const Assignment& start, const std::vector<double>& energyShares)
{
    constexpr int rounds = 2; // The narrowest of the descents, as there are hundreds.
    constexpr std::size_t breadth = 12;
    scenario.allowedSets.assign(start.choices.size(), hardware.set);

    std::optional<Domains> full;
    if (fullWork(workspace, scenario, hardware.configuration).within(frontLimit)) {
        full = fullDomains(workspace, scenario, hardware.configuration);
    }
    std::vector<SimulatedPlan> plans;
    Assignment assignment{hardware.configuration, start.choices};
    for (const double share : energyShares) {
        scenario.weights.perJoule =
            share * leastEnergyWeight(workspace.system(), hardware.configuration, *hardware.set);
        Solved solved = full ? solve(workspace, *full, hardware.configuration, scenario.weights)
                             : descend(workspace, scenario, assignment, plans.empty() ? rounds : 1, breadth);
        if (plans.empty() || solved.assignment.choices != assignment.choices) {
            plans.push_back(streamUntilItFits(workspace, simulatePlan(workspace, solved.assignment)));
        }
        assignment = std::move(solved.assignment);
    }
    return plans;
}

} // namespace

double leastEnergyWeight(const System& system, const Configuration& configuration, const DeviceSet& set)
{
    Watts power{1e-6}; // With no static power at all, time still breaks ties.
    for (const NodeId device : set.devices()) {
        power += expensesOf(system, device, configuration.fitting(device)).staticPower;
    }
    return 1 / power.value;
}

void traceFront(const Workspace& workspace, const ShardSpace& space, const SetList& sets, const Incumbent& fastest,
                SolutionPool& solutions)
{
    const Assignment& start = fastest.simulated.assignment;
    const SetList subsets = distinctSubsets(workspace, sets, fastest.simulated.solution->metrics.accelerators);
    const bool frugal = workOf(workspace, fastest.simulated) * static_cast<double>(subsets.size()) > frugalWork;
    const std::vector<Hardware> options = hardwareOptions(workspace, subsets, start.configuration, frugal);
    const std::vector<double> energyShares = frugal ? std::vector{0.0, 1.0} : std::vector{0.0, 0.3, 1.0};
    const Scenario scenario{.space = &space, .weights = {.perTask = fastest.scenario.weights.perTask}};
    for (std::size_t next = 0; next < options.size(); next += frontBatch) {
        const auto found = parallelMap(std::min(frontBatch, options.size() - next), [&](std::size_t index) {
            return tradeOffs(workspace, scenario, options[next + index], start, energyShares);
        });
        for (const std::vector<SimulatedPlan>& plans : found) {
            std::ranges::for_each(plans, [&](const SimulatedPlan& simulated) { solutions.record(simulated); });
        }
        solutions.advance(static_cast<double>(next + found.size()) / static_cast<double>(options.size()));
    }
}

} // namespace shardscape
