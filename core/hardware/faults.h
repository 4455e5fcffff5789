#pragma once

#include "core/hardware/system.h"

#include <optional>
#include <string>
#include <vector>

namespace shardscape {

/// Of a system without groups.
constexpr std::size_t maxNodes = 4096;
// Of a system with groups, which leave room for the switches, memories and links of real clusters.
constexpr std::size_t maxGroupedAccelerators = 65'536;
constexpr std::size_t maxGroupedNodes = 4 * maxGroupedAccelerators;
constexpr std::size_t maxGroupedLinks = 16 * maxGroupedAccelerators;
/// Of the open fields of one design.
constexpr double maxCombinations = 1e9;
constexpr std::size_t maxMeasurements = 1024;
constexpr int maxOperandBits = 64;
/// A design's speed at any width is within this factor of its engine's.
constexpr double maxSpeedFactor = 1024;

struct SystemSize {
    std::size_t accelerators = 0;
    std::size_t nodes = 0;
    std::size_t links = 0;
};

[[nodiscard]] SystemSize sizeOf(const System& system);

/// Which of those limits a system breaks, in words that follow "the system".
[[nodiscard]] std::optional<std::string> findExcess(const SystemSize& size, bool grouped);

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
