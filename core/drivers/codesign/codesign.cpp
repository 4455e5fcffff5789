#include "core/drivers/codesign/codesign.h"

#include "core/base/input_error.h"
#include "core/base/parallel.h"
#include "core/drivers/codesign/mix.h"
#include "core/drivers/codesign/screening.h"
#include "core/mapper/budgets.h"
#include "core/regimes/pipelined/pipelined_regime.h"

#include <utility>

namespace shardscape {
namespace {

/// More would only crowd the chart and the session.
constexpr std::size_t mostFrontPoints = 64;

class CoDesign {
public:
    CoDesign(const SearchRequest& request, const Cancellation& cancellation, const SearchCallback& onProgress)
        : m_request(request), m_cancellation(cancellation), m_onProgress(onProgress),
          m_space(request.system, request.settings), m_evaluator(request, m_space, m_unhurried),
          m_screening(request, m_space, m_evaluator, m_ofScreening,
                      [this](const std::string& stage, double progress) { followScreening(stage, progress); })
    {
    }

    SearchResult run()
    {
        m_screening.run();
        followScreening(m_result.stage, 1);
        const CoDesignCounts& counts = *m_result.counts;
        m_result.provenOptimal = m_result.best && m_request.settings.objective == Objective::Latency &&
                                 counts.coversSpace && counts.leftOver == 0 && m_screening.allProven() &&
                                 !m_cancellation.stop.stop_requested();
        if (m_result.best && m_request.settings.method == Method::Auto && !isPipelined(m_request.settings.objective)) {
            polishBest();
        }
        if (m_result.best && !m_request.mix.companions.empty()) {
            findDedicatedSystems();
        }
        m_result.rejection = m_result.best ? std::nullopt : m_screening.closestMiss();
        settleFloorAndRest();
        publish(m_cancellation.stop.stop_requested() ? "Stopped" : "Done", 1);
        return m_result;
    }

private:
    using Entry = Screening::Entry;

    [[nodiscard]] double shareOfScreening() const { return 0.9 / static_cast<double>(searchCount()); }
    [[nodiscard]] std::size_t searchCount() const
    {
        return m_request.mix.companions.empty() ? 1 : m_request.mix.companions.size() + 2;
    }

    /// Due once so many searches' worth of a time limit has passed. Those of a mix share it equally.
    [[nodiscard]] Cancellation cancellationAfter(double searches) const
    {
        Cancellation own = m_cancellation;
        if (own.deadline) {
            const auto share = (*own.deadline - m_start) * (searches / static_cast<double>(searchCount()));
            own.deadline = m_start + std::chrono::duration_cast<std::chrono::nanoseconds>(share);
        }
        return own;
    }

    [[nodiscard]] const Entry& bestOf(const std::vector<Entry>& entries) const
    {
        return *std::ranges::min_element(entries, {}, [&](const Entry& entry) {
            return objectiveKey(m_request.settings.objective, entry.mapped.solution->hardware->overall);
        });
    }

    void adoptFront(const std::vector<Entry>& entries)
    {
        if (entries.empty()) {
            return;
        }
        const SolutionPtr best = bestOf(entries).mapped.solution;
        if (std::exchange(m_result.best, best) != best) {
            m_result.history.push_back({elapsed(), best->metrics});
        }
        std::vector<SolutionPtr>& front = m_result.front;
        front.clear();
        for (const Entry& entry : thinned(entries, mostFrontPoints)) {
            front.push_back(entry.mapped.solution);
        }
        if (std::ranges::count(front, best) == 0) {
            front.push_back(best);
        }
        std::ranges::stable_sort(front, {}, [](const SolutionPtr& plan) { return plan->metrics.latency; });
    }

    void followScreening(const std::string& stage, double progress)
    {
        adoptFront(m_screening.front());
        m_result.counts = m_screening.counts();
        publish(stage, progress * shareOfScreening());
    }

