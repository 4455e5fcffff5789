#pragma once

#include "core/workload/network.h"
#include "core/workload/structure.h"

namespace shardscape {

/// Edges of one class cost the same.
using EdgeClassId = Id<struct EdgeClassTag>;
using EdgeId = Id<struct EdgeTag>;

/// One feed of one operand.
struct Edge {
    LayerId producer;
    LayerId consumer;
    std::size_t operand;
    const Feed* feed;
    EdgeClassId edgeClass;
    EdgeId id;
};

/// A network as the search sees it. Networks repeat few shapes, so each is costed once.
struct LayerGraph : Structure {
    /// The network must outlive the graph.
    explicit LayerGraph(const Network& network);

    /// The same layer of the block before, where its edges are of the same classes too. Otherwise invalid.
    IdVector<LayerId, LayerId> twinOf;
    std::size_t edgeClassCount = 0;

    /// By consumer.
    IdVector<EdgeId, Edge> edges;
    IdVector<LayerId, std::vector<EdgeId>> incoming;
    IdVector<LayerId, std::vector<EdgeId>> outgoing;
};

} // namespace shardscape
