#pragma once

#include "core/base/cancellation.h"
#include "core/staging/lattice.h"

#include <limits>

namespace shardscape {

// The one pipeline planner. It cuts a graph into a chain of contiguous stages, and gives each a shape (a kind of
// device, replicas, shards), so that the slowest stage is as fast as can be. What a stage costs is up to `StageCosts`.
// Times are plain numbers here, as a profile has its own unit.

constexpr double unlimited = std::numeric_limits<double>::infinity();

/// What the stages so far have taken. Having taken less of both must never be worse.
struct Usage {
    int devices = 0;
    /// A second thing that runs out: CPUs, replicas or stages.
    int others = 0;

    auto operator<=>(const Usage&) const = default;
    [[nodiscard]] bool isWithin(Usage other) const { return devices <= other.devices && others <= other.others; }
};

/// Amounts that add up over the nodes of a stage, such as work and memory. None is negative. They only serve to rule
/// stages out quickly, and the first should be the one that does so most often.
using Loads = std::array<double, 4>;

/// A shape that the next stage may take.
struct StageOption {
    int shape = 0;
    Usage after{};
    /// No stage of this shape holds more within the time limit.
    Loads capacity{};
    /// Nor do all the stages that can follow it, together.
    Loads capacityAfter{};
};

class StageCosts {
public:
    virtual ~StageCosts() = default;

    [[nodiscard]] virtual std::vector<Loads> nodeLoads() const = 0;
    /// No chain has a faster slowest stage.
    [[nodiscard]] virtual double lowerBound() const = 0;
    /// Comes before any call that names its ideals.
    virtual void prepare(const Lattice& lattice) = 0;
    /// Each must take something. Those that take less should come first. `limit` may be `unlimited`.
    virtual void listOptions(Usage before, double limit, std::vector<StageOption>& options) = 0;
    /// The time of some way to run the stage within `limit` and within memory, or nothing if there is none.
    [[nodiscard]] virtual std::optional<double> timeWithin(IdealId from, IdealId to, int shape, Usage before,
                                                           double limit) = 0;
    /// Whether the stage fails for what it holds, so that any stage which holds all that and more fails too.
    [[nodiscard]] virtual bool holdsTooMuch(IdealId /*from*/, IdealId /*to*/, int /*shape*/, Usage /*before*/,
                                            double /*limit*/) const
    {
        return false;
    }
};

struct PlannedStage {
    /// In topological order.
    std::vector<int> nodes{};
    int shape = 0;
    Usage before{};
};

struct StageChain {
    /// Empty if none was found.
    std::vector<PlannedStage> stages{};
    double time = unlimited;
    /// Whether no chain is faster by more than the tolerance; with no stages, whether none beats the ceiling.
    bool proven = false;
};

struct PlannerLimits {
    double tolerance = 1e-11;
    /// Only chains faster than this are wanted.
    double ceiling = unlimited;
    /// Past either, the result is the best among the ideals near one topological order, and is not proven.
    std::size_t mostIdeals = 600'000;
    std::int64_t mostSteps = 4'000'000'000;
    /// Ends the search with the best so far.
    Cancellation cancellation{};
};

[[nodiscard]] StageChain planStages(const StageGraph& graph, StageCosts& costs, const PlannerLimits& limits);
/// The same for a graph that is planned many times. `prefixes` is its lattice with no lookahead.
[[nodiscard]] StageChain planStages(const StageGraph& graph, const Lattice& prefixes, StageCosts& costs,
                                    const PlannerLimits& limits);

/// `count` times `amount`, where none of an unlimited amount is nothing.
[[nodiscard]] constexpr double timesOrNone(double count, double amount)
{
    return count == 0 ? 0 : count * amount;
}

} // namespace shardscape
