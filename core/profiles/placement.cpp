#include "core/profiles/placement.h"

#include "core/base/format.h"
#include "core/profiles/placement_groups.h"

#include <fmt/core.h>

#include <algorithm>

namespace shardscape {
namespace {

enum PlacementShape { OnAccelerator, OnCpu };
enum PlacementLoad { AcceleratorTime, CpuTime, Size, Unsupported };

/// `Usage` counts accelerators and CPUs.
class PlacementStageCosts final : public StageCosts {
public:
    PlacementStageCosts(const Profile& profile, const GroupGraph& groups)
        : m_netCosts(groups.netCosts), m_machine{profile.devices, std::get<PlacementCosts>(profile.costs).cpus},
          m_memory(profile.memory.value)
    {
        for (const NodeGroup& group : groups.groups) {
            const bool fits = group.supported && group.size <= profile.memory;
            m_loads.push_back(fits ? Loads{group.acceleratorTime, group.cpuTime, group.size.value, 0}
                                   : Loads{0, group.cpuTime, 0, 1});
        }
    }

    [[nodiscard]] std::vector<Loads> nodeLoads() const override { return m_loads; }

    [[nodiscard]] double lowerBound() const override
    {
        double total = 0;
        double largest = 0;
        for (const Loads& loads : m_loads) {
            const double least =
                loads[Unsupported] > 0 ? loads[CpuTime] : std::min(loads[AcceleratorTime], loads[CpuTime]);
            total += least;
            largest = std::max(largest, least);
        }
        return std::max(largest, total / std::max(m_machine.devices + m_machine.others, 1));
    }

    void prepare(const Lattice& lattice) override
    {
        m_lattice = &lattice;
        m_totals = lattice.totals(m_loads);
    }

    void listOptions(Usage before, double limit, std::vector<StageOption>& options) override
    {
        if (limit != m_limit) {
            m_limit = limit;
            m_capacity[OnAccelerator] = {limit, mostOf(CpuTime, AcceleratorTime, limit), m_memory, 0};
            m_capacity[OnCpu] = {mostOf(AcceleratorTime, CpuTime, limit), limit, mostOf(Size, CpuTime, limit),
                                 unlimited};
        }
        for (const PlacementShape shape : {OnAccelerator, OnCpu}) {
            Usage after = before;
            ++(shape == OnCpu ? after.others : after.devices);
            if (!after.isWithin(m_machine)) {
                continue;
            }
            StageOption& option = options.emplace_back(StageOption{shape, after, m_capacity[shape]});
            for (std::size_t load = 0; load < option.capacity.size(); ++load) {
                option.capacityAfter[load] =
                    timesOrNone(m_machine.devices - after.devices, m_capacity[OnAccelerator][load]) +
                    timesOrNone(m_machine.others - after.others, m_capacity[OnCpu][load]);
            }
        }
    }

    std::optional<double> timeWithin(IdealId from, IdealId to, int shape, Usage /*before*/, double limit) override
    {
        const auto held = [&](PlacementLoad load) { return m_totals[to][load] - m_totals[from][load]; };
        double time = held(shape == OnCpu ? CpuTime : AcceleratorTime);
        if (shape == OnAccelerator) {
            if (held(Size) > m_memory * (1 + 1e-14) || held(Unsupported) > 0) {
                return std::nullopt;
            }
            m_lattice->forEachCrossing(from, to, [&](int net, bool) { time += m_netCosts[net]; });
        }
        return time <= limit ? std::optional(time) : std::nullopt;
    }

private:
    /// The most of one load that goes with `limit` of another, if groups could be divided.
    [[nodiscard]] double mostOf(PlacementLoad gained, PlacementLoad spent, double limit) const
    {
        std::vector<Loads> groups = m_loads;
        std::ranges::sort(groups, {}, [&](const Loads& loads) {
            return loads[gained] > 0 ? loads[spent] / loads[gained] : unlimited;
        });
        double most = 0;
        for (const Loads& loads : groups) {
            if (loads[spent] > limit) {
                return most + loads[gained] * limit / loads[spent];
            }
            most += loads[gained];
            limit -= loads[spent];
        }
        return most;
    }

