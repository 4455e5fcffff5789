#pragma once

#include "core/hardware/system.h"
#include "core/workload/network.h"

namespace shardscape {

/// What passing a layer's input around a ring can save, by letting a tile start before all of that input is there.
struct RingSaving {
    /// The most tiles that a ring can have.
    double mostTiles = 1;
    /// What it takes a piece to reach the next tile.
    Seconds hop{};

    auto operator<=>(const RingSaving&) const = default;

    /// What a layer adds to a chain, if all accelerators together would need `together` for it.
    [[nodiscard]] Seconds delayOf(Seconds together) const;
};

/// The chains of layers that each wait for the one before, however they are cut. No plan takes less than the sum of
/// the delays along a chain.
class Chains {
public:
    /// The network must outlive it. Throws as `findStations` does.
    Chains(const Network& network, const System& system);

    [[nodiscard]] RingSaving ringSavingOf(const Layer& layer) const;
    /// For an input, the delay of its way in; for an output, that of its way out. 0 for any other layer.
    [[nodiscard]] const IdVector<LayerId, Seconds>& boundaryDelays() const { return m_boundaryDelays; }
    /// A floor of its own: the time for the whole of one input or output to cross the links of its node.
    [[nodiscard]] Seconds slowestCrossing() const { return m_slowestCrossing; }
    /// The layers of the chain with the greatest sum of weights, last first.
    [[nodiscard]] std::vector<LayerId> heaviest(const IdVector<LayerId, double>& weights) const;

private:
    /// What the links of a node allow, in either direction.
    struct Ports {
        BytesPerSecond total{};
        /// For one transfer.
        BytesPerSecond single{};
        Seconds latency{};
    };

    [[nodiscard]] static IdVector<NodeId, Ports> portsOf(const System& system);
    void findEdges();
    void addCrossing(LayerId boundary, Bytes bytes, const Ports& ports);

    const Network& m_network;
    /// Each producer with a reader that waits for it, in the readers' order.
    std::vector<std::pair<LayerId, LayerId>> m_edges;
    double m_accelerators = 0;
    /// The best of any accelerator.
    Ports m_bestPorts;
    IdVector<LayerId, Seconds> m_boundaryDelays;
    Seconds m_slowestCrossing;
};

} // namespace shardscape
