#include "core/mapper/solution_pool.h"

#include "core/mapper/budgets.h"

#include <utility>

namespace shardscape {
namespace {

constexpr std::size_t mostDominated = 4000;
/// A slower plan of no less area and price must save this factor of energy to be worth a point of its own.
constexpr double notableSaving = 1.01;
constexpr double roundingOfSums = 1 + 1e-12;

bool covers(const Metrics& a, const Metrics& b, double energySlack)
{
    return a.latency <= b.latency && a.throughput >= b.throughput && a.energy <= b.energy * energySlack &&
           a.area <= b.area * roundingOfSums && a.price <= b.price * roundingOfSums;
}

} // namespace

SolutionPool::SolutionPool(const SearchSettings& settings, SearchCallback onProgress)
    : m_settings(settings), m_onProgress(std::move(onProgress))
{
}

bool SolutionPool::admits(const SimulatedPlan& simulated) const
{
    return simulated.canRun() && m_settings.budgets.allow(simulated.solution->metrics);
}

bool SolutionPool::improvesObjective(const Metrics& metrics) const
{
    return !m_best ||
           objectiveKey(m_settings.objective, metrics) < objectiveKey(m_settings.objective, m_best->solution->metrics);
}

void SolutionPool::record(const SimulatedPlan& simulated)
{
    if (!simulated.canRun()) {
        noteMiss(simulated.blocked ? Rejection(*simulated.blocked) : Rejection(*simulated.overflow));
        return;
    }
    const Metrics& metrics = simulated.solution->metrics;
    const std::optional<OverBudget> excess = worstExcess(m_settings.budgets, metrics);
    const bool isBest = !excess && improvesObjective(metrics);
    if (excess) {
        noteMiss(*excess);
    }
    if (isBest) {
        m_best = simulated;
        m_result.history.push_back({elapsed(), metrics});
    }
    if (joinFront(simulated) || isBest) {
        publish();
    }
}

bool SolutionPool::joinFront(const SimulatedPlan& simulated)
{
    const auto slackAgainst = [&](const SimulatedPlan& point) {
        return m_best && point.solution == m_best->solution ? 1 : notableSaving;
    };
    const auto setAside = [&](const SimulatedPlan& point) {
        if (m_result.dominated.size() < mostDominated) {
            m_result.dominated.push_back(point.solution->metrics);
        }
    };
    const Metrics& metrics = simulated.solution->metrics;
    for (const SimulatedPlan& point : m_front) {
        if (covers(point.solution->metrics, metrics, slackAgainst(simulated))) {
            if (point.solution->metrics != metrics) {
                setAside(simulated);
            }
            return false;
        }
    }
    std::erase_if(m_front, [&](const SimulatedPlan& point) {
        const bool covered = covers(metrics, point.solution->metrics, slackAgainst(point));
        if (covered) {
            setAside(point);
        }
        return covered;
    });
    m_front.insert(std::ranges::upper_bound(m_front, simulated.latency(), {}, &SimulatedPlan::latency), simulated);
    return true;
}

void SolutionPool::recordComparator(Method method, const SimulatedPlan& simulated)
{
    if (simulated.canRun()) {
        m_result.comparators[method] = simulated.solution;
    }
    record(simulated);
}

void SolutionPool::replaceAllBy(const SimulatedPlan& simulated)
{
    m_best.reset();
    m_front.clear();
    m_result.dominated.clear();
    record(simulated);
}

void SolutionPool::noteMiss(const Rejection& miss)
{
    if (!m_closestMiss || distanceOf(miss) < distanceOf(*m_closestMiss)) {
        m_closestMiss = miss;
    }
}

void SolutionPool::beginStage(std::string name, double endProgress)
{
    m_result.stage = std::move(name);
    m_stageStart = std::exchange(m_stageEnd, endProgress);
    advance(0);
}

void SolutionPool::advance(double share)
{
    m_result.progress = m_stageStart + (m_stageEnd - m_stageStart) * share;
    publish();
}

Seconds SolutionPool::elapsed() const
{
    return {std::chrono::duration<double>(std::chrono::steady_clock::now() - m_start).count()};
}

void SolutionPool::publish()
{
    m_result.best = m_best ? m_best->solution : nullptr;
    m_result.front.clear();
    for (const SimulatedPlan& point : m_front) {
        m_result.front.push_back(point.solution);
    }
    m_result.elapsed = elapsed();
    if (m_onProgress) {
        m_onProgress(m_result);
    }
}

SearchResult SolutionPool::finish(bool stopped)
{
    m_result.rejection = m_best ? std::nullopt : m_closestMiss;
    m_result.stage = stopped ? "Stopped" : "Done";
    m_result.progress = 1;
    publish();
    return m_result;
}

} // namespace shardscape
