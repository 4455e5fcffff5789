#include "core/mapper/comparators/genetic.h"

#include "core/base/parallel.h"
#include "core/mapper/comparators/genetic_shards.h"
#include "core/mapper/improve/weight_streaming.h"
#include "core/mapper/space/configurations.h"

namespace shardscape {
namespace {

/// These sizes are our own choice. Each individual takes an inner search for each of its stages.
constexpr std::size_t outerPopulation = 24;
constexpr std::size_t outerElite = 4;
constexpr int defaultGenerations = 30;

/// A set of accelerators with a design, for the layers from `first` up to the next stage's.
struct Stage {
    const DeviceSet* set;
    /// Each accelerator takes this one of its designs, counting round.
    std::size_t design;
    std::size_t first;
};

struct Individual {
    /// By first layer, on disjoint sets.
    std::vector<Stage> stages;
    Genome genome;
};

class OuterSearch {
public:
    explicit OuterSearch(const Workspace& workspace)
        : m_workspace(workspace), m_sets(stageSets(workspace.sets)), m_inner(workspace, m_sets)
    {
    }

    [[nodiscard]] Individual founder(Random random) const
    {
        std::vector<Stage> stages;
        for (std::size_t count = 1 + random.below(4); count > 0; --count) {
            insert(stages, randomStage(random));
        }
        return grow(std::move(stages), {}, random);
    }

    [[nodiscard]] Individual child(const std::vector<Individual>& ranked, Random random) const
    {
        const Individual& mother = tournament(ranked, random);
        const Individual& father = tournament(ranked, random);
        std::vector<Stage> stages = mother.stages;
        if (random.chance(0.3)) {
            insert(stages, random.pick(father.stages));
        }
        if (random.chance(0.7)) {
            mutate(stages, random);
        }
        return grow(std::move(stages), {&mother.genome, &father.genome}, random);
    }

private:
    /// The whole system, its clusters, and their halves.
    static SetList stageSets(const CandidateSets& candidates)
    {
        SetList sets = candidates.core;
        for (std::size_t next = 0; next < sets.size(); ++next) {
            for (const DeviceSet* part : candidates.partsOf(sets[next])) {
                if (std::ranges::count(sets, part) == 0) {
                    sets.push_back(part);
                }
            }
        }
        return sets;
    }

    [[nodiscard]] std::size_t layerCount() const { return m_workspace.network().layers.size(); }

    [[nodiscard]] Stage randomStage(Random& random) const
    {
        // Small sets are many and seldom good, so the larger of two is taken.
        const DeviceSet* one = random.pick(m_sets);
        const DeviceSet* other = random.pick(m_sets);
        return {one->size() >= other->size() ? one : other, random.below(5040), random.below(layerCount())};
    }

    /// The new stage displaces those that it shares an accelerator with.
    static void insert(std::vector<Stage>& stages, const Stage& stage)
    {
        std::erase_if(stages, [&](const Stage& other) {
            return other.first == stage.first || other.set->sharedWith(*stage.set) > 0;
        });
        stages.insert(std::ranges::upper_bound(stages, stage.first, {}, &Stage::first), stage);
    }

    void mutate(std::vector<Stage>& stages, Random& random) const
    {
        const auto position = static_cast<std::ptrdiff_t>(random.below(stages.size()));
        Stage stage = stages[position];
        const Stage fresh = randomStage(random);
        const std::size_t shift = std::max<std::size_t>(2, layerCount() / 16);
        switch (random.below(5)) {
        case 0:
            stage.design = fresh.design;
            break;
        case 1:
            stage.set = fresh.set;
            break;
        case 2:
            stage.first =
                std::clamp(stage.first + random.below(2 * shift + 1), shift, layerCount() - 1 + shift) - shift;
            break;
        case 3:
            stage = fresh;
            break;
        default:
            if (stages.size() > 1) {
                stages.erase(stages.begin() + position);
            }
            return;
        }
        insert(stages, stage);
    }

    [[nodiscard]] Individual grow(std::vector<Stage> stages, const std::vector<const Genome*>& parents,
                                  Random& random) const
    {
        stages.front().first = 0;
        const System& system = m_workspace.system();
        Configuration configuration = firstDesigns(system);
        IdVector<LayerId, const DeviceSet*> setOf(layerCount());
        for (const Stage& stage : stages) {
            std::fill(setOf.begin() + static_cast<std::ptrdiff_t>(stage.first), setOf.end(), stage.set);
            for (const NodeId device : stage.set->devices()) {
                const std::vector<Fitting> designs = fittingsOf(system, device);
                configuration.fit(device, designs[stage.design % designs.size()]);
            }
        }
        return {std::move(stages), m_inner.evolve(configuration, setOf, parents, random)};
    }

    const Workspace& m_workspace;
    SetList m_sets;
    ShardEvolution m_inner;
};

} // namespace

void runGenetic(const Workspace& workspace, const SolverSettings& settings, SolutionPool& solutions)
{
    solutions.beginStage("Evolving", 1);
    const OuterSearch search(workspace);
    Random random(settings.seed);
    std::vector<Individual> population;
    std::vector<Choices> seen;
    for (int generation = 0; settings.timeLimit || generation < defaultGenerations; ++generation) {
        const Random streams(random.next());
        std::vector<Individual> next =
            parallelMap(outerPopulation - (generation == 0 ? 0 : outerElite), [&](std::size_t index) {
                return generation == 0 ? search.founder(streams.fork(index))
                                       : search.child(population, streams.fork(index));
            });
        next.insert(next.end(), population.begin(), population.begin() + (generation == 0 ? 0 : outerElite));
        std::ranges::stable_sort(next, {}, [](const Individual& individual) { return individual.genome.latency; });
        population = std::move(next);

        std::vector<Assignment> fresh;
        for (const Individual& individual : std::span(population).first(outerElite)) {
            if (std::ranges::count(seen, individual.genome.assignment.choices) == 0) {
                seen.push_back(fresh.emplace_back(individual.genome.assignment).choices);
            }
        }
        for (const SimulatedPlan& simulated : parallelMap(fresh.size(), [&](std::size_t index) {
                 return streamUntilItFits(workspace, simulatePlan(workspace, fresh[index]));
             })) {
            solutions.record(simulated);
        }
        if (solutions.best()) {
            solutions.recordComparator(Method::Genetic, SimulatedPlan(*solutions.best()));
        }
        solutions.advance(std::min(1.0, (generation + 1.0) / defaultGenerations));
        if (generation + 1 == defaultGenerations) {
            solutions.endUsualWork();
        }
    }
}

} // namespace shardscape
