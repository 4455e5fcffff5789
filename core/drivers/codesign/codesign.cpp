#include "core/drivers/codesign/codesign.h"

#include "core/base/parallel.h"
#include "core/drivers/codesign/mix.h"
#include "core/drivers/codesign/screening.h"

#include "core/base/stopwatch.h"
#include <utility>

namespace shardscape {
namespace {

/// More would only crowd the chart and the session.
constexpr std::size_t mostFrontPoints = 64;

class CoDesign {
public:
    CoDesign(const Study& study, const SearchControl& control)
        : m_study(study), m_control(control), m_cancellation(control.within(study.solver.timeLimit)), m_space(study),
          m_evaluator(study, m_space, m_unhurried),
          m_screening(study, control.onlyBest, m_space, m_evaluator, m_ofScreening,
                      [this](const std::string& stage, double progress) { followScreening(stage, progress); })
    {
    }

    SearchResult run()
    {
        m_screening.run();
        m_result.cutShort = m_ofScreening.isDue();
        followScreening(m_result.stage, 1);
        if (m_control.probesLimits || !m_result.best) {
            m_screening.probeLimits();
        }
        m_result.ifEased = m_screening.ifEased();
        const CoDesignCounts counts = m_screening.counts();
        m_result.provenOptimal = m_result.best && m_study.goal.objective == Objective() && m_study.goal.isBudgeted() &&
                                 m_evaluator.hasStepBounds() && counts.coversSpace && counts.leftOver == 0 &&
                                 m_screening.allProven() && !m_cancellation.stop.stop_requested();
        if (m_result.best && m_study.solver.method == Method::Auto && !m_evaluator.isPaced()) {
            polishBest();
        }
        if (m_result.best && !m_study.mix.companions.empty()) {
            findDedicatedSystems();
        }
        m_result.rejection = m_result.best ? std::nullopt : m_screening.closestMiss();
        settleFloorAndRest();
        m_result.cutShort = m_result.cutShort || m_cancellation.stop.stop_requested();
        publish(m_cancellation.stop.stop_requested() ? "Stopped" : "Done", 1);
        return m_result;
    }

private:
    using Entry = Screening::Entry;

    [[nodiscard]] double shareOfScreening() const { return 0.9 / static_cast<double>(searchCount()); }
    [[nodiscard]] std::size_t searchCount() const
    {
        return m_study.mix.companions.empty() ? 1 : m_study.mix.companions.size() + 2;
    }

    /// Due once so many searches' worth of a time limit has passed. Those of a mix share it equally.
    [[nodiscard]] Cancellation cancellationAfter(double searches) const
    {
        Cancellation own = m_cancellation;
        if (own.deadline) {
            const auto share = (*own.deadline - m_stopwatch.start) * (searches / static_cast<double>(searchCount()));
            own.deadline = m_stopwatch.start + std::chrono::duration_cast<std::chrono::nanoseconds>(share);
        }
        return own;
    }

    [[nodiscard]] const Entry& bestOf(const std::vector<Entry>& entries) const
    {
        return *std::ranges::min_element(entries, {}, [&](const Entry& entry) {
            return m_study.goal.objective.rank(entry.mapped.solution->overall());
        });
    }

    void adoptFront(const std::vector<Entry>& entries)
    {
        if (entries.empty()) {
            return;
        }
        const SolutionPtr best = bestOf(entries).mapped.solution;
        if (m_result.best != best) {
            m_result.best = best;
            m_result.history.push_back({m_stopwatch.elapsed(), best->metrics});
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
        const Objective& objective = m_study.goal.objective;
        std::vector<Dedicated> dedicated;
        for (Study alone : studiesOfMix(m_study)) {
            const std::size_t index = dedicated.size();
            alone.solver.timeLimit.reset();
            publish("Designing for " + alone.network->name + " alone",
                    static_cast<double>(index + 1) / static_cast<double>(searchCount()));
            const SolutionPtr found =
                coDesign(alone, {.cancellation = cancellationAfter(static_cast<double>(index + 2)),
                                 .onlyBest = true,
                                 .probesLimits = false})
                    .best;
            if (m_cancellation.stop.stop_requested()) {
                return;
            }
            // The shared hardware is one that the network could have had to itself.
            const Metrics& together = index == 0 ? m_result.best->metrics : shared.companions[index - 1];
            const bool gains = found && lossOf(objective, together, found->metrics) > 0;
            dedicated.emplace_back().system = gains ? found->hardware->system : shared.system;
            dedicated.back().metrics = gains ? found->metrics : together;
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
            Study built = m_study;
            built.system = plan->hardware->system;
            m_result.floor = std::min(m_result.floor, m_study.regime->floor(built));
        }
    }

    void publish(const std::string& stage, double progress)
    {
        m_result.stage = stage;
        m_result.progress = std::max(m_result.progress, progress);
        m_result.elapsed = m_stopwatch.elapsed();
        if (m_control.onProgress) {
            m_control.onProgress(m_result);
        }
    }

    const Study& m_study;
    const SearchControl& m_control;
    Cancellation m_cancellation;
    Stopwatch m_stopwatch;
    Cancellation m_ofScreening = cancellationAfter(0.8);
    /// A time limit ends the screening between two steps, never within one.
    Cancellation m_unhurried{.stop = m_cancellation.stop};
    DesignSpace m_space;
    CandidateEvaluator m_evaluator;
    Screening m_screening;
    SearchResult m_result;
};

} // namespace

SearchResult coDesign(const Study& study, const SearchControl& control)
{
    SearchResult result;
    withThreads(study.solver.threads, [&] { result = CoDesign(study, control).run(); });
    return result;
}

} // namespace shardscape
