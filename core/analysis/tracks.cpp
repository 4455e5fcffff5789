#include "core/analysis/tracks.h"

#include "core/base/required.h"

#include <algorithm>

namespace shardscape {
namespace {

struct TrackPlace {
    std::size_t group = 0;
    std::size_t track = 0;
};

class TrackBuilder {
public:
    TrackBuilder(const Fabric& fabric, const std::vector<std::vector<NodeId>>& clusters)
        : m_fabric(fabric), m_nodePlaces(fabric.system().nodes.size()), m_resourcePlaces(fabric.capacities().size())
    {
        const System& system = fabric.system();
        IdVector<NodeId, std::optional<std::size_t>> clusterOf(system.nodes.size());
        for (const std::vector<NodeId>& cluster : clusters) {
            const std::size_t group = addGroup(toText(system, cluster));
            for (const NodeId node : cluster) {
                clusterOf[node] = group;
                m_nodePlaces[node] = addTrack(group, {.name = system.nodes[node].name, .nodes = {node}});
            }
        }
        for (const std::vector<NodeId>& cluster : clusters) {
            addGroup(clusters.size() == 1 ? "peer links" : "links in " + toText(system, cluster));
        }
        const std::size_t otherLinks = addGroup("links between groups");
        const std::size_t switchLinks = addGroup("switch links");
        const std::size_t memoryLinks = addGroup("memory links");
        const std::size_t hostLinks = addGroup("host links");
        for (const LinkId link : system.links.ids()) {
            const auto [a, b] = system.links[link].ends;
            std::size_t group = a == fabric.host() || b == fabric.host() ? hostLinks : switchLinks;
            if (clusterOf[a] && clusterOf[b]) {
                group = clusterOf[a] == clusterOf[b] ? clusters.size() + required(clusterOf[a]) : otherLinks;
            } else if (system.nodes[a].kind == NodeKind::Memory || system.nodes[b].kind == NodeKind::Memory) {
                group = memoryLinks;
            }
            addDirection(group, resourceOf(link, false), a, b);
            addDirection(group, resourceOf(link, true), b, a);
        }
        const std::size_t memories = addLimiters("memories", &Fabric::memoryPortOf);
        m_groups[memories].holdsMemories = true;
        addLimiters("caps", &Fabric::capOf);
    }

    void add(TaskId id, const Task& task, Interval time, bool critical)
    {
        Slice slice{.start = time.start.value, .end = time.end.value, .task = id};
        if (task.kind == TaskKind::Compute) {
            slice.device = task.source;
            place(m_nodePlaces[task.source], slice, critical);
        } else if (task.isTransfer()) {
            for (const ResourceId resource : m_fabric.route(task.source, task.target).resources) {
                place(m_resourcePlaces[resource], slice, critical);
            }
        }
    }

    std::vector<TrackGroup> finish()
    {
        for (TrackGroup& group : m_groups) {
            std::erase_if(group.tracks, [](const Track& track) { return track.slices.all().empty(); });
            Track& folded = group.folded;
            for (Track& track : group.tracks) {
                track.slices.finish();
                track.critical.finish();
                folded.nodes.insert(folded.nodes.end(), track.nodes.begin(), track.nodes.end());
                folded.resources.insert(folded.resources.end(), track.resources.begin(), track.resources.end());
            }
            folded.slices.finish();
            folded.critical.finish();
        }
        std::erase_if(m_groups, [](const TrackGroup& group) { return group.tracks.empty(); });
        return std::move(m_groups);
    }

private:
    std::size_t addGroup(std::string name)
    {
        m_groups.push_back({.folded = {.name = std::move(name)}});
        return m_groups.size() - 1;
    }

    TrackPlace addTrack(std::size_t group, Track track)
    {
        m_groups[group].tracks.push_back(std::move(track));
        return {group, m_groups[group].tracks.size() - 1};
    }

    void addDirection(std::size_t group, ResourceId resource, NodeId from, NodeId to)
    {
        const auto& nodes = m_fabric.system().nodes;
        m_resourcePlaces[resource] =
            addTrack(group, {.name = nodes[from].name + " → " + nodes[to].name, .resources = {resource}});
    }

    std::size_t addLimiters(std::string name, ResourceId (Fabric::*resourceOfNode)(NodeId) const)
    {
        const std::size_t group = addGroup(std::move(name));
        for (const NodeId node : m_fabric.system().nodes.ids()) {
            if (const ResourceId resource = (m_fabric.*resourceOfNode)(node); resource.valid()) {
                m_resourcePlaces[resource] = addTrack(
                    group, {.name = m_fabric.system().nodes[node].name, .resources = {resource}, .limiter = node});
            }
        }
        return group;
    }

    void place(TrackPlace where, const Slice& slice, bool critical)
    {
        TrackGroup& group = m_groups[where.group];
        for (Track* track : {&group.tracks[where.track], &group.folded}) {
            // A route may cross several links of one group.
            if (track->slices.all().empty() || track->slices.all().back().task != slice.task) {
                track->slices.add(slice);
                if (critical) {
                    track->critical.add(slice);
                }
            }
        }
    }

    const Fabric& m_fabric;
    std::vector<TrackGroup> m_groups;
    IdVector<NodeId, TrackPlace> m_nodePlaces;
    IdVector<ResourceId, TrackPlace> m_resourcePlaces;
};

} // namespace

void Slices::finish()
{
    std::ranges::stable_sort(m_slices, {}, &Slice::start);
    double reach = 0;
    for (Slice& slice : m_slices) {
        reach = std::max(reach, slice.end);
        slice.reach = reach;
    }
}

std::span<const Slice> Slices::during(double from, double to) const
{
    const auto first = std::ranges::lower_bound(m_slices, from, {}, &Slice::reach);
    return {first, std::ranges::upper_bound(first, m_slices.end(), to, {}, &Slice::start)};
}

std::vector<TrackGroup> buildTracks(const Fabric& fabric, const Evaluation& evaluation,
                                    const std::vector<TaskId>& criticalTasks,
                                    const std::vector<std::vector<NodeId>>& clusters)
{
    std::vector<bool> critical(evaluation.graph.tasks.size());
    for (const TaskId task : criticalTasks) {
        critical[task.index()] = true;
    }
    TrackBuilder builder(fabric, clusters);
    for (const TaskId task : evaluation.graph.tasks.ids()) {
        builder.add(task, evaluation.graph.tasks[task], evaluation.timeline[task], critical[task.index()]);
    }
    return builder.finish();
}

} // namespace shardscape
