#include "core/mapper/improve/polish.h"

#include "core/base/parallel.h"

#include <cmath>
#include <utility>

namespace shardscape {
namespace {

/// Plans of more tasks get fewer variants in a round, so that improvements still come often.
constexpr std::size_t heavyPlan = 20000;

using Tried = Polisher::Tried;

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

Variant spliced(const Incumbent& incumbent, const Ties& ties, std::span<const Place> places)
{
    Variant child{incumbent.simulated.assignment, incumbent.scenario.allowedSets};
    for (const Place& place : places) {
        for (LayerId layer = place.first; layer <= place.last; ++layer.value) {
            child.assignment.choices[layer] = place.variant->simulated.assignment.choices[layer];
            child.allowedSets[layer] = place.variant->allowedSets[layer];
        }
    }
    follow(ties, child.assignment.choices);
    follow(ties, child.allowedSets);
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

void Polisher::runWhileWorthwhile(const std::function<void(bool, double)>& afterRound)
{
    // On the examples, plans that the first rounds improve by little end within 1% of where 24 rounds take them, and
    // those that gain much go on gaining. Work is in the units of `workOf`.
    constexpr double usualRounds = 4;
    constexpr double roundsPerPercentGained = 2;
    // Branches are dealt out at random, and a lucky deal may come at any time.
    constexpr double roundsForSideBranches = 100;
    constexpr double mostRounds = 48;
    constexpr double usualWork = 4e5;
    constexpr double mostWork = 1.5e6;
    const double work = workOf(m_workspace, m_incumbent.simulated) * static_cast<double>(variantsPerRound() + 2);
    const double affordable = std::min(std::round(mostWork / work), mostRounds);
    // The few layers of a tied block are soon settled, and those outside it count for less of the whole.
    const Ties ties = tiesOf(m_workspace.graph(), m_incumbent);
    const auto untied = static_cast<double>(std::set(ties.begin(), ties.end()).size());
    const double distinct = untied / static_cast<double>(ties.size());
    const double forSize = std::min(usualWork / work, mostRounds / 2) * distinct;
    const double least =
        std::max({usualRounds, forSize, roundsForSideBranches * m_maker.shareInSideBranches() * distinct});
    const Seconds start = m_incumbent.simulated.latency();
    double rounds = std::min(least, affordable);
    double progress = 0;
    for (int round = 1; round <= rounds; ++round) {

        const bool improved = runRound();
        const double percentGained = 100 * std::abs(start / m_incumbent.simulated.latency() - 1);
        rounds = std::min(least + roundsPerPercentGained * percentGained, affordable);
        progress = std::clamp(round / rounds, progress, 1.0);
        afterRound(improved, progress);
    }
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

std::vector<Polisher::Tried> Polisher::tryOut(std::vector<Variant> variants)
{
    m_seen.insert(m_incumbent.simulated.assignment.choices);
    std::erase_if(variants, [&](const Variant& variant) { return !m_seen.insert(variant.assignment.choices).second; });
    return parallelMap(variants.size(), [&](std::size_t index) {
        return Tried{std::move(variants[index].allowedSets), simulatePlan(m_workspace, variants[index].assignment)};
    });
}

bool Polisher::runRound()
{
    constexpr std::size_t mostRemembered = 256;
    if (m_seen.size() > mostRemembered) {
        m_seen.clear();
    }
    const Random random(m_random.next());
    const Ties ties = tiesOf(m_workspace.graph(), m_incumbent);
    const std::size_t count = variantsPerRound();
    const bool surveys = std::exchange(m_rounds, m_rounds + 1) == 0;
    std::vector<Tried> tried = tryOut(parallelMap(count, [&](std::size_t index) {
        return surveys ? m_maker.survey(m_incumbent, index, count)
                       : m_maker.make(m_incumbent, ties, random.fork(index));
    }));

    std::vector<Place> gaining;
    for (const Tried& variant : tried) {
        addGainingPlaces(m_workspace.graph(), m_incumbent.simulated, variant, gaining);
    }
    // A place in a tied block is also one in the block that leads it.
    std::erase_if(gaining, [&](const Place& place) {
        return ties[place.first] != place.first && ties[place.last] != place.last;
    });
    const std::vector<Place> places = disjointPlaces(std::move(gaining));
    // A gain may only have put off a wait until after its place, so the surer third is also tried alone.
    std::vector<Variant> children;
    for (const std::size_t spliceCount : {places.size(), (places.size() + 2) / 3}) {
        children.push_back(spliced(m_incumbent, ties, std::span(places).first(spliceCount)));
    }
    std::ranges::move(tryOut(std::move(children)), std::back_inserter(tried));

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
