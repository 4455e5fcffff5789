#include "core/mapper/exact/step_solver.h"

#include "core/base/parallel.h"

#include <cmath>
#include <set>

namespace shardscape {
namespace {

/// One price table for each distinct edge between distinct lists.
struct EdgeCosts {
    std::vector<std::vector<double>> tables;
    IdVector<EdgeId, std::size_t> tableOf;
};

EdgeCosts costEdges(const Workspace& workspace, const Domains& domains, const CostWeights& weights)
{
    EdgeCosts costs;
    std::vector<const Edge*> examples;
    std::map<std::tuple<EdgeClassId, std::size_t, std::size_t>, std::size_t> known;
    for (const Edge& edge : workspace.graph().edges) {
        const auto [entry, isNew] = known.try_emplace(
            {edge.edgeClass, domains.listOf[edge.producer], domains.listOf[edge.consumer]}, examples.size());
        costs.tableOf.push_back(entry->second);
        if (isNew) {
            examples.push_back(&edge);
        }
    }
    costs.tables = parallelMap(examples.size(), [&](std::size_t table) {
        const Edge& edge = *examples[table];
        return workspace.tables.edgeCosts(edge, domains.lists[domains.listOf[edge.producer]],
                                          domains.lists[domains.listOf[edge.consumer]], weights,
                                          workspace.cancellation);
    });
    return costs;
}

void addNoise(PairwiseProblem& problem, Distortion distortion)
{
    for (std::vector<double>& own : problem.own) {
        const double scale = distortion.noise * own.front();
        for (double& cost : own) {
            cost += distortion.random.between(0, scale);
        }
    }
}

} // namespace

Solved solve(const Workspace& workspace, const Domains& domains, const Configuration& configuration,
             const CostWeights& weights, const Effort& effort, const Distortion& distortion)
{
    const auto ownCosts = parallelMap(domains.lists.size(), [&](std::size_t list) {
        return workspace.tables.ownCosts(domains.users[list], domains.lists[list], configuration, weights,
                                         workspace.cancellation);
    });
    const EdgeCosts edgeCosts = costEdges(workspace, domains, weights);

    PairwiseProblem problem;
    for (const std::size_t list : domains.listOf) {
        problem.own.push_back(ownCosts[list]);
    }
    for (const EdgeId id : workspace.graph().edges.ids()) {
        const Edge& edge = workspace.graph().edges[id];
        problem.pairs.push_back({edge.producer.index(), edge.consumer.index(), edgeCosts.tables[edgeCosts.tableOf[id]],
                                 distortion.edgeWeights.empty() ? 1 : distortion.edgeWeights[id]});
    }
    if (distortion.noise > 0) {
        addNoise(problem, distortion);
    }
    const Labelling labelling = minimise(problem, effort, workspace.cancellation);

    Solved solved{.assignment = {configuration, {}},
                  .cost = problem.costOf(labelling.labels),
                  .settled = labelling.optimal || labelling.beaten};
    for (const LayerId layer : workspace.layers()) {
        solved.assignment.choices.push_back(domains.lists[domains.listOf[layer]][labelling.labels[layer.index()]]);
    }
    return solved;
}

Solved descend(const Workspace& workspace, const Scenario& scenario, const Assignment& start, int mostRounds,
               std::size_t breadth)
{
    constexpr double worthAnotherRound = 0.998; // A smaller gain would hardly show in three digits.
    const auto step = [&](const Assignment& from, int round) {
        const Domains domains = nearDomains(workspace, scenario, from, {.breadth = breadth, .random = Random(round)});
        return solve(workspace, domains, from.configuration, scenario.weights);
    };
    Solved best = step(start, 0);
    for (int round = 1; round < mostRounds; ++round) {
        Solved next = step(best.assignment, round);
        const bool worthwhile = next.cost < best.cost * worthAnotherRound;
        if (next.cost < best.cost) {
            best = std::move(next);
        }
        if (!worthwhile) {
            break;
        }
    }
    best.settled = false;
    return best;
}

FullWork fullWork(const Workspace& workspace, const Scenario& scenario, const Configuration& configuration)
{
    struct Size {
        double choices = 0;
        double tiles = 0;
    };
    std::map<std::size_t, Size> sizes;
    FullWork work;
    for (const LayerId layer : workspace.layers()) {
        const auto [entry, isNew] = sizes.try_emplace(scenario.space->listOf(layer));
        if (isNew) {
            for (const ShardOption* option : allowedOptions(workspace, scenario, configuration, layer)) {
                entry->second.choices += 1;
                entry->second.tiles += static_cast<double>(option->spec.set->size());
            }
        }
        work.elimination += std::pow(entry->second.choices, 3);
    }
    std::set<EdgeClassId> seen;
    for (const Edge& edge : workspace.graph().edges) {
        const bool isNew = seen.insert(edge.edgeClass).second;
        if (isNew) {
            work.tables +=
                sizes[scenario.space->listOf(edge.producer)].tiles * sizes[scenario.space->listOf(edge.consumer)].tiles;
        }
    }
    return work;
}

} // namespace shardscape
