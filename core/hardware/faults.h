#pragma once

#include "core/hardware/system.h"

#include <string>
#include <vector>

namespace shardscape {

constexpr std::size_t maxNodes = 4096;
/// Of the open fields of one design.
constexpr double maxCombinations = 1e9;
constexpr std::size_t maxMeasurements = 1024;
constexpr int maxOperandBits = 64;
/// A design's speed at any width is within this factor of its engine's.
constexpr double maxSpeedFactor = 1024;

/// Why a system cannot be searched. The other members say where, and are invalid or empty where they don't apply.
struct Fault {
    std::string message;
    NodeId node{};
    LinkId link{};
    DesignId design{};
    PartId part{};
    /// The tensor of an entry of `inputs` or `outputs`.
    std::string input{};
    std::string output{};
};

/// Checks the graph: one host, at least one accelerator, each with a design and a way to the host, unique names, and
/// no link that loops, repeats another or has no bandwidth. Checks that backing memories, inputs and outputs can be
/// reached, and that every number is in a range where the model's arithmetic is safe. Requires that every id is in
/// range.
[[nodiscard]] std::vector<Fault> findFaults(const System& system);

} // namespace shardscape
