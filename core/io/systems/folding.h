#pragma once

#include "core/io/systems/outline.h"

namespace shardscape {

// Outlines that expand to just the system's nodes and links, in their order.

/// An entry for each node and each link.
[[nodiscard]] NodeEntry flatOutlineOf(const System& system);

/// The groups that the nodes' names spell, with one entry for each run of copies that are alike. An edit of one copy
/// so splits its run in three. Nothing where a name is very long, or hides another that the file would have to give.
[[nodiscard]] std::optional<NodeEntry> foldedOutlineOf(const System& system);

} // namespace shardscape
