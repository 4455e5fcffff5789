#pragma once

#include "core/base/random.h"
#include "tests/support/paper_models.h"

#include <cmath>

namespace shardscape::testing {

/// Evenly spread over the orders of magnitude.
inline double magnitudeBetween(Random& random, double least, double most)
{
    return std::exp(random.between(std::log(least), std::log(most)));
}

/// Convolutions of any width, some of them with a residual.
inline std::shared_ptr<const Network> drawSmallNetwork(Random& random)
{
    PaperNetwork paper;
    const std::int64_t side = random.pick<std::int64_t>({2, 4, 8, 16});
    LayerId last = paper.input({8, side, side});
    Bytes weights;
    for (std::size_t layers = 3 + random.below(5); layers > 0; --layers) {
        const bool isResidual = random.chance(0.25);
        const std::int64_t channels =
            isResidual ? paper[last].output.shape[0] : random.pick<std::int64_t>({8, 16, 48, 64});
        const LayerId next = paper.conv(last, channels, random.pick<std::int64_t>({1, 3}));
        weights += paper[next].operands[1].access.bytes();
        last = isResidual ? paper.sum(last, next) : next;
    }
    paper.output(last);
    Network network = *paper.build();
    network.weightBytes = weights;
    return std::make_shared<const Network>(std::move(network));
}

/// Like accelerators. One with more of them has all the nodes and links of one with fewer.
struct SmallMachine {
    enum class Wiring : std::uint8_t { Cliques, Ring, Switches };

    Wiring wiring;
    int accelerators;
    /// How many a clique, the ring or a switch has. Those beyond the ring make a second way round.
    int together;
    double memory;
    double peerRate;
    double hostRate;

    [[nodiscard]] std::shared_ptr<const System> build() const
    {
        PaperSystem paper;
        const std::vector designs{paper.design(1e9)};
        for (int first = 0; first < accelerators; first += together) {
            const int count = std::min(together, accelerators - first);
            if (wiring == Wiring::Cliques) {
                paper.group(count, designs, peerRate, hostRate, memory);
                continue;
            }
            std::vector<NodeId> members(count);
            std::ranges::generate(members, [&] { return paper.accelerator(designs, memory); });
            wiring == Wiring::Ring ? addArc(paper, members) : addSwitch(paper, members);
        }
        return paper.build();
    }

private:
    /// From the first accelerator round to the ring's last. The first arc is the ring itself.
    void addArc(PaperSystem& paper, std::vector<NodeId> members) const
    {
        const NodeId first(1);
        if (members.front() == first) {
            paper.link(PaperSystem::host, first, hostRate);
        } else {
            members.insert(members.begin(), NodeId(together));
        }
        members.push_back(first);
        for (std::size_t next = 1; next < members.size(); ++next) {
            paper.link(members[next - 1], members[next], peerRate);
        }
    }

    void addSwitch(PaperSystem& paper, const std::vector<NodeId>& members) const
    {
        const NodeId hub =
            paper.system.nodes.add({.name = fmt::format("switch{}", members.front().value), .kind = NodeKind::Switch});
        paper.link(PaperSystem::host, hub, hostRate);
        std::ranges::for_each(members, [&](NodeId member) { paper.link(hub, member, peerRate); });
    }
};

inline SmallMachine drawSmallMachine(Random& random, const Network& network, bool trains)
{
    SmallMachine machine{.wiring = static_cast<SmallMachine::Wiring>(random.below(3)),
                         .accelerators = 3 + static_cast<int>(random.below(4)),
                         .together = 2 + static_cast<int>(random.below(3)),
                         .memory = 0,
                         .peerRate = magnitudeBetween(random, 3e6, 1e9),
                         .hostRate = 0};
    machine.together = machine.wiring == SmallMachine::Wiring::Ring ? machine.accelerators : machine.together;
    machine.hostRate = machine.peerRate / magnitudeBetween(random, 1, 8);
    // From about a third of what one accelerator would need alone, to plenty.
    Bytes needed = network.weightBytes * (trains ? 8 : 1);
    std::ranges::for_each(network.layers, [&](const Layer& layer) { needed += layer.output.bytes(); });
    machine.memory = needed.value * magnitudeBetween(random, 0.3, 6);
    return machine;
}

} // namespace shardscape::testing
