#include "core/hardware/tiers.h"

#include "core/base/disjoint_sets.h"

#include <algorithm>
#include <map>
#include <set>
#include <span>

namespace shardscape {
namespace {

/// Well above what two parts of one make differ by, and below the steps between real generations of links.
constexpr double notableStep = 1.1;
/// Or many small steps would make one tier of everything.
constexpr double widestTier = 1.25;

Tiers tiersOfBandwidths(const System& system)
{
    std::vector<double> figures;
    std::ranges::transform(system.links, std::back_inserter(figures),
                           [](const Link& link) { return link.payloadRate().value; });
    for (const Node& node : system.nodes) {
        if (node.bandwidth) {
            figures.push_back(node.bandwidth->value);
        }
    }
    return Tiers(std::move(figures));
}

/// `links` share some traffic, the widest first, and those of `tier` or more carry it all on the widest paths. Those
/// down to the tier at which they carry most, each with an equal share, then count as of `tier` too.
void countAsWide(const std::vector<LinkId>& links, SpeedTier tier, const Tiers& tiers, RouteWidths& widths)
{
    std::size_t ofUse = 0;
    double most = 0;
    for (std::size_t count = 1; count <= links.size(); ++count) {
        const SpeedTier own = std::min(widths.ofLink[links[count - 1]], tier);
        const double carried = static_cast<double>(count) * tiers.leastOf(own) * (own == tier ? notableStep : 1);
        if (carried > most) {
            std::tie(ofUse, most) = std::pair(count, carried);
        }
    }
    for (const LinkId link : std::span(links).first(ofUse)) {
        widths.counted[link] = std::max(widths.counted[link], tier);
    }
}

} // namespace

Tiers::Tiers(std::vector<double> figures)
{
    std::ranges::sort(figures);
    for (std::size_t place = 0; place < figures.size(); ++place) {
        if (place == 0 || figures[place] > std::min(figures[place - 1] * notableStep, m_least.back() * widestTier)) {
            m_least.push_back(figures[place]);
        }
    }
}

SpeedTier Tiers::of(double figure) const
{
    return static_cast<SpeedTier>(std::ranges::upper_bound(m_least, figure) - m_least.begin());
}

IdVector<LinkId, LinkSpeed> speedTiersOfLinks(const System& system)
{
    std::vector<double> latencies;
    std::ranges::transform(system.links, std::back_inserter(latencies),
                           [](const Link& link) { return link.latency.value; });
    const Tiers ofLatency(std::move(latencies));
    const Tiers ofBandwidth = tiersOfBandwidths(system);
    IdVector<LinkId, LinkSpeed> speeds;
    for (const Link& link : system.links) {
        speeds.emplace_back(ofBandwidth.of(link.payloadRate().value), -ofLatency.of(link.latency.value));
    }
    return speeds;
}

// Tier by tier, from the widest, links join the nodes into ever fewer islands. A narrower link whose ends a tier joins
// would never be on a widest path, so one faster link could draw the traffic of many: of all that join the islands,
// or of all that one node has.
RouteWidths::RouteWidths(const System& system)
{
    const Tiers tiers = tiersOfBandwidths(system);
    for (const Node& node : system.nodes) {
        passage.push_back(!node.forwards ? 0 : node.bandwidth ? tiers.of(node.bandwidth->value) : topTier);
    }
    std::vector<LinkId> open;
    for (const LinkId link : system.links.ids()) {
        ofLink.push_back(tiers.of(system.links[link].payloadRate().value));
        open.push_back(link);
    }
    counted = ofLink;
    std::ranges::sort(open, std::greater(), [&](LinkId link) { return ofLink[link]; });

    DisjointSets<NodeId> islands(system.nodes.size());
    IdVector<NodeId, std::vector<LinkId>> settledAt(system.nodes.size());
    const auto isWithinIsland = [&](LinkId link) {
        return islands.areJoined(system.links[link].ends[0], system.links[link].ends[1]);
    };
    while (!open.empty()) {
        const SpeedTier tier = ofLink[open.front()];
        for (auto link = open.begin(); link != open.end() && ofLink[*link] == tier; ++link) {
            islands.join(system.links[*link].ends[0], system.links[*link].ends[1]);
        }
        std::map<NodeId, std::vector<LinkId>> byIsland;
        for (const LinkId link : open) {
            if (isWithinIsland(link)) {
                byIsland[islands.rootOf(system.links[link].ends[0])].push_back(link);
            }
        }
        std::set<NodeId> endsOfNarrower;
        for (const auto& [island, links] : byIsland) {
            countAsWide(links, tier, tiers, *this);
            for (const LinkId link : links) {
                const auto& ends = system.links[link].ends;
                if (ofLink[link] < tier) {
                    endsOfNarrower.insert(ends.begin(), ends.end());
                }
                std::ranges::for_each(ends, [&](NodeId end) { settledAt[end].push_back(link); });
            }
        }
        for (const NodeId node : endsOfNarrower) {
            std::ranges::sort(settledAt[node], std::greater(), [&](LinkId link) { return ofLink[link]; });
            countAsWide(settledAt[node], tier, tiers, *this);
        }
        std::erase_if(open, isWithinIsland);
    }
}

} // namespace shardscape
