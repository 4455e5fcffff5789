#include "core/mapper/improve/other_hardware.h"

#include "core/base/parallel.h"
#include "core/mapper/improve/front.h"
#include "core/mapper/improve/purchase_search.h"
#include "core/mapper/improve/speed_up.h"

#include <algorithm>
#include <map>
#include <utility>

namespace shardscape {
namespace {

/// In the units of `workOf`, as much as the main polish takes.
constexpr double otherHardwareWork = 1.5e6;
/// The front answers a budgeted goal, so there this stage only makes sure of small cases, in a few milliseconds.
constexpr double checkingWork = 3e4;

/// Listing this many takes about as long as mapping one.
constexpr std::size_t mostPurchasesListed = 20'000;
/// Past this size, a plan for each number of accelerators would take minutes. The front has the round sizes.
constexpr std::size_t mostSocketsTried = 128;
/// Whatever the number of threads, so that the same ones are tried.
constexpr std::size_t purchasesAtOnce = 4;

/// Forecasts the totals of purchases by scaling those of a plan that has been simulated.
class PurchaseEstimator {
public:
    PurchaseEstimator(const System& system, const Solution& example)
        : m_system(system), m_example(example.metrics),
          m_dynamicEnergy(m_example.energy - expensesIn(example.plan.configuration).staticPower * m_example.latency)
    {
    }

    /// Transfers make a plan slower than the ideal, and more so on more accelerators.
    void learn(const Purchase& purchase, Seconds latency)
    {
        const double slowdown = latency / purchase.ideal;
        double& known = m_slowdowns.try_emplace(sizeOf(purchase.configuration), slowdown).first->second;
        known = std::min(known, slowdown);
    }

    [[nodiscard]] Metrics estimate(const Purchase& purchase) const
    {
        Metrics totals = m_example;
        totals.accelerators = sizeOf(purchase.configuration);
        totals.acceleratorKinds = kindsIn(purchase.configuration);
        const auto larger = m_slowdowns.upper_bound(totals.accelerators);
        const Seconds latency = purchase.ideal * (larger == m_slowdowns.begin() ? 1 : std::prev(larger)->second);
        totals = spedUp(std::move(totals), m_example.latency / latency);
        const Expenses expenses = expensesIn(purchase.configuration);
        totals.area = expenses.area;
        totals.price = expenses.price;
        totals.energy = m_dynamicEnergy + expenses.staticPower * totals.latency;
        totals.power = totals.energy / totals.latency;
        totals.peakMemory = m_example.peakMemory * m_example.accelerators / totals.accelerators;
        return totals;
    }

private:
    static int sizeOf(const Configuration& configuration)
    {
        return static_cast<int>(std::ranges::count_if(configuration, &DesignId::valid));
    }

    [[nodiscard]] Expenses expensesIn(const Configuration& configuration) const
    {
        Expenses total;
        for (const NodeId node : configuration.ids()) {
            total += configuration[node].valid() ? expensesOf(m_system, node, configuration.fitting(node)) : Expenses();
        }
        return total;
    }

