#include "core/drivers/codesign/figure.h"

#include <cmath>

namespace shardscape {
namespace {

bool isOfKind(const Metric* metric, MetricKind kind)
{
    return metric != nullptr && metric->kind == kind;
}

} // namespace

CoDesignFigure::CoDesignFigure(const Study& study, bool hasStepModel)
    : m_objective(study.goal.objective), m_top(m_objective.maximises ? m_objective.per : m_objective.metric),
      m_bottom(m_objective.maximises ? m_objective.metric : m_objective.per), m_hasStepModel(hasStepModel)
{
    const bool topFollows = m_top == nullptr || m_top == &metric::area || m_top == &metric::price ||
                            (m_top == &metric::latency && hasStepModel);
    // The networks of a mix may differ in their batches, and then their mean rate is not that of their mean latency.
    const bool ratesFollow = !hasStepModel || study.mix.companions.empty();
    m_isTime = topFollows && (m_bottom == nullptr || (isOfKind(m_bottom, MetricKind::Rate) && ratesFollow));
}

double CoDesignFigure::of(const Metrics& overall) const
{
    if (!m_isTime) {
        return m_objective.burden(overall);
    }
    return m_hasStepModel ? overall.latency.value : 1 / overall.throughput;
}

bool CoDesignFigure::settlesObjective() const
{
    return !m_isTime || !isOfKind(m_top, MetricKind::Hardware);
}

Objective CoDesignFigure::onFixedHardware() const
{
    const Metric* top = isOfKind(m_top, MetricKind::Hardware) ? nullptr : m_top;
    const Metric* bottom = isOfKind(m_bottom, MetricKind::Hardware) ? nullptr : m_bottom;
    if (m_isTime || (top == nullptr && bottom == nullptr)) {
        return Objective::best(m_hasStepModel ? metric::latency : metric::throughput);
    }
    return top != nullptr ? Objective{top, bottom, false} : Objective{bottom, nullptr, true};
}

double CoDesignFigure::leastBurden(const Metrics& bounds) const
{
    const bool hasCeiling =
        m_bottom == nullptr || isOfKind(m_bottom, MetricKind::Rate) || isOfKind(m_bottom, MetricKind::Hardware);
    if (isOfKind(m_top, MetricKind::Rate) || !hasCeiling) {
        return 0;
    }
    return (m_top != nullptr ? m_top->value(bounds) : 1) / (m_bottom != nullptr ? m_bottom->value(bounds) : 1);
}

std::vector<Breach> certainBreaches(const Goal& goal, const Metrics& bounds)
{
    std::vector<Breach> breaches = goal.breachesOf(bounds);
    std::erase_if(breaches, [](const Breach& breach) {
        const MetricKind kind = breach.limit.metric->kind;
        const bool isOver = breach.reached > breach.limit.value;
        return kind != MetricKind::Hardware && isOver == (kind == MetricKind::Rate);
    });
    return breaches;
}

} // namespace shardscape
