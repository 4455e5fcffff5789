#include "core/regimes/stream/stream_run.h"

#include "core/base/required.h"
#include "core/regimes/pipelined/pipeline_rules.h"

#include <algorithm>

namespace shardscape {
namespace {

/// When each microbatch of a stream is done.
std::vector<Seconds> streamEnds(const Pipeline& pipeline, const Evaluation& stream)
{
    std::vector<Seconds> ends(streamLength(pipeline));
    for (const TaskId id : stream.graph.tasks.ids()) {
        Seconds& end = ends[stream.graph.tasks[id].microbatch];
        end = std::max(end, stream.timeline[id].end);
    }
    return ends;
}

/// The microbatch that took longest, and how long.
std::pair<int, Seconds> worstLatency(const Pipeline& pipeline, const Evaluation& stream)
{
    std::vector<Seconds> latencies = streamEnds(pipeline, stream);
    for (int microbatch = 0; microbatch < std::ssize(latencies); ++microbatch) {
        latencies[microbatch] -= pipeline.interval * microbatch;
    }
    const auto worst = std::ranges::max_element(latencies);
    return {static_cast<int>(worst - latencies.begin()), *worst};
}

} // namespace

Seconds outputInterval(const Pipeline& pipeline, const Evaluation& stream)
{
    const std::vector<Seconds> ends = streamEnds(pipeline, stream);
    const int round = roundOf(pipeline);
    Seconds apart;
    for (int microbatch = pipeline.leadIn; microbatch < pipeline.leadIn + round; ++microbatch) {
        apart += ends[microbatch + round] - ends[microbatch];
    }
    return apart / round / round;
}

Evaluation evaluateStream(const Network& network, const Fabric& fabric, const Plan& plan,
                          const Cancellation& cancellation)
{
    const Pipeline& pipeline = required(plan.pipeline);
    auto [run, dynamicEnergy, staticPower] = simulatePipelineGraph(
        buildStreamGraph(network, fabric, plan, cancellation), network, fabric, plan, cancellation);
    const Seconds period = std::max(pipeline.interval, outputInterval(pipeline, run));
    run.metrics.latency = worstLatency(pipeline, run).second;
    run.metrics.energy = dynamicEnergy / streamLength(pipeline) + staticPower * period;
    setPeriod(period, network, pipeline, run.metrics);
    return std::move(run);
}

Evaluation slowestMicrobatch(const Pipeline& pipeline, const Evaluation& stream)
{
    const int microbatch = worstLatency(pipeline, stream).first;
    const Seconds arrival = pipeline.interval * microbatch;
    const auto own = std::ranges::equal_range(stream.graph.tasks, microbatch, {}, &Task::microbatch);
    const auto first = own.begin() - stream.graph.tasks.begin();
    Evaluation alone;
    for (TaskId id(first); id.value < first + std::ssize(own); ++id.value) {
        for (const TaskId awaited : stream.graph.after(id)) {
            if (awaited.value >= first) {
                alone.graph.waits.emplace_back(awaited.value - first);
            }
        }
        alone.graph.firstWait.push_back(alone.graph.waits.size());
        alone.graph.tasks.push_back(stream.graph.tasks[id]);
        const auto sinceArrival = [&](Seconds time) { return std::max(time - arrival, Seconds{}); };
        alone.timeline.push_back({sinceArrival(stream.timeline[id].start), sinceArrival(stream.timeline[id].end)});
    }
    return alone;
}

PipelineSummary summariseStream(const Network& network, const Plan& plan, const Evaluation& stream)
{
    const Pipeline& pipeline = required(plan.pipeline);
    const int round = roundOf(pipeline);
    IdVector<NodeId, Seconds> busy(stream.busyTime.size());
    for (const TaskId id : stream.graph.tasks.ids()) {
        const Task& task = stream.graph.tasks[id];
        const bool isMeasured = task.microbatch >= pipeline.leadIn && task.microbatch < pipeline.leadIn + round;
        if (!task.isTransfer() && isMeasured) {
            busy[task.target] += stream.timeline[id].length() / round;
        }
    }
    return summarisePipeline(network, plan, stream, busy);
}

} // namespace shardscape
