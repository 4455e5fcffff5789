#pragma once

#include "core/mapper/simulated_plan.h"

#include <chrono>

namespace shardscape {

/// Keeps what a search has found, and tells the caller as it changes. For the searching thread only.
class SolutionPool {
public:
    SolutionPool(const SearchSettings& settings, SearchCallback onProgress);

    void record(const SimulatedPlan& simulated);
    void recordComparator(Method method, const SimulatedPlan& simulated);
    /// Makes a simulated plan that fits and keeps the budgets the only plan, however the earlier ones simulated.
    void replaceAllBy(const SimulatedPlan& simulated);

    void setFloor(Seconds floor) { m_result.floor = floor; }
    void setProvenOptimal() { m_result.provenOptimal = true; }
    /// Starts a stage that takes the overall progress from where it is to `endProgress`.
    void beginStage(std::string name, double endProgress);
    /// `share` of the current stage is done.
    void advance(double share);

    /// Whether the simulated plan fits in memory and keeps the budgets.
    [[nodiscard]] bool admits(const SimulatedPlan& simulated) const;
    [[nodiscard]] const std::optional<SimulatedPlan>& best() const { return m_best; }
    [[nodiscard]] const std::vector<SimulatedPlan>& front() const { return m_front; }
    [[nodiscard]] SearchResult finish(bool stopped);

private:
    [[nodiscard]] bool improvesObjective(const Metrics& metrics) const;
    bool joinFront(const SimulatedPlan& simulated);
    void noteMiss(const Rejection& miss);
    void publish();
    [[nodiscard]] Seconds elapsed() const;

    const SearchSettings& m_settings;
    SearchCallback m_onProgress;
    std::chrono::steady_clock::time_point m_start = std::chrono::steady_clock::now();
    SearchResult m_result;
    std::optional<SimulatedPlan> m_best;
    std::vector<SimulatedPlan> m_front;
    std::optional<Rejection> m_closestMiss;
    double m_stageStart = 0;
    double m_stageEnd = 0;
};

} // namespace shardscape
