#pragma once

#include "core/workload/network.h"

namespace shardscape {

/// Layers of one class cost the same, whatever their names and neighbours. So do edges of one class.
using LayerClassId = Id<struct LayerClassTag>;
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
struct LayerGraph {
    /// The network must outlive the graph.
    explicit LayerGraph(const Network& network);

    IdVector<LayerId, LayerClassId> classOf;
    /// The first layer of each class.
    IdVector<LayerClassId, LayerId> examples;
    std::size_t edgeClassCount = 0;

    /// By consumer.
    IdVector<EdgeId, Edge> edges;
    IdVector<LayerId, std::vector<EdgeId>> incoming;
    IdVector<LayerId, std::vector<EdgeId>> outgoing;
};

} // namespace shardscape
