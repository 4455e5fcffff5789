#pragma once

#include "core/base/ids.h"
#include "core/staging/digraph.h"

#include <array>
#include <bit>
#include <optional>
#include <span>

namespace shardscape {

/// What a pipeline cuts into stages.
struct StageGraph {
    /// No cycles.
    Predecessors order{};
    /// The distinct nodes that share a tensor. It crosses the boundary of a stage that holds some of them, but not all.
    std::vector<std::vector<int>> nets{};
};

/// A set of nodes that holds all that comes before any of its members: what the stages up to some point have run.
using IdealId = Id<struct IdealTag>;

/// The ideals of a graph. A contiguous stage is the difference of two, of which one holds the other.
class Lattice {
public:
    /// The ideals that reach at most `lookahead` places past their first missing node, in one topological order.
    /// So 0 gives that order's prefixes, and the node count gives all. Nothing if there are more than `most`, or they
    /// would take too much memory.
    [[nodiscard]] static std::optional<Lattice> build(const StageGraph& graph, int lookahead, std::size_t most);

    [[nodiscard]] std::size_t size() const { return m_ideals.size(); }
    [[nodiscard]] IdRange<IdealId> ids() const { return m_ideals.ids(); }
    [[nodiscard]] static IdealId empty() { return IdealId(0); }
    [[nodiscard]] IdealId whole() const { return m_whole; }

    [[nodiscard]] bool isWithin(IdealId part, IdealId ideal) const
    {
        for (int word = m_ideals[part].last / 64; word >= m_ideals[ideal].firstMissing / 64; --word) {
            if ((bitsOf(part)[word] & ~bitsOf(ideal)[word]) != 0) {
                return false;
            }
        }
        return true;
    }

    /// Each ideal's totals of the nodes' values.
    template <std::size_t Count>
    [[nodiscard]] IdVector<IdealId, std::array<double, Count>>
    totals(const std::vector<std::array<double, Count>>& byNode) const
    {
        IdVector<IdealId, std::array<double, Count>> sums(size());
        for (IdealId id(1); id.index() < size(); ++id.value) {
            for (std::size_t column = 0; column < Count; ++column) {
                sums[id][column] = sums[m_ideals[id].parent][column] + byNode[m_nodeAt[m_ideals[id].last]][column];
            }
        }
        return sums;
    }

    /// Calls `visit(node)` for each node of the stage, in topological order.
    template <typename Visit>
    void forEachNode(IdealId from, IdealId to, const Visit& visit) const
    {
        for (int word = m_ideals[from].firstMissing / 64; word <= m_ideals[to].last / 64; ++word) {
            for (std::uint64_t bits = bitsOf(to)[word] & ~bitsOf(from)[word]; bits != 0; bits &= bits - 1) {
                visit(m_nodeAt[word * 64 + std::countr_zero(bits)]);
            }
        }
    }

    /// Calls `visit(net, enters)` for each net that crosses the stage's boundary. It enters if `from` has some of it.
    template <typename Visit>
    void forEachCrossing(IdealId from, IdealId to, const Visit& visit) const
    {
        // A net that both ideals cut passes the stage by, unless the later one has more of its members.
        const CutNet* early = &m_cuts[m_ideals[from].firstCut];
        const CutNet* late = &m_cuts[m_ideals[to].firstCut];
        while (early->net != endOfCut || late->net != endOfCut) {
            const int net = std::min(early->net, late->net);
            const int before = early->net == net ? (early++)->inside : 0;
            const int after = late->net == net ? (late++)->inside : 0;
            if (before != after) {
                visit(net, before > 0);
            }
        }
    }

private:
    /// Nodes are numbered here by their place in the topological order.
    struct Ideal {
        /// Itself without its `last` node.
        IdealId parent{};
        int last = 0;
        int firstMissing = 0;
        std::uint32_t firstCut = 0;
    };

    struct CutNet {
        int net;
        int inside;
    };

    static constexpr int endOfCut = INT32_MAX;

    [[nodiscard]] const std::uint64_t* bitsOf(IdealId id) const { return &m_bits[id.index() * m_words]; }
    [[nodiscard]] bool holds(IdealId id, int place) const { return (bitsOf(id)[place / 64] >> place % 64 & 1) != 0; }
    void addChild(IdealId parent, int place, std::span<const int> netsOfNode, const StageGraph& graph);

    std::vector<int> m_nodeAt;
    IdVector<IdealId, Ideal> m_ideals;
    IdealId m_whole = empty();
    std::size_t m_words = 0;
    std::vector<std::uint64_t> m_bits;
    /// For each ideal, the nets with members both inside and outside it, in order, and then `endOfCut`.
    std::vector<CutNet> m_cuts;
};

} // namespace shardscape