    const System& m_system;
    Metrics m_example;
    Joules m_dynamicEnergy;
    /// By the number of accelerators, the least latency seen over the ideal one.
    std::map<int, double> m_slowdowns;
};

/// Takes out of the list those that should come nearest to the limits, and of those the best for the objective.
/// A limit on the hardware itself is known to be broken, where the others only seem to be.
std::vector<Purchase> takeLikeliest(const Goal& goal, const PurchaseEstimator& estimator,
                                    std::vector<Purchase>& purchases)
{
    std::vector<std::tuple<bool, double, std::array<double, 4>, std::size_t>> ranks;
    for (const Purchase& purchase : purchases) {
        const Metrics totals = estimator.estimate(purchase);
        const std::vector<Breach> breaches = goal.breachesOf(totals);
        const bool isRuledOut = std::ranges::any_of(
            breaches, [](const Breach& breach) { return breach.limit.metric->kind == MetricKind::Hardware; });
        ranks.emplace_back(isRuledOut, breaches.empty() ? 1 : breaches.front().factor(), goal.objective.rank(totals),
                           ranks.size());
    }
    const std::size_t count = std::min(purchasesAtOnce, ranks.size());
    std::ranges::partial_sort(ranks, ranks.begin() + static_cast<std::ptrdiff_t>(count));
    std::vector<Purchase> taken;
    for (const auto& rank : std::span(ranks).first(count)) {
        taken.push_back(std::exchange(purchases[std::get<std::size_t>(rank)], {}));
    }
    std::erase_if(purchases, [](const Purchase& purchase) { return purchase.configuration.empty(); });
    return taken;
}

/// What else to weigh against time, for the metrics that the goal names. Each ladder runs from a light weight to one
/// that outweighs time.
std::vector<CostWeights> weightsFor(const Goal& goal, const Workspace& workspace, const PurchaseSearch& search)
{
    const auto names = [&](MetricKind kind) { return std::ranges::count(goal.metrics(), kind, &Metric::kind) > 0; };
    const SimulatedPlan& fastest = search.simulated();
    std::vector<CostWeights> ladder;
    if (names(MetricKind::Energy) || names(MetricKind::Power)) {
        const double balanced =
            leastEnergyWeight(workspace.system(), fastest.assignment.configuration, search.sockets());
        for (const double share : {0.3, 1.0, 10.0}) {
            ladder.push_back({.perJoule = share * balanced});
        }
    }
    if (names(MetricKind::Memory)) {
        for (const double share : {1.0, 30.0, 1e3, 1e6}) {
            ladder.push_back({.perMemory = share * fastest.latency().value});
        }
    }
    return ladder;
}

/// The fastest plan comes first.
std::vector<SimulatedPlan> plansOn(const Purchase& purchase, const Workspace& workspace, const std::vector<Fork>& forks,
                                   const Goal& goal, Random random)
{
    constexpr double withinReachOfPolish = 1.25; // As for the cheapest hardware.
    PurchaseSearch search(workspace, purchase);
    const std::vector<Breach> breaches = goal.breachesOf(search.simulated().solution->metrics);
    const auto isNarrowlySlow = [](const Breach& breach) {
        const MetricKind kind = breach.limit.metric->kind;
        return (kind == MetricKind::Time || kind == MetricKind::Rate) && breach.factor() < withinReachOfPolish;
    };
    std::vector<SimulatedPlan> plans{search.simulated()};
    if (!breaches.empty() && std::ranges::all_of(breaches, isNarrowlySlow)) {
        search.polish(forks, random);
        plans.push_back(search.simulated());
    }
    for (const CostWeights& weights : weightsFor(goal, workspace, search)) {
        plans.push_back(search.weighing(weights));
    }
    const auto wantsMoreHardware = [&](const Metric* metric) {
        const bool isSought = goal.objective.maximises ? goal.objective.metric == metric : goal.objective.per == metric;
        return metric->kind == MetricKind::Hardware && (isSought || goal.least(*metric));
    };
    if (std::ranges::any_of(goal.metrics(), wantsMoreHardware)) {
        for (const SimulatedPlan& plan : std::vector(plans)) {
            plans.push_back(search.onAllSockets(plan));
        }
    }
    return plans;
}

} // namespace

void tryOtherHardware(const Workspace& workspace, const std::vector<Fork>& forks, const SimulatedPlan& fastest,
                      Random random, SolutionPool& solutions)
{
    const Goal& goal = solutions.goal();
    const double workOfOne = workOf(workspace, fastest);
    const auto affordable = static_cast<std::size_t>(
        goal.isBudgeted() ? checkingWork / workOfOne : std::clamp(otherHardwareWork / workOfOne, 12.0, 256.0));
    if (goal.isBudgeted() && affordable < workspace.sets.whole->size()) {
        return;
    }
    std::optional<std::vector<Purchase>> all =
        allPurchases(workspace, goal.isBudgeted() ? affordable : mostPurchasesListed);
    if (!all && goal.isBudgeted()) {
        return;
    }
    std::vector<Purchase> purchases = all ? std::move(*all) : uniformPurchases(workspace, mostSocketsTried);
    PurchaseEstimator estimator(workspace.system(), *fastest.solution);
    const std::size_t count = std::min(affordable, purchases.size());
    for (std::size_t tried = 0; tried < count; tried += purchasesAtOnce) {
        const std::vector<Purchase> next = takeLikeliest(goal, estimator, purchases);
        const auto found = parallelMap(next.size(), [&](std::size_t index) {
            return plansOn(next[index], workspace, forks, goal, random.fork(tried + index));
        });
        for (std::size_t index = 0; index < next.size(); ++index) {
            estimator.learn(next[index], found[index].front().latency());
            for (const SimulatedPlan& plan : found[index]) {
                solutions.recordExtra(plan);
            }
        }
        solutions.advance(static_cast<double>(tried) / static_cast<double>(count));
    }
}

} // namespace shardscape
