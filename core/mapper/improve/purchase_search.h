#pragma once

#include "core/mapper/improve/memory_fit.h"
#include "core/mapper/improve/purchases.h"
#include "core/mapper/space/forks.h"

namespace shardscape {

/// Searches one purchase, as if the system had no other sockets.
class PurchaseSearch {
public:
    /// Finds its fastest plan in the step model.
    PurchaseSearch(const Workspace& whole, const Purchase& purchase);
    PurchaseSearch(const PurchaseSearch&) = delete;
    PurchaseSearch& operator=(const PurchaseSearch&) = delete;

    [[nodiscard]] const SimulatedPlan& simulated() const { return m_incumbent.simulated; }

    /// Gives each socket in turn the best design that costs no more.
    void tryOtherDesigns();
    void polish(const std::vector<Fork>& forks, Random random);

    /// The plan that is best when energy or memory counts as well as time.
    [[nodiscard]] SimulatedPlan weighing(const CostWeights& weights) const;

    /// The plan, with the layers that lose least by it moved so that no socket stays idle.
    [[nodiscard]] SimulatedPlan onAllSockets(const SimulatedPlan& plan) const;

    [[nodiscard]] const DeviceSet& sockets() const { return *m_workspace.sets.whole; }

private:
    [[nodiscard]] SimulatedPlan solveFrom(const Assignment& start, const Scenario& scenario) const;

    Workspace m_workspace;
    ShardSpace m_space;
    Incumbent m_incumbent;
};

} // namespace shardscape
