#pragma once

#include "core/mapper/space/domains.h"
#include "core/solve/pairwise.h"

namespace shardscape {

struct Solved {
    Assignment assignment{};
    double cost = 0;
    /// Whether no other choices of the domains have a lower price, or none beat the price that they had to.
    bool settled = false;
};

/// Deliberate errors in the step model, which make the solver propose plans that the simulator may like better.
struct Distortion {
    /// Empty for all ones.
    IdVector<EdgeId, double> edgeWeights{};
    /// Each choice's price is raised by up to this share of its layer's.
    double noise = 0;
    Random random{0};
};

/// The best choices of the domains.
[[nodiscard]] Solved solve(const Workspace& workspace, const Domains& domains, const Configuration& configuration,
                           const CostWeights& weights, const Effort& effort = {}, const Distortion& distortion = {});

/// No solve costs less: every layer at its cheapest, with free edges.
[[nodiscard]] double leastCost(const Workspace& workspace, const Domains& domains, const Configuration& configuration);

/// Solves over the neighbours of all layers' choices at once, again and again while that helps. The start need not
/// keep to the scenario.
[[nodiscard]] Solved descend(const Workspace& workspace, const Scenario& scenario, const Assignment& start,
                             int mostRounds, std::size_t breadth);

/// Estimates of what a solve over the full domains costs.
struct FullWork {
    /// Pairs of tiles in the edge tables, which all configurations share.
    double tables = 0;
    /// Min-plus steps.
    double elimination = 0;

    [[nodiscard]] bool within(const FullWork& limit, std::size_t solves = 1) const
    {
        return tables <= limit.tables && elimination * static_cast<double>(solves) <= limit.elimination;
    }
};

[[nodiscard]] FullWork fullWork(const Workspace& workspace, const Scenario& scenario,
                                const Configuration& configuration);

} // namespace shardscape