    void polishBest()
    {
        publish("Polishing the best design's plan", shareOfScreening());
        Entry best = bestOf(m_screening.front());
        const MappedCandidate polished = m_evaluator.polish(best.mapped, cancellationAfter(1), m_result.comparators);
        if (!polished.solution || polished.standing.figure >= best.mapped.standing.figure) {
            return;
        }
        Standings<Entry> standings;
        best.mapped = polished;
        best.standing = polished.standing;
        standings.offer(best);
        for (Entry entry : m_screening.front()) {
            entry.standing = entry.mapped.standing;
            standings.offer(entry);
        }
        adoptFront(standings.items());
    }

    void findDedicatedSystems()
    {
        const ChosenHardware& shared = *m_result.best->hardware;
        const Objective objective = m_request.settings.objective;
        SearchRequest alone{.system = m_request.system, .settings = m_request.settings, .onlyBest = true};
        std::vector<Dedicated> dedicated;
        for (std::size_t index = 0; index + 1 < searchCount(); ++index) {
            alone.network = index == 0 ? m_request.network : m_request.mix.companions[index - 1].network;
            publish("Designing for " + alone.network->name + " alone",
                    static_cast<double>(index + 1) / static_cast<double>(searchCount()));
            const SolutionPtr found = coDesign(alone, cancellationAfter(static_cast<double>(index + 2)), {}).best;
            if (m_cancellation.stop.stop_requested()) {
                return;
            }
            // The shared hardware is one that the network could have had to itself.
            const Metrics& together = index == 0 ? m_result.best->metrics : shared.companions[index - 1];
            const bool gains = found && lossOf(objective, together, found->metrics) > 0;
            dedicated.emplace_back().system = gains ? found->hardware->system : shared.system;
            dedicated.back().metrics = gains ? found->metrics : together;
            alone.settings.pins.clear();
        }
        m_result.dedicated = std::move(dedicated);
    }

    void settleFloorAndRest()
    {
        m_result.dominated = m_screening.allMapped();
        for (const Entry& unbeaten : m_screening.front()) {
            std::erase(m_result.dominated, unbeaten.mapped.solution->metrics);
        }
        m_result.floor = m_result.best ? m_result.best->metrics.latency : Seconds{};
        for (const SolutionPtr& plan : m_result.front) {
            m_result.floor =
                std::min(m_result.floor, floorFor({m_request.network, plan->hardware->system, m_request.settings}));
        }
    }

    [[nodiscard]] Seconds elapsed() const
    {
        return {std::chrono::duration<double>(std::chrono::steady_clock::now() - m_start).count()};
    }

    void publish(const std::string& stage, double progress)
    {
        m_result.stage = stage;
        m_result.progress = std::max(m_result.progress, progress);
        m_result.elapsed = elapsed();
        if (m_onProgress) {
            m_onProgress(m_result);
        }
    }

    const SearchRequest& m_request;
    const Cancellation& m_cancellation;
    const SearchCallback& m_onProgress;
    std::chrono::steady_clock::time_point m_start = std::chrono::steady_clock::now();
    Cancellation m_ofScreening = cancellationAfter(0.8);
    /// A time limit ends the screening between two steps, never within one.
    Cancellation m_unhurried{.stop = m_cancellation.stop};
    DesignSpace m_space;
    CandidateEvaluator m_evaluator;
    Screening m_screening;
    SearchResult m_result;
};

} // namespace

SearchResult coDesign(const SearchRequest& request, const Cancellation& cancellation, const SearchCallback& onProgress)
{
    if (request.settings.method != Method::Auto && request.settings.method != Method::Exact) {
        throw InputError("", "", "open fields and several networks need the method auto or exact");
    }
    SearchResult result;
    withThreads(request.settings.threads, [&] { result = CoDesign(request, cancellation, onProgress).run(); });
    return result;
}

} // namespace shardscape
