#include "core/staging/lattice.h"

#include <algorithm>

namespace shardscape {

std::optional<Lattice> Lattice::build(const StageGraph& graph, int lookahead, std::size_t most)
{
    constexpr std::size_t mostWords = std::size_t{24} << 20; // At most 192 MiB.
    const int count = static_cast<int>(graph.order.size());
    const std::vector<int> placeOf = orderedComponents(graph.order);
    Lattice lattice;
    lattice.m_nodeAt.resize(count);
    Predecessors earlier(count);
    for (int node = 0; node < count; ++node) {
        lattice.m_nodeAt[placeOf[node]] = node;
        std::ranges::for_each(graph.order[node], [&](int other) { earlier[placeOf[node]].push_back(placeOf[other]); });
    }
    std::vector<std::vector<int>> netsAt(count);
    for (int net = 0; net < std::ssize(graph.nets); ++net) {
        std::ranges::for_each(graph.nets[net], [&](int node) { netsAt[placeOf[node]].push_back(net); });
    }

    lattice.m_words = count / 64 + 1;
    lattice.m_bits.resize(lattice.m_words);
    lattice.m_cuts.push_back({endOfCut, 0});
    lattice.m_ideals.emplace_back();
    // Nodes join in rising order, so each ideal is made exactly once and none needs looking up.
    for (IdealId id = empty(); id.index() < lattice.size(); ++id.value) {
        const Ideal ideal = lattice.m_ideals[id];
        const int end = std::min(count, ideal.firstMissing + lookahead + 1);
        for (int place = id == empty() ? 0 : ideal.last + 1; place < end; ++place) {
            if (std::ranges::all_of(earlier[place], [&](int other) { return lattice.holds(id, other); })) {
                lattice.addChild(id, place, netsAt[place], graph);
            }
        }
        if (lookahead > 0 && (lattice.size() > most || lattice.m_bits.size() + lattice.m_cuts.size() > mostWords)) {
            return std::nullopt;
        }
    }
    return lattice;
}

void Lattice::addChild(IdealId parent, int place, std::span<const int> netsOfNode, const StageGraph& graph)
{
    const Ideal smaller = m_ideals[parent];
    const int firstMissing = smaller.firstMissing + (place == smaller.firstMissing ? 1 : 0);
    const IdealId child = m_ideals.add({parent, place, firstMissing, static_cast<std::uint32_t>(m_cuts.size())});
    if (firstMissing == std::ssize(m_nodeAt)) {
        m_whole = child;
    }
    m_bits.resize(m_bits.size() + m_words);
    std::copy_n(bitsOf(parent), m_words, &m_bits[child.index() * m_words]);
    m_bits[child.index() * m_words + place / 64] |= std::uint64_t{1} << place % 64;

    std::size_t old = smaller.firstCut;
    for (const int net : netsOfNode) {
        for (; m_cuts[old].net < net; ++old) {
            m_cuts.push_back(m_cuts[old]);
        }
        const int inside = 1 + (m_cuts[old].net == net ? m_cuts[old++].inside : 0);
        if (inside < std::ssize(graph.nets[net])) {
            m_cuts.push_back({net, inside});
        }
    }
    for (; m_cuts[old].net != endOfCut; ++old) {
        m_cuts.push_back(m_cuts[old]);
    }
    m_cuts.push_back({endOfCut, 0});
}

} // namespace shardscape
