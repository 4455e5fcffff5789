#pragma once

#include "core/base/cancellation.h"
#include "core/base/units.h"

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace shardscape {

// A profile is a graph whose costs someone has measured. Its times are in its own unit, so they are plain numbers.
// Nodes are referred to by their position in `Profile::nodes`. docs/pipelines.md has the formulas.

constexpr std::size_t maxProfileNodes = 20'000;
constexpr int maxProfileDevices = 65'536;
constexpr int maxProfileMicrobatches = 1'000'000'000;
/// Anything less could make a time overflow.
constexpr double leastProfileBandwidth = 1e-100;

struct ProfileNode {
    std::int64_t id = 0;
    /// May be empty.
    std::string name{};

    bool operator==(const ProfileNode&) const = default;
};

struct ProfileEdge {
    int source = 0;
    int target = 0;
    /// A time in a placement profile, and bytes in a Piper profile.
    double cost = 0;

    bool operator==(const ProfileEdge&) const = default;
};

/// After Tarnawski et al., "Efficient Algorithms for Device Placement of DNN Graph Operators", NeurIPS 2020.
struct PlacementCosts {
    struct Node {
        double acceleratorTime = 0;
        double cpuTime = 0;
        Bytes size{};
        bool supported = true;
        bool backward = false;
        std::optional<std::int64_t> colourClass{};

        bool operator==(const Node&) const = default;
    };

    std::vector<Node> nodes{};
    int cpus = 0;

    bool operator==(const PlacementCosts&) const = default;
};

/// After Tarnawski et al., "Piper: Multidimensional Planner for DNN Parallelization", NeurIPS 2021.
struct PiperCosts {
    /// One way to run a node, such as with recomputation.
    struct Way {
        std::string name{};
        double time = 0;
        Bytes weights{};
        Bytes memoryPerMicrobatch{};
        Bytes fixedMemory{};
        /// By neighbour: what it adds to the edge, if that crosses the stage's boundary.
        std::map<int, Bytes> syncBytes{};

        bool operator==(const Way&) const = default;
    };

    /// For each node, by tensor-parallel degree. No list is empty.
    std::vector<std::map<int, std::vector<Way>>> ways{};
    /// Bytes per unit of time.
    double bandwidth = 1;
    int microbatches = 1;

    bool operator==(const PiperCosts&) const = default;
};

struct Profile {
    std::string name{};
    /// At least one.
    std::vector<ProfileNode> nodes{};
    /// No cycles.
    std::vector<ProfileEdge> edges{};
    int devices = 0;
    /// Of each device.
    Bytes memory{};
    std::variant<PlacementCosts, PiperCosts> costs{};

    bool operator==(const Profile&) const = default;
    /// "17 'conv1'", or "17".
    [[nodiscard]] std::string labelOf(int node) const;
};

/// What replaces a profile's own machine.
struct ProfileOptions {
    std::optional<int> devices{};
    std::optional<Bytes> memory{};
    std::optional<int> cpus{};
    std::optional<int> microbatches{};
    std::optional<double> bandwidth{};
};

/// Returns a warning for each option that this kind of profile has no use for.
std::vector<std::string> applyOptions(const ProfileOptions& options, Profile& profile);

struct ProfileStage {
    std::vector<int> nodes{};
    bool onCpu = false;
    int replicas = 1;
    int shards = 1;
    /// For a Piper profile: the position of each node's way, and the microbatches that the stage keeps.
    std::vector<int> ways{};
    int microbatchesKept = 1;
    // The parts of its time per sample.
    double compute = 0;
    double transfers = 0;
    double allReduce = 0;
    /// On each of its accelerators.
    Bytes memory{};

    [[nodiscard]] double time() const { return compute + transfers + allReduce; }
};

struct ProfilePlan {
    /// First to last. Empty if there is no plan.
    std::vector<ProfileStage> stages{};
    /// With no stages: what binds.
    std::string rejection{};
    /// False if the search was stopped, or the graph has too many cuts to try them all.
    bool provenOptimal = false;
    Seconds elapsed{};

    [[nodiscard]] double timePerSample() const;
};

/// The chain of stages with the least time per sample. A cancellation ends the search with the best so far.
[[nodiscard]] ProfilePlan planProfile(const Profile& profile, const Cancellation& cancellation = {});

} // namespace shardscape
