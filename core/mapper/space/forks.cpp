#include "core/mapper/space/forks.h"

#include <span>

namespace shardscape {
namespace {

/// The sets of ancestors take n² / 16 bytes, which is 16 MiB here.
constexpr std::size_t mostLayersForForks = 16384;
/// Each level shares out the accelerators of the one above, which leaves few after three.
constexpr int deepestFork = 3;

class ForkFinder {
public:
    explicit ForkFinder(const LayerGraph& graph)
        : m_graph(graph), m_ancestors(graph.classOf.size()), m_branchOf(graph.classOf.size(), outside)
    {
        for (const LayerId layer : m_ancestors.ids()) {
            std::vector<std::uint64_t>& bits = m_ancestors[layer];
            bits.resize(layer.index() / 64 + 1);
            for (const EdgeId edge : graph.incoming[layer]) {
                const LayerId producer = graph.edges[edge].producer;
                std::ranges::transform(m_ancestors[producer], bits, bits.begin(), std::bit_or());
                bits[producer.index() / 64] |= std::uint64_t{1} << (producer.index() % 64);
            }
        }
    }

    /// Cuts the layers wherever all before are ancestors of all after, and looks for branches between the cuts.
    void examine(std::span<const LayerId> layers, int depth)
    {
        std::vector<std::size_t> starts;
        for (std::size_t position = 0; position < layers.size(); ++position) {
            starts.push_back(position);
            // Whatever follows all of one run follows the runs before that too, so only the latest need a look.
            while (starts.size() > 1 &&
                   !followsAll(layers.subspan(starts[starts.size() - 2], starts.back() - starts[starts.size() - 2]),
                               layers[position])) {
                starts.pop_back();
            }
        }
        starts.push_back(layers.size());
        for (std::size_t run = 0; run + 1 < starts.size(); ++run) {
            Fork fork{branchesOf(layers.subspan(starts[run], starts[run + 1] - starts[run]))};
            if (fork.branches.size() > 1) {
                forks.push_back(fork);
                for (std::size_t branch = 0; branch < fork.branches.size() && depth < deepestFork; ++branch) {
                    examine(fork.branches[branch], depth + 1);
                }
            }
        }
    }

    std::vector<Fork> forks;

private:
    static constexpr int outside = -2;
    static constexpr int unreached = -1;

    [[nodiscard]] bool followsAll(std::span<const LayerId> earlier, LayerId layer) const
    {
        return std::ranges::all_of(earlier, [&](LayerId other) {
            return (m_ancestors[layer][other.index() / 64] >> (other.index() % 64) & 1) != 0;
        });
    }

    /// The groups that the edges among these layers connect.
    std::vector<std::vector<LayerId>> branchesOf(std::span<const LayerId> layers)
    {
        for (const LayerId layer : layers) {
            m_branchOf[layer] = unreached;
        }
        std::vector<std::vector<LayerId>> branches;
        for (const LayerId layer : layers) {
            if (m_branchOf[layer] == unreached) {
                flood(layer, static_cast<int>(branches.size()));
                branches.emplace_back();
            }
            branches[m_branchOf[layer]].push_back(layer);
        }
        for (const LayerId layer : layers) {
            m_branchOf[layer] = outside;
        }
        return branches;
    }

    void flood(LayerId origin, int branch)
    {
        std::vector<LayerId> open{origin};
        while (!open.empty()) {
            const LayerId layer = open.back();
            open.pop_back();
            if (m_branchOf[layer] != unreached) {
                continue;
            }
            m_branchOf[layer] = branch;
            for (const EdgeId edge : m_graph.incoming[layer]) {
                open.push_back(m_graph.edges[edge].producer);
            }
            for (const EdgeId edge : m_graph.outgoing[layer]) {
                open.push_back(m_graph.edges[edge].consumer);
            }
        }
    }

    const LayerGraph& m_graph;
    /// A bit for each earlier layer.
    IdVector<LayerId, std::vector<std::uint64_t>> m_ancestors;
    IdVector<LayerId, int> m_branchOf;
};

} // namespace

std::vector<Fork> findForks(const Network& network, const LayerGraph& graph)
{
    if (network.layers.size() > mostLayersForForks) {
        return {};
    }
    std::vector<LayerId> layers;
    for (const LayerId layer : network.layers.ids()) {
        if (!network.layers[layer].isBoundary()) {
            layers.push_back(layer);
        }
    }
    ForkFinder finder(graph);
    finder.examine(layers, 1);
    return std::move(finder.forks);
}

} // namespace shardscape
