#pragma once

#include "core/io/systems/outline.h"

namespace shardscape {

/// Where in its file each node and link of a system was stated.
struct StatedPlaces {
    IdVector<NodeId, JsonValue> nodes;
    IdVector<LinkId, JsonValue> links;
};

/// Adds every copy of the outline's nodes and links to a system that has none. A group's links follow those of its
/// members. Requires entries with their sources, within the limits on nodes. Throws `InputError` for an unknown name or
/// a limit on links or choices, before anything is added.
StatedPlaces expandOutline(NameScope& whole, System& system);

/// The one node that the value names. Throws `InputError`.
[[nodiscard]] NodeId resolveNode(NameScope& scope, const JsonValue& name);

} // namespace shardscape
