#pragma once

#include "core/mapper/improve/memory_fit.h"
#include "core/mapper/space/forks.h"

namespace shardscape {

/// An assignment, with the sets that its layers are to stay within from now on.
struct Variant {
    Assignment assignment{};
    AllowedSets allowedSets{};
};

/// Proposes plans that the step model cannot tell are better, because it sees no overlap. Safe on any thread.
class VariantMaker {
public:
    /// No variant leaves `home`.
    VariantMaker(const Workspace& workspace, const std::vector<Fork>& forks, const DeviceSet* home);

    /// Changes the incumbent in several separate places. Its scenario must give every layer a allowed set.
    [[nodiscard]] Variant make(const Incumbent& incumbent, Random random) const;

private:
    [[nodiscard]] Variant withBranchesApart(const Incumbent& incumbent, Random& random) const;
    [[nodiscard]] Variant withWindowsShaken(const Incumbent& incumbent, Random& random) const;
    [[nodiscard]] Distortion distortion(Random& random, double mostNoise) const;

    const Workspace& m_workspace;
    const std::vector<Fork>& m_forks;
    const DeviceSet* m_home;
};

} // namespace shardscape
