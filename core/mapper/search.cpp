#include "core/mapper/search.h"

#include "core/base/parallel.h"
#include "core/cost/floor.h"
#include "core/drivers/codesign/codesign.h"
#include "core/mapper/comparators/baseline.h"
#include "core/mapper/comparators/genetic.h"
#include "core/mapper/comparators/whole_layer.h"
#include "core/mapper/exact/core_search.h"
#include "core/mapper/improve/weight_streaming.h"
#include "core/mapper/methods.h"
#include "core/mapper/space/pins.h"
#include "core/staging/pipeline_search.h"

namespace shardscape {

/// Lends its tables to one search at a time. Any other builds its own.
class SearchCache {
public:
    std::unique_ptr<CostTables> take()
    {
        const std::scoped_lock lock(m_mutex);
        return std::move(m_tables);
    }

    void keep(std::unique_ptr<CostTables> tables)
    {
        const std::scoped_lock lock(m_mutex);
        m_tables.swap(tables);
    }

private:
    std::mutex m_mutex;
    std::unique_ptr<CostTables> m_tables;
};

std::shared_ptr<SearchCache> makeSearchCache()
{
    return std::make_shared<SearchCache>();
}

namespace {

std::unique_ptr<CostTables> tablesFor(const SearchRequest& request)
{
    std::unique_ptr<CostTables> tables = request.cache ? request.cache->take() : nullptr;
    if (!tables || &tables->network() != request.network.get() ||
        tables->system().nodes.size() != request.system->nodes.size()) {
        return std::make_unique<CostTables>(request.network, request.system);
    }
    tables->setSystem(request.system);
    return tables;
}

Cancellation cancellationFor(const SearchSettings& settings, const std::stop_token& stop)
{
    constexpr double longestLimit = 1e8; // Three years; more could overflow the clock.
    Cancellation cancellation{.stop = stop};
    if (settings.timeLimit) {
        const std::chrono::duration<double> limit(std::min(settings.timeLimit->value, longestLimit));
        cancellation.deadline =
            std::chrono::steady_clock::now() + std::chrono::duration_cast<std::chrono::nanoseconds>(limit);
    }
    return cancellation;
}

void runMethod(Workspace& workspace, const SearchSettings& settings, const Cancellation& cancellation,
               SolutionPool& solutions)
{
    solutions.beginStage("Finding a first plan", 0.02);
    if (settings.method == Method::Baseline) {
        // It has only one plan, which a time limit should not take away. On a large system a stop still must.
        workspace.cancellation.stop = cancellation.stop;
        solutions.recordComparator(Method::Baseline, baselinePlan(workspace));
        return;
    }
    if (settings.method == Method::WholeLayer) {
        solutions.recordComparator(Method::WholeLayer, wholeLayerPlan(workspace, cancellation));
        return;
    }
    solutions.record(streamUntilItFits(workspace, simulatePlan(workspace, singleAcceleratorAssignment(workspace))));
    workspace.cancellation = cancellation;
    cancellation.throwIfDue();
    workspace.sets = findCandidateSets(workspace.tables.fabric(), workspace.tables.sets(),
                                       std::max(settings.budgets.accelerators.value_or(0), 0));
    if (settings.method == Method::Genetic) {
        runGenetic(workspace, settings, solutions);
    } else if (settings.method == Method::Exact) {
        runExact(workspace, settings, solutions);
    } else {
        runAuto(workspace, settings, solutions);
    }
}

} // namespace

SearchResult search(const SearchRequest& request, const std::stop_token& stop, const SearchCallback& onProgress)
{
    const SearchSettings& settings = request.settings;
    const Cancellation cancellation = cancellationFor(settings, stop);
    if (request.isCoDesign()) {
        return coDesign(request, cancellation, onProgress);
    }
    if (isPipelined(settings.objective)) {
        return searchPipelines(request, cancellation, onProgress);
    }
    SolutionPool solutions(settings, onProgress);
    std::unique_ptr<CostTables> tables = tablesFor(request);
    Workspace workspace{.tables = *tables, .fixed = fixedShards(*tables, settings.pins)};
    solutions.setFloor(latencyFloor(*request.network, *request.system));
    withThreads(settings.threads, [&] {
        try {
            runMethod(workspace, settings, cancellation, solutions);
        } catch (const Cancelled&) {
            // The solution pool has the best so far.
        }
    });
    if (request.cache) {
        request.cache->keep(std::move(tables));
    }
    return solutions.finish(stop.stop_requested());
}

} // namespace shardscape
