#pragma once

#include "core/study/regime.h"

namespace shardscape {

/// What a co-design trades off against area and price. Less is better. It is the time of a period where the objective
/// follows from that and the hardware's cost, as that has the tightest bounds. Otherwise it is the objective's burden.
class CoDesignFigure {
public:
    CoDesignFigure(const Study& study, bool hasStepModel);

    [[nodiscard]] double of(const Metrics& overall) const;
    [[nodiscard]] bool isTime() const { return m_isTime; }
    /// Whether the best hardware is simply the one with the least figure.
    [[nodiscard]] bool settlesObjective() const;
    /// What is left of the objective once the hardware has been paid for.
    [[nodiscard]] Objective onFixedHardware() const;
    /// The least burden that a plan could have. See `certainBreaches` for `bounds`.
    [[nodiscard]] double leastBurden(const Metrics& bounds) const;

private:
    Objective m_objective;
    /// The burden is the one over the other. Null stands for 1.
    const Metric* m_top;
    const Metric* m_bottom;
    bool m_hasStepModel;
    bool m_isTime;
};

/// The limits that every plan on some hardware breaks. `bounds` has that hardware's own metrics, the most of each rate,
/// and the least of all else.
[[nodiscard]] std::vector<Breach> certainBreaches(const Goal& goal, const Metrics& bounds);

} // namespace shardscape
