#include "core/base/required.h"
#include "core/regimes/pipelined/pipeline_rules.h"
#include "core/regimes/stream/stream_run.h"
#include "core/workload/batch.h"

#include <map>

namespace shardscape {
namespace {

/// One microbatch's tasks, with where each stage's work begins and ends.
struct StagedGraph {
    TaskGraph graph;
    /// The stage that a task opens, as it waits for nothing else in it. -1 for any other task.
    IdVector<TaskId, int> opens{};
    /// By stage: the tasks for which nothing else in it waits.
    std::vector<std::vector<TaskId>> closing{};
};

StagedGraph findStageEnds(TaskGraph graph, const Pipeline& pipeline)
{
    // A transfer between stages belongs to neither, and a rider goes with the task that it rides with.
    const auto stageOf = [&](TaskId id) {
        const Task& task = graph.tasks[id];
        const int stage = pipeline.stageOf[task.layer];
        const bool enters = task.kind == TaskKind::Activations && pipeline.stageOf[task.producer] != stage;
        return enters ? -1 : stage;
    };
    IdVector<TaskId, int> opens;
    IdVector<TaskId, bool> isAwaited(graph.tasks.size());
    for (const TaskId id : graph.tasks.ids()) {
        opens.push_back(graph.tasks[id].ridesWith > 0 ? -1 : stageOf(id));
        for (const TaskId awaited : graph.after(id)) {
            if (stageOf(awaited) == stageOf(id)) {
                opens.back() = -1;
                isAwaited[awaited] = true;
            }
        }
    }
    std::vector<std::vector<TaskId>> closing(pipeline.stages.size());
    for (const TaskId id : graph.tasks.ids()) {
        if (!isAwaited[id] && !graph.tasks[id].isTransfer() && stageOf(id) >= 0) {
            closing[stageOf(id)].push_back(id);
        }
    }
    return {std::move(graph), std::move(opens), std::move(closing)};
}

class StreamBuilder {
public:
    explicit StreamBuilder(const Pipeline& pipeline) : m_pipeline(pipeline) {}

    void add(int microbatch, const StagedGraph& one)
    {
        const auto offset = static_cast<std::int32_t>(m_stream.tasks.size());
        addTasks(microbatch, one, offset);
        addAllocations(microbatch, one.graph, offset);
        for (int stage = 0; stage < std::ssize(one.closing); ++stage) {
            std::vector<TaskId>& last = lastTasksOf(stage, microbatch);
            last.clear();
            std::ranges::for_each(one.closing[stage], [&](TaskId id) { last.emplace_back(id.value + offset); });
        }
    }

    TaskGraph take() { return std::move(m_stream); }

private:
    /// Those that end the work so far of the replica that takes this microbatch.
    std::vector<TaskId>& lastTasksOf(int stage, int microbatch)
    {
        return m_lastTasks[{stage, microbatch % m_pipeline.stages[stage].replicas.size()}];
    }

    void addTasks(int microbatch, const StagedGraph& one, std::int32_t offset)
    {
        for (const TaskId id : one.graph.tasks.ids()) {
            if (one.opens[id] >= 0) {
                std::ranges::copy(lastTasksOf(one.opens[id], microbatch), std::back_inserter(m_stream.waits));
            }
            for (const TaskId awaited : one.graph.after(id)) {
                m_stream.waits.emplace_back(awaited.value + offset);
            }
            m_stream.firstWait.push_back(m_stream.waits.size());
            Task& task = m_stream.tasks.emplace_back(one.graph.tasks[id]);
            task.microbatch = microbatch;
            task.notBefore += m_pipeline.interval * microbatch;
        }
    }

    /// What a replica holds throughout comes with its first microbatch only.
    void addAllocations(int microbatch, const TaskGraph& one, std::int32_t offset)
    {
        IdVector<AllocationId, AllocationId> copyOf;
        for (Allocation allocation : one.allocations) {
            const int stage = m_pipeline.stageOf[allocation.layer];
            const bool isFirst = microbatch < (stage < 0 ? 1 : std::ssize(m_pipeline.stages[stage].replicas));
            allocation.creator.value += allocation.creator.valid() ? offset : 0;
            copyOf.push_back(allocation.creator.valid() || isFirst ? m_stream.allocations.add(allocation)
                                                                   : AllocationId());
        }
        for (const auto& [allocation, user] : one.uses) {
            if (copyOf[allocation].valid()) {
                m_stream.uses.emplace_back(copyOf[allocation], TaskId(user.value + offset));
            }
        }
    }

    const Pipeline& m_pipeline;
    TaskGraph m_stream;
    std::map<std::pair<int, std::size_t>, std::vector<TaskId>> m_lastTasks;
};

} // namespace

TaskGraph buildStreamGraph(const Network& network, const Fabric& fabric, const Plan& plan,
                           const Cancellation& cancellation)
{
    const Pipeline& pipeline = required(plan.pipeline);
    const Network batched = replicated(network, pipeline.copies);
    StreamBuilder builder(pipeline);
    std::map<std::vector<std::size_t>, StagedGraph> byReplicas;
    for (int microbatch = 0; microbatch < streamLength(pipeline); ++microbatch) {
        cancellation.throwIfDue();
        std::vector<std::size_t> replicas;
        replicas.reserve(pipeline.stages.size());
        for (const Stage& stage : pipeline.stages) {
            replicas.push_back(microbatch % stage.replicas.size());
        }
        if (!byReplicas.contains(replicas)) {
            TaskGraph graph = buildTaskGraph(batched, fabric, routeOf(plan, microbatch), Details::Omit, cancellation);
            byReplicas.emplace(replicas, findStageEnds(std::move(graph), pipeline));
        }
        builder.add(microbatch, byReplicas.at(replicas));
    }
    return builder.take();
}

} // namespace shardscape
