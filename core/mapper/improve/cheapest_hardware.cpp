#include "core/mapper/improve/cheapest_hardware.h"

#include "core/base/parallel.h"
#include "core/mapper/improve/purchase_search.h"

#include <limits>

namespace shardscape {
namespace {

/// In the units of `workOf`, for the first plan of each purchase.
constexpr double purchaseWork = 1e6;
constexpr std::size_t purchaseBatch = 4;

/// How far over the latency limit a plan may be, for other designs and a polish to be worth trying.
constexpr double nearMiss = 1.25;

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

void findCheapestHardware(const Workspace& workspace, const std::vector<Fork>& forks, Random random,
                          SolutionPool& solutions)
{
    if (solutions.front().empty()) {
        return;
    }
    const auto toBeat = [&] {
        const std::optional<SimulatedPlan>& best = solutions.best();
        // A purchase at the same price may be faster.
        return best ? best->solution->metrics.price * (1 + 1e-9) : Money{std::numeric_limits<double>::infinity()};
    };
    const std::optional<double> longest = solutions.goal().most(metric::latency);
    const auto limit = longest ? std::optional(Seconds{*longest}) : std::nullopt;
    const double affordable = std::clamp(purchaseWork / workOf(workspace, *solutions.front().front()), 8.0, 256.0);
    const std::vector<Purchase> purchases =
        listPurchases(workspace, toBeat(), limit, static_cast<std::size_t>(affordable));
    for (std::size_t next = 0; next < purchases.size() && purchases[next].price < toBeat(); next += purchaseBatch) {
        for (const SimulatedPlan& simulated :
             parallelMap(std::min(purchaseBatch, purchases.size() - next), [&](std::size_t index) {
                 return bestOn(workspace, purchases[next + index], forks, limit, random.fork(next + index));
             })) {
            solutions.record(simulated);
        }
        solutions.advance(static_cast<double>(next) / static_cast<double>(purchases.size()));
    }
}

} // namespace shardscape
