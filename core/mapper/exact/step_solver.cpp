#include "core/mapper/exact/step_solver.h"

#include "core/base/parallel.h"
#include "core/mapper/space/ties.h"

#include <cmath>
#include <deque>

namespace shardscape {
namespace {

/// A solve as a pairwise problem, with one variable for all the layers that are tied to each other.
class StepProblem {
public:
    StepProblem(const Workspace& workspace, const Domains& domains) : m_workspace(workspace), m_domains(domains)
    {
        const Ties leaders = tiesWhere(workspace.graph(), [&](LayerId layer, LayerId twin) {
            return domains.tiesBlocks && domains.listOf[layer] == domains.listOf[twin];
        });
        m_variableOf.reserve(leaders.size());
        for (const LayerId layer : leaders.ids()) {
            if (leaders[layer] == layer) {
                m_variables.push_back({domains.listOf[layer]});
            }
            m_variableOf.push_back(leaders[layer] == layer ? m_variables.size() - 1 : m_variableOf[leaders[layer]]);
            ++m_variables[m_variableOf.back()].layers;
        }
    }

    /// Valid for as long as this object.
    PairwiseProblem pose(const Configuration& configuration, const CostWeights& weights,
                         const IdVector<EdgeId, double>& edgeWeights)
    {
        const std::vector<Term> terms = termsOfEdges(edgeWeights);
        const std::size_t lists = m_domains.lists.size();
        m_tables = parallelMap(lists + m_examples.size(), [&](std::size_t table) {
            const Cancellation& cancellation = m_workspace.cancellation;
            if (table < lists) {
                return m_workspace.tables.ownCosts(m_domains.users[table], m_domains.lists[table], configuration,
                                                   weights, cancellation);
            }
            const Edge& edge = *m_examples[table - lists];
            return m_workspace.tables.edgeCosts(edge, choicesOf(edge.producer), choicesOf(edge.consumer), weights,
                                                cancellation);
        });
        PairwiseProblem problem;
        problem.own.reserve(m_variables.size());
        for (const auto& [list, layers] : m_variables) {
            for (double& cost : problem.own.emplace_back(m_tables[list])) {
                cost *= layers;
            }
        }
        std::ranges::for_each(terms, [&](const Term& term) { add(term, m_tables[lists + term.table], problem); });
        return problem;
    }

    [[nodiscard]] Choices choicesFor(const std::vector<std::size_t>& labels) const
    {
        Choices choices(m_variableOf.size());
        for (const LayerId layer : choices.ids()) {
            choices[layer] = choicesOf(layer)[labels[m_variableOf[layer]]];
        }
        return choices;
    }

private:
    struct Variable {
        std::size_t list;
        int layers = 0;
    };

    /// The edges that join two variables with one table.
    struct Term {
        std::size_t producer;
        std::size_t consumer;
        std::size_t table;
        double weight = 0;
    };

    [[nodiscard]] const ChoiceList& choicesOf(LayerId layer) const { return m_domains.lists[m_domains.listOf[layer]]; }

    /// Each distinct edge between distinct lists gets one table, and an entry in `m_examples`.
    std::vector<Term> termsOfEdges(const IdVector<EdgeId, double>& edgeWeights)
    {
        const LayerGraph& graph = m_workspace.graph();
        std::vector<Term> terms;
        IdVector<EdgeId, std::size_t> termOf(graph.edges.size());
        std::map<std::tuple<EdgeClassId, std::size_t, std::size_t>, std::size_t> tables;
        const auto endsOf = [&](const Edge& edge) {
            return std::pair(m_variableOf[edge.producer], m_variableOf[edge.consumer]);
        };
        for (const Edge& edge : graph.edges) {
            const LayerId twin = graph.twinOf[edge.consumer];
            const EdgeId earlier =
                twin.valid() ? graph.incoming[twin][edge.id.index() - graph.incoming[edge.consumer].front().index()]
                             : EdgeId();
            if (earlier.valid() && endsOf(graph.edges[earlier]) == endsOf(edge)) {
                termOf[edge.id] = termOf[earlier];
            } else {
                const auto [entry, isNew] = tables.try_emplace(
                    {edge.edgeClass, m_domains.listOf[edge.producer], m_domains.listOf[edge.consumer]},
                    m_examples.size());
                if (isNew) {
                    m_examples.push_back(&edge);
                }
                termOf[edge.id] = terms.size();
                terms.push_back({endsOf(edge).first, endsOf(edge).second, entry->second});
            }
            terms[termOf[edge.id]].weight += edgeWeights.empty() ? 1 : edgeWeights[edge.id];
        }
        return terms;
    }

