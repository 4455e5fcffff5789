#pragma once

#include "core/drivers/codesign/candidate_evaluator.h"

#include <set>

namespace shardscape {

/// Finds the front of a design space while mapping as few of its candidates as it can.
///
/// Bounds come first. Of the candidates that they leave open, those on the front of the bounds are mapped, and each
/// result closes more of the rest. The step model's bounds are tight, but hold only in that model; floors are looser,
/// and hold in the simulator. So what only the step model ruled out gets a second look while the work lasts.
class Screening {
public:
    struct Entry {
        Standing standing;
        ChipAssignment chips;
        MappedCandidate mapped;
    };
    using Callback = std::function<void(const std::string& stage, double progress)>;

    /// With `onlyBest`, area and price count only as far as the goal names them.
    Screening(const Study& study, bool onlyBest, const DesignSpace& space, CandidateEvaluator& evaluator,
              const Cancellation& cancellation, Callback onProgress);

    /// Returns early once the cancellation is due. Throws `InputError`.
    void run();
    /// Maps a few candidates that the limits ruled out: to learn which limits bind, or with no plan, for a real miss.
    void probeLimits();

    /// By simulated figures.
    [[nodiscard]] const std::vector<Entry>& front() const { return m_front.items(); }
    [[nodiscard]] const std::vector<Metrics>& allMapped() const { return m_allMapped; }
    [[nodiscard]] CoDesignCounts counts() const;
    [[nodiscard]] const std::optional<Rejection>& closestMiss() const { return m_closestMiss; }
    [[nodiscard]] const PlansIfEased& ifEased() const { return m_ifEased; }
    [[nodiscard]] bool allProven() const { return m_allProven; }

private:
    struct Open {
        BoundedCandidate bounded;
        /// With a chip for every group.
        ChipAssignment chips;
    };
    struct StepPoint {
        Standing standing;
    };

    void screenFirstAssignments();
    void explore(std::int64_t count);
    void refine();
    void lookAgain();
    [[nodiscard]] bool canTryEverything() const;
    void tryEverything();

    void admit(const std::vector<ChipAssignment>& assignments);
    /// Returns whether the candidate is still open.
    bool sortOut(Open& open);
    [[nodiscard]] std::vector<Open> takeMostPromising(std::size_t most);
    void mapAll(const std::vector<Open>& batch);
    void workOff(double untilWork, std::size_t mostPasses = SIZE_MAX);
    void noteExcess(const BoundedCandidate& bounded);
    void noteMiss(const MappedCandidate& mapped);
    /// Those of the assignment that are not yet in `seen`, to which it adds them.
    [[nodiscard]] std::vector<Candidate> freshCandidates(const ChipAssignment& chips, std::set<Candidate>& seen) const;
    [[nodiscard]] std::vector<BoundedCandidate> ruledOutNear(const Entry& best) const;
    [[nodiscard]] Standing ranked(Standing standing) const;
    [[nodiscard]] bool isDue() const;

    const Study& m_study;
    bool m_onlyBest;
    const DesignSpace& m_space;
    CandidateEvaluator& m_evaluator;
    const Cancellation& m_cancellation;
    Callback m_onProgress;
    std::string m_stage;
    double m_progress = 0;

    std::set<Candidate> m_seen;
    /// Ascending by step bound.
    std::vector<Open> m_open;
    /// Ruled out by the step model alone.
    std::vector<Open> m_setAside;
    Standings<Entry> m_front;
    Standings<StepPoint> m_stepFront;
    std::vector<Metrics> m_allMapped;
    CoDesignCounts m_counts;
    std::optional<Rejection> m_closestMiss;
    PlansIfEased m_ifEased;
    /// Those whose bounds miss by least, the nearest first.
    std::vector<BoundedCandidate> m_nearestExcesses;
    bool m_allProven = true;
    double m_work = 0;
};

/// At most `most` of the entries, best figure first, that leave the smallest gaps between them.
[[nodiscard]] std::vector<Screening::Entry> thinned(std::vector<Screening::Entry> entries, std::size_t most);

} // namespace shardscape
