#pragma once

#include "core/plan/plan.h"

#include <fmt/core.h>

#include <memory>

// Networks and systems small and regular enough to work out on paper. They use no reader, so they test none.
namespace shardscape::testing {

/// Tensors are [channels, rows, columns], of 16 bits.
class PaperNetwork {
public:
    LayerId input(const Shape& shape) { return add({.kind = LayerKind::Input, .output = whole(shape)}); }

    /// Padded so that a stride of 1 keeps the size.
    LayerId conv(LayerId from, std::int64_t channels, std::int64_t kernel = 1, std::int64_t stride = 1)
    {
        const Shape in = m_network.layers[from].output.shape;
        Layer layer = mapping(LayerKind::Product, {channels, (in[1] - 1) / stride + 1, (in[2] - 1) / stride + 1});
        layer.loops[Loop::C] = in[0];
        layer.kernel = {1, kernel, kernel};
        layer.stride = {1, stride, stride};
        const auto sliding = [&](Loop loop) { return AxisMap{loop, stride, kernel, 1, kernel / 2}; };
        const Access data{in, {{Loop::C}, sliding(Loop::H), sliding(Loop::W)}};
        const Access filter{{channels, in[0], kernel, kernel}, {{Loop::K}, {Loop::C}, {}, {}}};
        layer.operands.push_back(fedBy(from, data));
        layer.operands.push_back({Role::Weight, filter});
        return add(std::move(layer));
    }

    LayerId sum(LayerId one, LayerId other)
    {
        Layer layer = mapping(LayerKind::Elementwise, m_network.layers[one].output.shape);
        layer.operands.push_back(fedBy(one, layer.output));
        layer.operands.push_back(fedBy(other, layer.output));
        return add(std::move(layer));
    }

    LayerId output(LayerId from)
    {
        const Access access = whole(m_network.layers[from].output.shape);
        Layer layer{.kind = LayerKind::Output, .output = access};
        layer.operands.push_back(fedBy(from, access));
        return add(std::move(layer));
    }

    Layer& operator[](LayerId layer) { return m_network.layers[layer]; }
    [[nodiscard]] std::shared_ptr<const Network> build() const { return std::make_shared<const Network>(m_network); }

private:
    static Access whole(const Shape& shape) { return {shape, std::vector<AxisMap>(shape.size())}; }

    static Operand fedBy(LayerId producer, const Access& access)
    {
        Operand operand{Role::Activation, access};
        operand.feeds.emplace_back().producer = producer;
        return operand;
    }

    static Layer mapping(LayerKind kind, const Shape& shape)
    {
        Layer layer;
        layer.kind = kind;
        layer.output = {shape, {{Loop::K}, {Loop::H}, {Loop::W}}};
        layer.loops[Loop::K] = shape[0];
        layer.loops[Loop::H] = shape[1];
        layer.loops[Loop::W] = shape[2];
        return layer;
    }

    LayerId add(Layer layer)
    {
        layer.name = fmt::format("layer{}", m_network.layers.size());
        return m_network.layers.add(std::move(layer));
    }

    Network m_network;
};

/// Node 0 is the host. DRAM is too fast to matter, and links have no latency unless given one.
class PaperSystem {
public:
    static constexpr NodeId host{0};
    static constexpr double unlimited = 1e21;

    PaperSystem() { system.nodes.push_back({.name = "host", .kind = NodeKind::Host}); }

    /// A design whose tiles take exactly their MACs over its rate.
    DesignId design(double macsPerSecond)
    {
        return system.designs.add(
            {.name = fmt::format("design{}", system.designs.size()), .engine = Engine("roofline", {macsPerSecond})});
    }

    NodeId accelerator(const std::vector<DesignId>& designs, double memory = 1e12)
    {
        Node node{.name = fmt::format("n{}", system.nodes.size()), .memory = {memory}, .memoryBandwidth = {unlimited}};
        node.designs = designs;
        return system.nodes.add(node);
    }

    void link(NodeId a, NodeId b, double bytesPerSecond, double latency = 0)
    {
        system.links.push_back({{a, b}, {bytesPerSecond}, {latency}});
    }

    /// Accelerators that are all linked to each other and to the host.
    std::vector<NodeId> group(int count, const std::vector<DesignId>& designs, double peerRate, double hostRate,
                              double memory = 1e12)
    {
        std::vector<NodeId> members;
        for (int member = 0; member < count; ++member) {
            const NodeId added = accelerator(designs, memory);
            link(host, added, hostRate);
            for (const NodeId peer : members) {
                link(peer, added, peerRate);
            }
            members.push_back(added);
        }
        return members;
    }

    /// Listed row by row, with the host at the first corner.
    std::vector<NodeId> mesh(int rows, int columns, const std::vector<DesignId>& designs, double rate)
    {
        std::vector<NodeId> members;
        for (int member = 0; member < rows * columns; ++member) {
            members.push_back(accelerator(designs));
            if (member % columns > 0) {
                link(members[member - 1], members[member], rate);
            }
            if (member >= columns) {
                link(members[member - columns], members[member], rate);
            }
        }
        link(host, members.front(), rate);
        return members;
    }

    [[nodiscard]] std::shared_ptr<const System> build() const { return std::make_shared<const System>(system); }

    System system;
};

inline Split splitOf(std::initializer_list<std::pair<Loop, int>> factors)
{
    Split split = Split::filled(1);
    for (const auto& [loop, parts] : factors) {
        split[loop] = parts;
    }
    return split;
}

/// Gives the layers between the boundaries those shards, in order, and each of their accelerators its first design.
inline Plan planOf(const Network& network, const System& system, const std::vector<Shard>& shards)
{
    Plan plan{.configuration = Configuration(system.nodes.size())};
    auto next = shards.begin();
    for (const Layer& layer : network.layers) {
        plan.shards.push_back(layer.isBoundary() ? Shard{.devices = {system.host()}} : *next++);
    }
    for (const Shard& shard : shards) {
        for (const NodeId device : shard.devices) {
            plan.configuration[device] = system.nodes[device].designs.front();
        }
    }
    return plan;
}

inline bool isNear(double value, double expected, double tolerance = 1e-9)
{
    return std::abs(value - expected) <= tolerance * std::abs(expected);
}

} // namespace shardscape::testing

#define COMPARE_NEAR(value, expected)                                                                                  \
    QVERIFY2(::shardscape::testing::isNear((value), (expected), 1e-6),                                                 \
             fmt::format("{} is not {}", (value), (expected)).c_str())
