#pragma once

#include "core/base/cancellation.h"
#include "core/cost/step_model.h"
#include "core/mapper/tables/edge_tables.h"

#include <memory>

namespace shardscape {

/// The step model's terms for one network, each worked out when it is first asked for. Safe on any thread.
///
/// For a network that serves requests, each term includes that of all its steps of decoding. Where designs keep tensors
/// on chip, a layer's own term rests on `likelyHomes`, as the real ones depend on the whole plan.
class CostTables {
public:
    CostTables(std::shared_ptr<const Network> network, std::shared_ptr<const System> system);
    ~CostTables();
    CostTables(const CostTables&) = delete;
    CostTables& operator=(const CostTables&) = delete;

    /// Moves to an edited system, and forgets only the costs that the edit may have changed. Not during a search.
    void setSystem(std::shared_ptr<const System> system);

    [[nodiscard]] const Network& network() const { return *m_network; }
    [[nodiscard]] const Fabric& fabric() const { return *m_fabric; }
    [[nodiscard]] const System& system() const { return m_fabric->system(); }
    [[nodiscard]] const LayerGraph& graph() const { return m_graph; }
    DeviceSetPool& sets() { return m_sets; }

    /// Requires a spec that suits the layer.
    const Choice* choiceFor(LayerId layer, const ShardSpec& spec);

    /// The layer's compute and reduction.
    StepCost ownCost(LayerId layer, const Choice* choice, const Configuration& configuration);
    std::vector<double> ownCosts(LayerId layer, const ChoiceList& choices, const Configuration& configuration,
                                 const CostWeights& weights, const Cancellation& cancellation);

    /// A table with a row for each of the producer's choices.
    std::vector<double> edgeCosts(const Edge& edge, const ChoiceList& producers, const ChoiceList& consumers,
                                  const CostWeights& weights, const Cancellation& cancellation);

    /// A layer's own cost and that of its incoming edges.
    StepCost layerCost(LayerId layer, const Assignment& assignment);
    /// The time of all that depends on the layer's shard.
    Seconds timeAround(LayerId layer, const Assignment& assignment);
    StepCost totalCost(const Assignment& assignment);

    /// Accelerators that no layer runs on are left unused, or get their cheapest fitting if a tensor arrives or leaves
    /// there. It keeps no tensor on chip.
    Plan planOf(const Assignment& assignment);

private:
    struct ClassTable;

    ClassTable& tableOf(LayerId layer);
    /// Requires the lock of the choice's class.
    StepCost ownCostOf(const Choice& choice, const Configuration& configuration, LazyTraffic& traffic) const;
    [[nodiscard]] MemoryShare memoryShare(const Choice& choice, const Configuration& configuration) const;
    StepCost edgeCostOf(const Edge& edge, const Choice* producer, const Choice* consumer);
    /// The choices of `m_decoding` that follow from those of the prefill.
    const Choice* inDecoding(LayerId layer, const Choice* choice);
    ChoiceList inDecoding(LayerId layer, const ChoiceList& choices);
    void addDecoding(std::vector<double>& costs, const std::vector<double>& ofOneStep) const;

    std::shared_ptr<const Network> m_network;
    std::unique_ptr<Fabric> m_fabric;
    LayerGraph m_graph;
    DeviceSetPool m_sets;
    std::vector<ClassTable> m_classes;
    std::optional<EdgeTables> m_edges;
    /// Those of one step of decoding, if the network serves requests.
    std::unique_ptr<CostTables> m_decoding;
};

} // namespace shardscape