    /// An edge from one tied block to the next leads back to an earlier variable, or to its own.
    void add(const Term& term, const std::vector<double>& table, PairwiseProblem& problem)
    {
        const std::size_t rows = problem.own[term.producer].size();
        const std::size_t columns = problem.own[term.consumer].size();
        if (term.producer < term.consumer) {
            problem.pairs.push_back({term.producer, term.consumer, table, term.weight});
        } else if (term.producer == term.consumer) {
            for (std::size_t label = 0; label < rows; ++label) {
                problem.own[term.producer][label] += term.weight * table[label * columns + label];
            }
        } else {
            std::vector<double>& transposed = m_transposed.emplace_back(table.size());
            for (std::size_t entry = 0; entry < table.size(); ++entry) {
                transposed[entry % columns * rows + entry / columns] = table[entry];
            }
            problem.pairs.push_back({term.consumer, term.producer, transposed, term.weight});
        }
    }

    const Workspace& m_workspace;
    const Domains& m_domains;
    std::vector<Variable> m_variables;
    IdVector<LayerId, std::size_t> m_variableOf;
    std::vector<const Edge*> m_examples;
    /// Those of the lists, and then those of the edges.
    std::vector<std::vector<double>> m_tables;
    std::deque<std::vector<double>> m_transposed;
};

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
    StepProblem posed(workspace, domains);
    PairwiseProblem problem = posed.pose(configuration, weights, distortion.edgeWeights);
    if (distortion.noise > 0) {
        addNoise(problem, distortion);
    }
    const Labelling labelling = minimise(problem, effort, workspace.cancellation);

    return {.assignment = {configuration, posed.choicesFor(labelling.labels)},
            .cost = problem.costOf(labelling.labels),
            .settled = labelling.optimal || labelling.beaten};
}

double leastCost(const Workspace& workspace, const Domains& domains, const Configuration& configuration)
{
    const auto least = parallelMap(domains.lists.size(), [&](std::size_t list) {
        return std::ranges::min(workspace.tables.ownCosts(domains.users[list], domains.lists[list], configuration, {},
                                                          workspace.cancellation));
    });
    double bound = 0;
    for (const std::size_t list : domains.listOf) {
        bound += least[list];
    }
    return bound;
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
    const Ties leaders = tiesWhere(workspace.graph(), [&](LayerId layer, LayerId twin) {
        return scenario.tiesBlocks && scenario.space->listOf(layer) == scenario.space->listOf(twin);
    });
    for (const LayerId layer : workspace.layers()) {
        if (leaders[layer] != layer) {
            continue;
        }
        const auto [entry, isNew] = sizes.try_emplace(scenario.space->listOf(layer));
        if (isNew) {
            for (const ShardOption* option : allowedOptions(workspace, scenario, configuration, layer)) {
                entry->second.choices += 1;
                entry->second.tiles += static_cast<double>(option->spec.set->size());
            }
        }
        work.elimination += std::pow(entry->second.choices, 3);
    }
    IdVector<EdgeClassId, bool> seen(workspace.graph().edgeClassCount);
    for (const Edge& edge : workspace.graph().edges) {
        if (!seen[edge.edgeClass]) {
            seen[edge.edgeClass] = true;
            work.tables +=
                sizes[scenario.space->listOf(edge.producer)].tiles * sizes[scenario.space->listOf(edge.consumer)].tiles;
        }
    }
    return work;
}

} // namespace shardscape
