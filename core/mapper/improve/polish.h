#pragma once

#include "core/mapper/improve/variants.h"

namespace shardscape {

/// Improves a plan by the simulator's judgement.
///
/// Each variant differs from the plan in several separate places. One simulation shows how long each place took, so the
/// places that gained, in whichever variants, can be spliced into one plan. A round thus costs the same few simulations
/// however long the network is.
class Polisher {
public:
    /// The plan stays within `home`. Latency is judged together with energy, at the scenario's price.
    Polisher(const Workspace& workspace, const std::vector<Fork>& forks, const DeviceSet* home, Incumbent incumbent,
             Random random);

    /// Returns whether the plan improved.
    bool runRound();
    /// In the units of `workOf`.
    [[nodiscard]] double workPerRound() const;
    [[nodiscard]] const Incumbent& incumbent() const { return m_incumbent; }

private:
    [[nodiscard]] std::size_t variantsPerRound() const;
    [[nodiscard]] bool isBetter(const SimulatedPlan& simulated, const SimulatedPlan& than) const;

    const Workspace& m_workspace;
    VariantMaker m_maker;
    Incumbent m_incumbent;
    Random m_random;
};

} // namespace shardscape
