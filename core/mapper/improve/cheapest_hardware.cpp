#include "core/mapper/improve/cheapest_hardware.h"

#include "core/base/parallel.h"
#include "core/mapper/improve/near_inputs.h"
#include "core/mapper/improve/polish.h"
#include "core/mapper/improve/purchases.h"
#include "core/mapper/improve/weight_streaming.h"
#include "core/mapper/space/configurations.h"

#include <limits>

namespace shardscape {
namespace {

/// In the units of `workOf`, for the first plan of each purchase.
constexpr double purchaseWork = 1e6;
constexpr std::size_t purchaseBatch = 4;
constexpr FullWork purchaseLimit{.tables = 1e6, .elimination = 2e7};
/// How far over the latency limit a plan may be, for other designs and a polish to be worth trying.
constexpr double nearMiss = 1.25;
constexpr int polishRoundsOfNearMiss = 4;

/// Searches one purchase, as if the system had no other sockets.
class PurchaseSearch {
public:
    PurchaseSearch(const Workspace& whole, const Purchase& purchase)
        : m_workspace(restricted(whole, purchase)), m_space(m_workspace, m_workspace.sets.wide, wideKinds)
    {
        Assignment start{.configuration = firstDesigns(whole.system())};
        for (const NodeId node : bought()) {
            start.configuration.fit(node, purchase.configuration.fitting(node));
        }
        for (const LayerId layer : whole.layers()) {
            start.choices.push_back(whole.choose(layer, {.set = whole.tables.sets().setOf({bought().front()})}));
        }
        m_incumbent.scenario.space = &m_space;
        m_incumbent.simulated = solveFrom(start);
        if (!whole.system().inputs.empty()) {
            m_incumbent = betterNearInputs(m_workspace, m_incumbent);
        }
    }

    [[nodiscard]] const SimulatedPlan& simulated() const { return m_incumbent.simulated; }

    /// Gives each socket in turn the best design that costs no more.
    void tryOtherDesigns()
    {
        const System& system = m_workspace.system();
        for (const NodeId node : bought()) {
            const Fitting first = m_incumbent.simulated.assignment.configuration.fitting(node);
            for (const Fitting fitting : fittingsOf(system, node)) {
                if (fitting == first || fitting.part != first.part ||
                    priceOf(system, node, fitting) > priceOf(system, node, first)) {
                    continue;
                }
                Assignment assignment = m_incumbent.simulated.assignment;
                assignment.configuration.fit(node, fitting);
                if (SimulatedPlan simulated = solveFrom(assignment); simulated.beats(m_incumbent.simulated)) {
                    m_incumbent.simulated = std::move(simulated);
                }
            }
        }
    }

    void polish(const std::vector<Fork>& forks, Random random)
    {
        Polisher polisher(m_workspace, forks, m_workspace.sets.whole, m_incumbent, random);
        for (int round = 0; round < polishRoundsOfNearMiss; ++round) {
            polisher.runRound();
        }
        m_incumbent = polisher.incumbent();
    }

private:
    static Workspace restricted(Workspace workspace, const Purchase& purchase)
    {
        std::vector<NodeId> nodes = workspace.sets.whole->devices();
        std::erase_if(nodes, [&](NodeId node) { return !purchase.configuration[node].valid(); });
        DeviceSetPool& pool = workspace.tables.sets();
        workspace.sets = findCandidateSets(workspace.tables.fabric(), pool, 0, pool.setOf(nodes));
        return workspace;
    }

    [[nodiscard]] const std::vector<NodeId>& bought() const { return m_workspace.sets.whole->devices(); }

    [[nodiscard]] SimulatedPlan solveFrom(const Assignment& start) const
    {
        constexpr int rounds = 4;
        constexpr std::size_t breadth = 16;
        const Scenario& scenario = m_incumbent.scenario;
        const Solved solved =
            fullWork(m_workspace, scenario, start.configuration).within(purchaseLimit)
                ? solve(m_workspace, fullDomains(m_workspace, scenario, start.configuration), start.configuration, {})
                : descend(m_workspace, scenario, start, rounds, breadth);
        return streamUntilItFits(m_workspace, simulatePlan(m_workspace, solved.assignment));
    }

    Workspace m_workspace;
    ShardSpace m_space;
    Incumbent m_incumbent;
};

SimulatedPlan bestOn(const Workspace& workspace, const Purchase& purchase, const std::vector<Fork>& forks,
                     std::optional<Seconds> limit, Random random)
{
    PurchaseSearch search(workspace, purchase);
    const auto missesNarrowly = [&] {
        return limit && search.simulated().latency() > *limit && search.simulated().latency() < *limit * nearMiss;
    };
    if (missesNarrowly()) {
        search.tryOtherDesigns();
    }
    if (missesNarrowly()) {
        search.polish(forks, random);
    }
    return search.simulated();
}

} // namespace

void findCheapestHardware(const Workspace& workspace, const std::vector<Fork>& forks, const Budgets& budgets,
                          Random random, SolutionPool& solutions)
{
    if (solutions.front().empty()) {
        return;
    }
    const auto toBeat = [&] {
        return solutions.best() ? solutions.best()->solution->metrics.price
                                : Money{std::numeric_limits<double>::infinity()};
    };
    const double affordable = std::clamp(purchaseWork / workOf(workspace, solutions.front().front()), 8.0, 256.0);
    const std::vector<Purchase> purchases =
        listPurchases(workspace, toBeat(), budgets.latency, static_cast<std::size_t>(affordable));
    for (std::size_t next = 0; next < purchases.size() && purchases[next].price < toBeat(); next += purchaseBatch) {
        for (const SimulatedPlan& simulated :
             parallelMap(std::min(purchaseBatch, purchases.size() - next), [&](std::size_t index) {
                 return bestOn(workspace, purchases[next + index], forks, budgets.latency, random.fork(next + index));
             })) {
            solutions.record(simulated);
        }
        solutions.advance(static_cast<double>(next) / static_cast<double>(purchases.size()));
    }
}

} // namespace shardscape
