#include "core/staging/pipeline_search.h"

#include "core/base/input_error.h"
#include "core/base/parallel.h"
#include "core/cost/floor.h"
#include "core/mapper/space/pins.h"
#include "core/plan/pipeline_rules.h"
#include "core/staging/stage_search.h"

#include <fmt/core.h>

namespace shardscape {
namespace {

bool usesPlanner(const SearchSettings& settings)
{
    return (settings.method == Method::Auto || settings.method == Method::Exact) && settings.pins.empty();
}

void checkTrainingSettings(const Network& network, const SearchSettings& settings)
{
    const PipelineSettings& own = settings.pipeline;
    if (const auto fault = findTrainingFault(network)) {
        throw InputError("", "", *fault);
    }
    if (!usesPlanner(settings)) {
        throw InputError("", "", "training needs the method auto or exact, and no pinned layers");
    }
    const std::int64_t microbatch = own.microbatch.value_or(network.batch);
    if (microbatch % network.batch != 0) {
        throw InputError("", "",
                         fmt::format("the microbatch of {} is not a multiple of the network's batch of {}", microbatch,
                                     network.batch));
    }
    if (own.globalBatch % microbatch != 0) {
        throw InputError("", "",
                         fmt::format("the global batch of {} is not a multiple of {} of {}", own.globalBatch,
                                     own.microbatch ? "the microbatch" : "the network's batch", microbatch));
    }
    if (!microbatchOf(network, microbatch / network.batch)) {
        throw InputError("", "", fmt::format("a microbatch of {} makes the network too large", microbatch));
    }
}

void checkPipelineSettings(const Network& network, const SearchSettings& settings)
{
    if (network.serving) {
        throw InputError(
            "", "",
            "served requests are not pipelined or trained; seek latency, which also gives their tokens per second");
    }
    if (settings.objective == Objective::Training) {
        checkTrainingSettings(network, settings);
    } else if (const auto most = settings.pipeline.maxBatch; most && *most < network.batch) {
        throw InputError("", "",
                         fmt::format("the largest batch of {} is below the network's own of {}", *most, network.batch));
    }
}

/// The budget's worth of each device order. Then, for the front, its halves, and for a stream also the sizes between
/// them.
void addDeviceOrders(const std::vector<DeviceOrder>& all, bool onlyBest, StageSearch& search)
{
    const int most = std::clamp(search.settings.budgets.accelerators.value_or(INT32_MAX), 1, all.front().size());
    const Budgets& budgets = search.settings.budgets;
    const bool finely =
        search.settings.objective != Objective::Training || budgets.area || budgets.power || budgets.price;
    search.fullOrders = all.size();
    for (int count = most; count >= (onlyBest ? most : 1); --count) {
        const bool isRound = std::has_single_bit(static_cast<unsigned>(finely && count % 3 == 0 ? count / 3 : count));
        for (std::size_t index = 0; index < all.size() && (count == most || isRound); ++index) {
            DeviceOrder deviceOrder = all[index].first(count);
            const auto isSame = [&](const DeviceOrder& other) {
                const auto kind = &DeviceOrder::Cluster::kind;
                return other.size() == count &&
                       std::ranges::equal(other.clusters(), deviceOrder.clusters(), {}, kind, kind);
            };
            if (count == most || std::ranges::none_of(search.deviceOrders, isSame)) {
                search.deviceOrders.push_back(std::move(deviceOrder));
            }
        }
    }
}

/// The search for latency gives the fast end of the front. It also covers what the planner does not: pins, the
/// comparators, and weights that must be streamed. Returns its reason if it finds no plan.
std::optional<Rejection> addFastestPlan(const StageSearch& search, SearchRequest request,
                                        const Cancellation& cancellation)
{
    SearchSettings& settings = request.settings;
    const bool isNeeded = !search.solutions.best() || settings.budgets.latency;
    settings.objective = Objective::Latency;
    settings.method = settings.method == Method::Auto && !isNeeded ? Method::Exact : settings.method;
    if (cancellation.deadline) {
        const std::chrono::duration<double> left = *cancellation.deadline - std::chrono::steady_clock::now();
        settings.timeLimit = Seconds{std::max(left.count() / 2, 1e-3)};
    }
    const SearchResult found = shardscape::search(request, cancellation.stop);
    if (const SolutionPtr fastest = found.best || found.front.empty() ? found.best : found.front.front()) {
        for (const SimulatedPlan& simulated : streamAsOneStage(search, *fastest)) {
            search.solutions.record(simulated);
        }
    }
    return found.rejection;
}

} // namespace

Seconds floorFor(const SearchRequest& request)
{
    const Network& network = *request.network;
    const std::int64_t copies = request.settings.pipeline.globalBatch / network.batch;
    const auto batch = request.settings.objective == Objective::Training ? microbatchOf(network, copies) : std::nullopt;
    return latencyFloor(batch ? *batch : network, *request.system);
}

SearchResult searchPipelines(const SearchRequest& request, const Cancellation& cancellation,
                             const SearchCallback& onProgress)
{
    const SearchSettings& settings = request.settings;
    checkPipelineSettings(*request.network, settings);
    const bool trains = settings.objective == Objective::Training;
    SolutionPool solutions(settings, onProgress);
    solutions.setFloor(floorFor(request));
    CostTables tables(request.network, request.system);
    Workspace workspace{.tables = tables, .fixed = fixedShards(tables, settings.pins)};
    const std::vector<DeviceOrder> deviceOrders = findDeviceOrders(tables.fabric());
    StageSearch search{workspace, settings, solutions, stagingGraphOf(*request.network), deviceOrders.front()};
    std::optional<Rejection> rejection;
    const auto runStages = [&] {
        const auto plan = trains ? searchTraining : searchStreams;
        if (usesPlanner(settings)) {
            // Only a stop can cut the first plans short. They have no shards, which makes them quick.
            solutions.beginStage("Finding a first pipeline", 0.15);
            workspace.cancellation.stop = cancellation.stop;
            addDeviceOrders(deviceOrders, request.onlyBest, search);
            if (!request.onlyBest) {
                StageSearch first = search;
                first.deviceOrders.erase(first.deviceOrders.begin() + 1, first.deviceOrders.end());
                plan(first, 1);
            }
            workspace.cancellation = cancellation;
            solutions.beginStage("Planning pipelines", trains ? 1 : 0.8);
            plan(search, trains ? 16 : 64);
        }
        if (!trains && !(request.onlyBest && solutions.best())) {
            solutions.beginStage("Adding the plan of least latency", 1);
            // A time limit must not take away the only plan.
            workspace.cancellation = solutions.best() ? cancellation : Cancellation{.stop = cancellation.stop};
            rejection = addFastestPlan(search, request, cancellation);
        }
    };
    withThreads(settings.threads, [&] {
        try {
            runStages();
        } catch (const Cancelled&) {
            // The solution pool has the best so far.
        }
    });
    SearchResult result = solutions.finish(cancellation.stop.stop_requested());
    result.rejection = result.best || result.rejection ? result.rejection : rejection;
    return result;
}

} // namespace shardscape