    const std::vector<double>& m_netCosts;
    Usage m_machine;
    double m_memory;
    std::vector<Loads> m_loads;
    const Lattice* m_lattice = nullptr;
    IdVector<IdealId, Loads> m_totals;
    double m_limit = -1;
    /// By shape, within `m_limit`.
    std::array<Loads, 2> m_capacity{};
};

ProfileStage scorePlacementStage(const Profile& profile, std::vector<int> nodes, bool onCpu)
{
    const auto& costs = std::get<PlacementCosts>(profile.costs);
    std::ranges::sort(nodes);
    ProfileStage stage{.nodes = std::move(nodes), .onCpu = onCpu};
    std::vector<bool> inside(profile.nodes.size());
    for (const int node : stage.nodes) {
        inside[node] = true;
        stage.compute += onCpu ? costs.nodes[node].cpuTime : costs.nodes[node].acceleratorTime;
        stage.memory += onCpu ? Bytes{} : costs.nodes[node].size;
    }
    std::vector<double> costOf(profile.nodes.size());
    std::set<int> crossing;
    for (const ProfileEdge& edge : profile.edges) {
        costOf[edge.source] = std::max(costOf[edge.source], edge.cost);
        if (!onCpu && inside[edge.source] != inside[edge.target]) {
            crossing.insert(edge.source);
        }
    }
    for (const int producer : crossing) {
        stage.transfers += costOf[producer];
    }
    return stage;
}

ProfilePlan placeGroups(const Profile& profile, const GroupGraph& groups, const PlannerLimits& limits)
{
    PlacementStageCosts costs(profile, groups);
    const StageChain chain = planStages(groups.graph, costs, limits);
    ProfilePlan plan{.provenOptimal = chain.proven};
    for (const PlannedStage& stage : chain.stages) {
        std::vector<int> nodes;
        for (const int group : stage.nodes) {
            std::ranges::copy(groups.groups[group].nodes, std::back_inserter(nodes));
        }
        plan.stages.push_back(scorePlacementStage(profile, std::move(nodes), stage.shape == OnCpu));
    }
    return plan;
}

GroupGraph withWeightlessLeaves(const Profile& profile, const std::vector<int>& forced, const LeafMerge& merge)
{
    const auto& costs = std::get<PlacementCosts>(profile.costs);
    GroupGraph graph = groupGraph(profile, merge.groupOf);
    for (NodeGroup& group : graph.groups) {
        group.size = {};
        for (const int node : group.nodes) {
            group.size += merge.merged[forced[node]] ? Bytes{} : costs.nodes[node].size;
        }
    }
    return graph;
}

/// The largest merged leaf of the first stage that overflows, if any does.
std::optional<int> leafToBlame(const Profile& profile, const ProfilePlan& plan, const std::vector<int>& forced,
                               const LeafMerge& merge)
{
    const auto& costs = std::get<PlacementCosts>(profile.costs);
    const auto leafSize = [&](int node) { return merge.merged[forced[node]] ? costs.nodes[node].size.value : 0; };
    for (const ProfileStage& stage : plan.stages) {
        const int largest = std::ranges::max(stage.nodes, {}, leafSize);
        if (stage.memory > profile.memory && leafSize(largest) > 0) {
            return forced[largest];
        }
    }
    return std::nullopt;
}

/// Merging idle leaves can lose the optimum when memory binds, but merging them without their size gives a lower
/// bound. While the plan at that bound overflows, and no plan that fits is as fast, one more leaf stays apart.
ProfilePlan placeExactly(const Profile& profile, const std::vector<int>& forced, PlannerLimits limits)
{
    ProfilePlan best;
    for (std::set<int> keptApart;;) {
        const LeafMerge merge = mergeIdleLeaves(profile, forced, keptApart);
        ProfilePlan relaxed = placeGroups(profile, withWeightlessLeaves(profile, forced, merge), limits);
        const auto leaf = leafToBlame(profile, relaxed, forced, merge);
        if (!leaf) {
            best.provenOptimal = relaxed.provenOptimal;
            return relaxed.stages.empty() ? best : relaxed;
        }
        if (ProfilePlan fitting = placeGroups(profile, groupGraph(profile, merge.groupOf), limits);
            !fitting.stages.empty()) {
            best = std::move(fitting);
            limits.ceiling = best.timePerSample();
        }
        best.provenOptimal = relaxed.provenOptimal;
        if (!relaxed.provenOptimal || limits.ceiling * (1 - limits.tolerance) <= relaxed.timePerSample()) {
            return best;
        }
        keptApart.insert(*leaf);
    }
}

/// One CPU could run everything, so there is none.
std::string placementRejection(const Profile& profile, const std::vector<int>& forced)
{
    const auto& costs = std::get<PlacementCosts>(profile.costs);
    if (profile.devices == 0) {
        return "there is no accelerator and no CPU";
    }
    if (const auto node = std::ranges::find(costs.nodes, false, &PlacementCosts::Node::supported);
        node != costs.nodes.end()) {
        return fmt::format("accelerators do not support node {}, and there is no CPU",
                           profile.labelOf(static_cast<int>(node - costs.nodes.begin())));
    }
    Bytes total;
    for (const NodeGroup& group : groupGraph(profile, forced).groups) {
        if (group.size > profile.memory) {
            return fmt::format("node {}{} needs {} of memory, but an accelerator has {}, and there is no CPU",
                               profile.labelOf(group.nodes.front()),
                               group.nodes.size() > 1 ? ", with those that must share its device," : "",
                               toText(group.size), toText(profile.memory));
        }
        total += group.size;
    }
    return fmt::format("the nodes need {} of memory, there is no CPU, and no contiguous split fits {} x {}",
                       toText(total), profile.devices, toText(profile.memory));
}

} // namespace

ProfilePlan planPlacement(const Profile& profile, const PlannerLimits& limits)
{
    const std::vector<int> forced = forcedGroups(profile);
    ProfilePlan plan = placeExactly(profile, forced, limits);
    if (plan.stages.empty()) {
        plan.rejection = placementRejection(profile, forced);
    }
    return plan;
}

} // namespace shardscape
