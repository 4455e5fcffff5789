#pragma once

#include "core/mapper/result.h"
#include "core/study/study.h"

namespace shardscape {

/// What the hardware is measured in: its price if it has any, unless only its area is limited, and otherwise its area.
[[nodiscard]] const Metric& costMetricOf(const Study& study);

/// The two metrics that a goal sets against each other, and so the axes of its front.
struct TradeOff {
    const Metric* x;
    const Metric* y;
};

/// A ratio's two terms; or the objective and the first limit that pulls against it; or else the objective and the cost.
[[nodiscard]] TradeOff tradeOffOf(const Study& study);

/// Of the plans of a front that keep the limits, the one past which more of one metric buys least of the other.
/// Null if that front has no bend.
[[nodiscard]] SolutionPtr kneeOf(const Study& study, const std::vector<SolutionPtr>& front);

/// The figures to put first: the goal's own, then the regime's, the cost and the memory. No metric comes twice.
[[nodiscard]] std::vector<const Metric*> headlineOf(const Study& study);

/// How each limit stands in a plan of the result.
[[nodiscard]] std::vector<LimitMargin> marginsOf(const Study& study, const SearchResult& result, const Solution& shown);

/// The study at the plan's own batch, and on its own hardware.
[[nodiscard]] Study studyOf(Study study, const Solution& plan);
/// A latency that no plan can beat at that plan's batch.
[[nodiscard]] Seconds floorOf(const Study& study, const SearchResult& result, const Solution& shown);

} // namespace shardscape
