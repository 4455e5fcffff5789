#include "core/mapper/comparators/genetic_shards.h"

#include "core/mapper/space/shard_space.h"

namespace shardscape {
namespace {

/// Half the sizes of the outer search, which runs this one for each stage of each individual.
constexpr std::size_t innerPopulation = 12;
constexpr std::size_t innerElite = 2;
constexpr int innerGenerations = 30;

/// The option that cuts the same loops as the model does, or else any.
const Choice* mostLike(const ChoiceList& options, const Choice* model, Random& random)
{
    const ShardSpec& wanted = model->spec;
    const auto same = [&](const Choice* option) {
        return option->spec.split == wanted.split && option->spec.sharing == wanted.sharing;
    };
    const auto similar = [&](const Choice* option) {
        return option->spec.sharing == wanted.sharing && std::ranges::all_of(allLoops, [&](Loop loop) {
                   return (option->spec.split[loop] > 1) == (wanted.split[loop] > 1);
               });
    };
    auto found = std::ranges::find_if(options, same);
    if (found == options.end()) {
        found = std::ranges::find_if(options, similar);
    }
    return found == options.end() ? random.pick(options) : *found;
}

} // namespace

ShardEvolution::ShardEvolution(const Workspace& workspace, const SetList& sets) : m_workspace(workspace)
{
    for (const DeviceSet* set : sets) {
        auto& lists = m_choices[set];
        for (const LayerId layer : workspace.layers()) {
            workspace.cancellation.throwIfDue();
            const LayerId example = workspace.graph().examples[workspace.graph().classOf[layer]];
            const bool known = example < layer && !workspace.fixed[example] && !workspace.fixed[layer];
            lists.push_back(known ? ChoiceList(lists[example]) : choicesOn(layer, set));
        }
    }
}

/// A layer too small for the set runs on as much of it as it can.
ChoiceList ShardEvolution::choicesOn(LayerId layer, const DeviceSet* set) const
{
    if (m_workspace.fixed[layer]) {
        return {m_workspace.choose(layer, {})};
    }
    ChoiceList choices;
    for (std::vector<NodeId> devices = set->devices(); choices.empty(); devices.resize((devices.size() + 1) / 2)) {
        const SetList sets{m_workspace.tables.sets().setOf(devices)};
        for (const ShardOption& offer :
             optionsOn(m_workspace.network().layers[layer], sets, {.sharing = true, .cheapestSums = true})) {
            choices.push_back(m_workspace.choose(layer, offer.spec));
        }
    }
    return choices;
}

/// `like`, if given, has the same configuration, and spares the costing of what is unchanged.
Genome ShardEvolution::costed(Assignment assignment, const Genome* like) const
{
    const LayerGraph& graph = m_workspace.graph();
    Genome genome{.assignment = std::move(assignment)};
    genome.costs.reserve(genome.assignment.choices.size());
    const auto unchanged = [&](LayerId layer) {
        return like != nullptr && like->assignment.choices[layer] == genome.assignment.choices[layer];
    };
    for (const LayerId layer : m_workspace.layers()) {
        const bool known = unchanged(layer) && std::ranges::all_of(graph.incoming[layer], [&](EdgeId edge) {
                               return unchanged(graph.edges[edge].producer);
                           });
        if (!known) {
            m_workspace.cancellation.throwIfDue();
        }
        genome.costs.push_back(known ? like->costs[layer]
                                     : m_workspace.tables.layerCost(layer, genome.assignment).time);
        genome.latency += genome.costs.back();
    }
    return genome;
}

/// Two-point crossover, and a mutation that gives a short run of layers one new way of splitting.
Genome ShardEvolution::offspring(const std::vector<Genome>& ranked, const Options& options, Random& random) const
{
    const Genome& mother = tournament(ranked, random);
    const Genome& father = tournament(ranked, random);
    Assignment assignment = mother.assignment;
    const std::size_t layers = options.size();
    const std::size_t cut = random.below(layers);
    const std::size_t length = random.below(layers - cut + 1);
    for (std::size_t layer = cut; layer < cut + length; ++layer) {
        assignment.choices[LayerId(layer)] = father.assignment.choices[LayerId(layer)];
    }
    const std::size_t first = random.below(layers);
    const std::size_t end = std::min(layers, first + (random.chance(0.5) ? 1 : 1 + random.below(12)));
    const Choice* model = random.chance(0.3) ? assignment.choices[LayerId(first == 0 ? 0 : first - 1)]
                                             : random.pick(*options[LayerId(first)]);
    for (std::size_t layer = first; layer < end; ++layer) {
        assignment.choices[LayerId(layer)] = mostLike(*options[LayerId(layer)], model, random);
    }
    return costed(std::move(assignment), &mother);
}

Genome ShardEvolution::evolve(const Configuration& configuration, const IdVector<LayerId, const DeviceSet*>& setOf,
                              const std::vector<const Genome*>& parents, Random& random) const
{
    Options options;
    for (const LayerId layer : m_workspace.layers()) {
        options.push_back(&m_choices.at(setOf[layer])[layer]);
    }
    std::vector<Genome> population;
    for (std::size_t member = 0; member < innerPopulation; ++member) {
        // Those with no parent split every layer alike, as far as they can.
        const Choice* model = random.pick(*random.pick(options));
        Assignment assignment{.configuration = configuration};
        for (const LayerId layer : m_workspace.layers()) {
            assignment.choices.push_back(mostLike(
                *options[layer], member < parents.size() ? parents[member]->assignment.choices[layer] : model, random));
        }
        population.push_back(costed(std::move(assignment), nullptr));
    }
    for (int generation = 0; generation < innerGenerations; ++generation) {
        std::ranges::stable_sort(population, {}, &Genome::latency);
        std::vector<Genome> next(population.begin(), population.begin() + innerElite);
        while (next.size() < innerPopulation) {
            next.push_back(offspring(population, options, random));
        }
        population = std::move(next);
    }
    return std::ranges::min(population, {}, &Genome::latency);
}

} // namespace shardscape
