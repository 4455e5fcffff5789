#pragma once

#include "core/base/cancellation.h"
#include "core/mapper/space/choice.h"
#include "core/mapper/space/layer_graph.h"

namespace shardscape {

/// The step costs of edges, each worked out when it is first asked for. Safe on any thread.
///
/// A cost depends only on which boxes of the producer's output are held and needed where. So all edges from one class
/// of producer share a column for each pattern of needs, however their consumers and views differ.
class EdgeTables {
public:
    /// The graph must outlive the tables. Each call must pass a fabric with the same links.
    explicit EdgeTables(const LayerGraph& graph);
    ~EdgeTables();
    EdgeTables(const EdgeTables&) = delete;
    EdgeTables& operator=(const EdgeTables&) = delete;

    StepCost costOf(const Fabric& fabric, const Edge& edge, const Choice& producer, const Choice& consumer);

    /// A table with a row for each of the producer's choices.
    std::vector<double> costsOf(const Fabric& fabric, const Edge& edge, const ChoiceList& producers,
                                const ChoiceList& consumers, const CostWeights& weights,
                                const Cancellation& cancellation);

private:
    struct Column;
    struct Readers;
    struct Shortcuts;

    Column& columnOf(const Edge& edge, const Choice& consumer);

    const LayerGraph& m_graph;
    /// By class of producer.
    std::vector<Readers> m_readers;
    /// By class of edge.
    std::vector<Shortcuts> m_shortcuts;
};

} // namespace shardscape
