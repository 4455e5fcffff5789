#pragma once

#include "core/mapper/improve/variants.h"

#include <functional>
#include <set>

namespace shardscape {

/// Improves a plan by the simulator's judgement.
///
/// Each variant differs from the plan in several separate places. One simulation shows how long each place took, so the
/// places that gained, in whichever variants, can be spliced into one plan. A round thus costs the same few simulations
/// however long the network is.
class Polisher {
public:
    struct Tried {
        AllowedSets allowedSets;
        SimulatedPlan simulated;
    };

    /// The plan stays within `home`. Latency is judged together with energy, at the scenario's price.
    Polisher(const Workspace& workspace, const std::vector<Fork>& forks, const DeviceSet* home, Incumbent incumbent,
             Random random);

    /// Returns whether the plan improved.
    bool runRound();
    /// Runs a few rounds, and more for a small plan and for each gain. After each it says whether the plan improved,
    /// and what share of the work is done.
    void runWhileWorthwhile(const std::function<void(bool improved, double progress)>& afterRound);
    [[nodiscard]] const Incumbent& incumbent() const { return m_incumbent; }

private:
    [[nodiscard]] std::size_t variantsPerRound() const;
    /// Simulates those that are new.
    std::vector<Tried> tryOut(std::vector<Variant> variants);
    [[nodiscard]] bool isBetter(const SimulatedPlan& simulated, const SimulatedPlan& than) const;

    const Workspace& m_workspace;
    VariantMaker m_maker;
    Incumbent m_incumbent;
    Random m_random;
    int m_rounds = 0;
    /// The latest plans that were simulated. For look-up only, as it orders by address.
    std::set<Choices> m_seen;
};

} // namespace shardscape
