#pragma once

#include "core/present/charts/colours.h"

namespace shardscape::chart {

/// What a system's nodes and links show, with what a plan does on each.
struct SystemChart {
    struct Box {
        NodeKind kind = NodeKind::Accelerator;
        std::string name{};
        /// The plan's design, or else what the accelerator offers.
        std::string caption{};
        /// Of its design if it has a single one, or else of its kind.
        Colour colour{Ink::Muted};
        /// The share of the run for which it computes. Nothing unless the plan uses it.
        std::optional<double> busy{};
        /// The peak in its DRAM, or in its buffer if it has a backing, and how much that holds.
        Bytes memory{};
        Bytes capacity{};
        /// The inputs that arrive here and the outputs that leave: "in: rgb".
        std::string terminals{};
        /// Of a pipeline with several.
        std::optional<int> stage{};

        /// Copies that share a position are a stack. Only its top is drawn, and that speaks for all of them.
        NodeId top{};
        std::size_t copies = 1;
        /// Of a stack: "× 8", and how many of all its copies the plan uses.
        std::string count{};
        std::size_t used = 0;
    };

    struct Wire {
        /// Both directions together, and that as a share of the busiest link's.
        Bytes traffic{};
        double load = 0;
        /// As for boxes.
        LinkId top{};
        std::size_t copies = 1;
    };

    /// Around the boxes of a folded group.
    struct Frame {
        /// "server × 8,192".
        std::string title{};
        /// Each with the number of frames that it lies in, up to this one.
        std::vector<std::pair<NodeId, std::size_t>> boxes{};
    };

    IdVector<NodeId, Box> boxes{};
    IdVector<LinkId, Wire> wires{};
    /// Outer ones first.
    std::vector<Frame> frames{};
};

/// `schedule` may be null, or for an earlier system, which is matched by names.
[[nodiscard]] SystemChart systemChart(const System& system, const Schedule* schedule);

} // namespace shardscape::chart
