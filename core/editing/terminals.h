#pragma once

#include "core/hardware/faults.h"
#include "core/workload/network.h"

namespace shardscape {

/// One of the network's inputs or outputs, or an entry of the system for a tensor that the network lacks.
struct TerminalChoice {
    bool isInput = true;
    /// At the host, unless the system says otherwise.
    Terminal terminal{};
    bool inNetwork = true;
};

/// Inputs come first. With a null network, only the system's own entries are listed.
[[nodiscard]] std::vector<TerminalChoice> listTerminals(const Network* network, const System& system);

/// The system lists only those that are not at the host from the start.
void setTerminals(System& system, const std::vector<TerminalChoice>& choices);

/// A fault at its node for each entry of the system that names a tensor which the network lacks.
[[nodiscard]] std::vector<Fault> findTerminalFaults(const Network& network, const System& system);

} // namespace shardscape
