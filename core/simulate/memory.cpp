#include "core/simulate/memory.h"

namespace shardscape {

IdVector<NodeId, std::vector<MemoryLevel>> memoryOverTime(const TaskGraph& graph, const Timeline& timeline,
                                                          std::size_t nodeCount, Tier tier)
{
    IdVector<AllocationId, Seconds> lastUse(graph.allocations.size());
    for (const auto& [allocation, user] : graph.uses) {
        lastUse[allocation] = std::max(lastUse[allocation], timeline[user].end);
    }
    IdVector<NodeId, std::vector<MemoryLevel>> levels(nodeCount, {MemoryLevel{}});
    IdVector<NodeId, std::vector<MemoryLevel>> changes(nodeCount);
    for (const AllocationId id : graph.allocations.ids()) {
        const Allocation& allocation = graph.allocations[id];
        if (allocation.tier != tier) {
            continue;
        }
        if (allocation.creator.valid()) {
            const Interval creation = timeline[allocation.creator];
            changes[allocation.home].push_back({creation.start, allocation.bytes});
            changes[allocation.home].push_back({std::max(creation.end, lastUse[id]), allocation.bytes * -1});
        } else {
            levels[allocation.home].front().bytes += allocation.bytes;
        }
    }
    for (const NodeId node : changes.ids()) {
        std::ranges::sort(changes[node], {}, [](const MemoryLevel& change) { return change.time.value; });
        auto& series = levels[node];
        series.reserve(changes[node].size() + 1);
        for (const MemoryLevel& change : changes[node]) {
            // Changes at one instant make one level, so memory that is freed can be reused at once.
            if (series.size() == 1 || series.back().time != change.time) {
                series.push_back({change.time, series.back().bytes});
            }
            series.back().bytes += change.bytes;
        }
    }
    return levels;
}

} // namespace shardscape
