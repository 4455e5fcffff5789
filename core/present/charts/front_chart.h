#pragma once

#include "core/io/sessions/session.h"
#include "core/present/charts/xy_chart.h"
#include "core/study/trade_off.h"

namespace shardscape::chart {

/// What one search found. The result need only last until the chart is made.
struct Findings {
    const SearchResult* result = nullptr;
    std::shared_ptr<const System> system{};
    /// Of a snapshot.
    std::string name{};
};

/// The fronts of a session's snapshots that lie behind its own.
[[nodiscard]] std::vector<Findings> overlaysOf(const Session& session);

/// Whether a linear axis would flatten most of the front, as it must also hold the farthest of its plans, of the
/// comparators and of the overlays.
[[nodiscard]] bool needsLogScale(const SearchResult& result, const Metric& metric,
                                 const std::vector<Findings>& overlays = {});

/// The user's choices, with defaults in place of the null metrics.
[[nodiscard]] FrontAxes axesShown(FrontAxes chosen, const TradeOff& tradeOff, const SearchResult& result,
                                  const std::vector<Findings>& overlays = {});

struct FrontSubject {
    Findings present{};
    /// Earlier fronts, which lie behind it.
    std::vector<Findings> overlays{};
    Goal goal{};
    /// With no null metric.
    FrontAxes axes{};
    /// It may be null.
    SolutionPtr selected{};
    /// Whether plans carry their numbers on the front.
    bool numbered = false;
    std::function<void(const SolutionPtr&)> onPick{};
};

/// The front over the faint beaten plans, with the comparators, the floor, the limits, and the knee of the plans that
/// keep those. The other plans are grey.
[[nodiscard]] XyChart frontChart(const FrontSubject& subject);

} // namespace shardscape::chart
