#include "core/mapper/improve/polish.h"

#include "core/base/parallel.h"

namespace shardscape {
namespace {

/// Plans of more tasks get fewer variants in a round, so that improvements still come often.
constexpr std::size_t heavyPlan = 20000;

struct Tried {
    AllowedSets allowedSets;
    SimulatedPlan simulated;
};

/// A run of layers that a variant changed, up to the last layer that reads from one of them.
struct Place {
    const Tried* variant;
    LayerId first;
    LayerId last;
    Seconds gain{};
};

/// From when the place has its inputs to when it is done.
Seconds timeSpent(const LayerGraph& graph, const SimulatedPlan& simulated, const Place& place)
{
    Seconds begin;
    Seconds end;
    for (LayerId layer = place.first; layer <= place.last; ++layer.value) {
        end = std::max(end, simulated.finish[layer]);
        for (const EdgeId edge : graph.incoming[layer]) {
            if (const LayerId producer = graph.edges[edge].producer; producer < place.first) {
                begin = std::max(begin, simulated.finish[producer]);
            }
        }
    }
    return end - begin;
}

void addGainingPlaces(const LayerGraph& graph, const SimulatedPlan& current, const Tried& variant,
                      std::vector<Place>& gaining)
{
    std::vector<Place> places;
    for (const LayerId layer : current.assignment.choices.ids()) {
        if (current.assignment.choices[layer] == variant.simulated.assignment.choices[layer]) {
            continue;
        }
        if (places.empty() || places.back().last < layer) {
            places.push_back({&variant, layer, layer});
        }
        for (const EdgeId edge : graph.outgoing[layer]) {
            places.back().last = std::max(places.back().last, graph.edges[edge].consumer);
        }
    }
    for (Place& place : places) {
        place.gain = timeSpent(graph, current, place) - timeSpent(graph, variant.simulated, place);
        if (place.gain > current.latency() * 1e-9) {
            gaining.push_back(place);
        }
    }
}

/// The places of most gain that don't overlap, best first.
std::vector<Place> disjointPlaces(std::vector<Place> places)
{
    std::ranges::stable_sort(places, std::greater(), &Place::gain);
    std::vector<Place> kept;
    for (const Place& place : places) {
        if (std::ranges::all_of(
                kept, [&](const Place& other) { return other.last < place.first || place.last < other.first; })) {
            kept.push_back(place);
        }
    }
    return kept;
}

Variant spliced(const Incumbent& incumbent, std::span<const Place> places)
{
    Variant child{incumbent.simulated.assignment, incumbent.scenario.allowedSets};
    for (const Place& place : places) {
        for (LayerId layer = place.first; layer <= place.last; ++layer.value) {
            child.assignment.choices[layer] = place.variant->simulated.assignment.choices[layer];
            child.allowedSets[layer] = place.variant->allowedSets[layer];
        }
    }
    return child;
}

} // namespace

Polisher::Polisher(const Workspace& workspace, const std::vector<Fork>& forks, const DeviceSet* home,
                   Incumbent incumbent, Random random)
    : m_workspace(workspace), m_maker(workspace, forks, home), m_incumbent(std::move(incumbent)), m_random(random)
{
    m_incumbent.scenario.allowedSets.resize(m_incumbent.simulated.finish.size(), home);
}

std::size_t Polisher::variantsPerRound() const
{
    return m_incumbent.simulated.tasks > heavyPlan ? 4 : 8;
}

double Polisher::workPerRound() const
{
    return workOf(m_workspace, m_incumbent.simulated) * static_cast<double>(variantsPerRound() + 2);
}

bool Polisher::isBetter(const SimulatedPlan& simulated, const SimulatedPlan& than) const
{
    if (simulated.overflow || than.overflow) {
        return simulated.beats(than);
    }
    const auto cost = [&](const Metrics& metrics) {
        return metrics.latency.value + m_incumbent.scenario.weights.perJoule * metrics.energy.value;
    };
    return cost(simulated.solution->metrics) < cost(than.solution->metrics) * (1 - 1e-9);
}

bool Polisher::runRound()
{
    const auto tryOut = [&](Variant variant) {
        const bool same = variant.assignment.choices == m_incumbent.simulated.assignment.choices;
        return Tried{std::move(variant.allowedSets),
                     same ? m_incumbent.simulated : simulatePlan(m_workspace, variant.assignment)};
    };
    const Random random(m_random.next());
    std::vector<Tried> tried = parallelMap(
        variantsPerRound(), [&](std::size_t index) { return tryOut(m_maker.make(m_incumbent, random.fork(index))); });

    std::vector<Place> gaining;
    for (const Tried& variant : tried) {
        addGainingPlaces(m_workspace.graph(), m_incumbent.simulated, variant, gaining);
    }
    const std::vector<Place> places = disjointPlaces(std::move(gaining));
    // A gain may only have put off a wait until after its place, so the surer third is also tried alone.
    const std::array counts{places.size(), (places.size() + 2) / 3};
    const std::vector<Tried> children = parallelMap(std::min(places.size(), counts.size()), [&](std::size_t child) {
        return tryOut(spliced(m_incumbent, std::span(places).first(counts[child])));
    });
    tried.insert(tried.end(), children.begin(), children.end());

    bool improved = false;
    for (Tried& variant : tried) {
        if (isBetter(variant.simulated, m_incumbent.simulated)) {
            m_incumbent.simulated = std::move(variant.simulated);
            m_incumbent.scenario.allowedSets = std::move(variant.allowedSets);
            improved = true;
        }
    }
    return improved;
}

} // namespace shardscape
