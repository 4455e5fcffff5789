#pragma once

#include "core/base/cancellation.h"
#include "core/io/sessions/session.h"

namespace shardscape {

/// What simulating a session's plans again has shown.
struct Resimulation {
    /// A warning, if any figure was not the simulator's, as when another release wrote the file or someone edited it.
    std::optional<std::string> correction{};
    /// Set if a plan does not fit in memory.
    std::optional<std::string> overflow{};
};

enum class PlansToCheck : bool { Selected, All };

/// Keeps each plan, with the simulator's figures. If the selected plan's have changed, all are simulated. It leaves the
/// snapshots as they are. Throws `Cancelled`.
Resimulation resimulate(Session& session, PlansToCheck checked, const Cancellation& cancellation = {});

} // namespace shardscape
