#pragma once

#include "core/hardware/system.h"

#include <string>
#include <vector>

namespace shardscape {

/// A part that stands apart from any system. The part's own `designs` are ignored.
struct PartKit {
    Part part{};
    std::vector<Design> designs{};

    bool operator==(const PartKit&) const = default;
};

/// A node that stands apart from any system, ready to be added to one.
struct NodeKit {
    std::string label{};
    /// Its name is the stem of the names that copies get. Its `designs`, `parts` and `backing` are ignored.
    Node node{};
    /// An accelerator with neither these nor parts is an open socket, which may take any design of the system that it
    /// joins.
    std::vector<Design> designs{};
    /// Optional, and longer than the label.
    std::string description{};
    std::vector<PartKit> parts{};

    bool operator==(const NodeKit&) const = default;
};

/// An open socket, one accelerator of each template, a switch, a shared memory and a host.
[[nodiscard]] std::vector<NodeKit> builtInKits();

/// Whether the node's `memory` and `memoryBandwidth` count.
[[nodiscard]] bool hasOwnDram(const Node& node);
/// The accelerator with no backing. If it had one, it gets the DRAM of the built-in kits.
[[nodiscard]] Node withOwnMemory(Node accelerator);
/// The fields of an accelerator that a part has too.
[[nodiscard]] Part asPart(const Node& accelerator, const std::string& name = {});

/// An accelerator with the memory of the built-in ones.
[[nodiscard]] NodeKit kitOf(const Design& design);
[[nodiscard]] NodeKit kitOf(const System& system, NodeId node);

/// Kits travel as a system with no faults, each linked to a host, so that a personal library is an ordinary file.
/// Requires at least one kit, all of them accelerators with designs or parts.
[[nodiscard]] System kitsToSystem(const std::vector<NodeKit>& kits);
[[nodiscard]] std::vector<NodeKit> kitsFromSystem(const System& system);

/// The main figures: "11×13×8 · 200 MHz".
[[nodiscard]] std::string summaryOf(const Design& design);

} // namespace shardscape
