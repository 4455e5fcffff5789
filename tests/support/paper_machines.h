#pragma once

#include "core/simulate/evaluation.h"
#include "tests/support/paper_models.h"

namespace shardscape::testing {

/// One 1 x 1 convolution of 512 MACs, from an input of 128 B through 64 B of weights to an output of 256 B, on
/// accelerators that take one second for all of it. The layers are 0, 1 and 2.
struct PaperMachine : PaperSystem {
    static constexpr LayerId input{0};
    static constexpr LayerId convolution{1};
    static constexpr LayerId output{2};

    PaperMachine()
    {
        PaperNetwork paper;
        paper.output(paper.conv(paper.input({4, 4, 4}), 8));
        network = *paper.build();
        network.weightBytes = {64};
    }

    NodeId chip() { return accelerator({engine}); }
    NodeId hub() { return system.nodes.add({fmt::format("n{}", system.nodes.size()), NodeKind::Switch}); }
    NodeId memory(double bytesPerSecond, double bytes = 1e6)
    {
        const NodeId added = hub();
        system.nodes[added].kind = NodeKind::Memory;
        system.nodes[added].memory = {bytes};
        system.nodes[added].memoryBandwidth = {bytesPerSecond};
        return added;
    }

    /// With the output channels dealt out to them, so that each needs the whole input.
    [[nodiscard]] Plan planOn(const std::vector<NodeId>& devices) const
    {
        return planOf(network, system,
                      {{.devices = devices, .split = splitOf({{Loop::K, static_cast<int>(devices.size())}})}});
    }

    [[nodiscard]] Evaluation run(const Plan& plan) const { return evaluatePass(network, Fabric(build()), plan); }
    [[nodiscard]] double latencyOn(const std::vector<NodeId>& devices) const
    {
        return run(planOn(devices)).metrics.latency.value;
    }

    Network network;
    DesignId engine = design(512);
};

} // namespace shardscape::testing
