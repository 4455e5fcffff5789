#include "core/regimes/pipelined/group_plans.h"

#include "core/base/parallel.h"
#include "core/mapper/exact/step_solver.h"
#include "core/mapper/space/configurations.h"
#include "core/mapper/tables/on_chip_placement.h"
#include "core/regimes/pipelined/training_work.h"
#include "core/simulate/evaluation.h"

#include <set>

namespace shardscape {
namespace {

/// Powers of two, and the sizes that divide a cluster into few groups.
std::set<int> groupSizes(const DeviceOrder& deviceOrder, NodeId kind, int mostShards)
{
    std::set<int> sizes;
    for (int size = 1; size <= mostShards; size *= 2) {
        sizes.insert(size);
    }
    const auto cluster = std::ranges::find(deviceOrder.clusters(), kind, &DeviceOrder::Cluster::kind);
    for (auto size = static_cast<int>(cluster->devices.size()); size > 1; size = size % 2 == 0 ? size / 2 : 1) {
        sizes.insert(size);
    }
    std::erase_if(sizes, [&](int size) { return size > mostShards || deviceOrder.groupStarts(kind, size).empty(); });
    return sizes;
}

/// Exactly if that is quick, and otherwise starting from the plan for a smaller group.
Assignment solveOnGroup(const Workspace& workspace, const Scenario& scenario, const Assignment& smaller)
{
    constexpr FullWork quick{.tables = 2e7, .elimination = 2e9};
    if (smaller.choices.empty() || fullWork(workspace, scenario, smaller.configuration).within(quick)) {
        const Domains domains = fullDomains(workspace, scenario, smaller.configuration);
        return solve(workspace, domains, smaller.configuration, scenario.weights).assignment;
    }
    return descend(workspace, scenario, smaller, 3, 12).assignment;
}

std::vector<GroupPlan> plansOfFitting(const Workspace& workspace, const DeviceOrder& deviceOrder, GroupPlan group,
                                      int mostShards, Bytes footprint)
{
    constexpr double worthMoreShards = 0.95; // A larger group must gain more than a forecast may be off by.
    /// What holding every weight once on each accelerator costs the lean plan, in multiples of the fast plan's time.
    constexpr double priceOfWeights = 8;
    DeviceSetPool& pool = workspace.tables.sets();
    Assignment fast{.configuration = firstDesigns(workspace.system())};
    Assignment lean;
    SetList sets;
    std::vector<GroupPlan> plans;
    double fastest = std::numeric_limits<double>::infinity();
    for (const int shards : groupSizes(deviceOrder, group.kind, mostShards)) {
        group.devices = deviceOrder.groupAt(deviceOrder.groupStarts(group.kind, shards).front(), shards);
        const DeviceSet* set = pool.setOf(group.devices);
        std::erase_if(sets, [&](const DeviceSet* smaller) { return !set->contains(*smaller); });
        sets.insert(sets.begin(), set);
        if (sets.back()->size() > 1) {
            sets.push_back(pool.setOf({group.devices.front()}));
        }
        const ShardSpace space(workspace, sets, {});
        fast.configuration = withDesign(fast.configuration, *set, group.fitting);
        lean.configuration = fast.configuration;
        fast = solveOnGroup(workspace, {.space = &space}, fast);

        const double time = workspace.tables.totalCost(fast).time.value;
        const Bytes memory = availableMemory(workspace.system(), fast.configuration, group.devices.front());
        const bool gains = time < fastest * worthMoreShards;
        if (gains || shards == 1) {
            group.plan = workspace.tables.planOf(fast);
            plans.push_back(group);
        }
        if (shards > 1 && footprint > memory && workspace.network().weightBytes.value > 0) {
            const CostWeights weights{.perMemory = priceOfWeights * time * (memory / workspace.network().weightBytes)};
            lean = solveOnGroup(workspace, {.space = &space, .weights = weights}, lean.choices.empty() ? fast : lean);
            if (group.plan = workspace.tables.planOf(lean); group.plan != plans.back().plan) {
                plans.push_back(group);
            }
        }
        fastest = std::min(fastest, time);
        if (!gains && footprint <= memory * shards) {
            break;
        }
    }
    return plans;
}

} // namespace

std::vector<GroupPlan> findGroupPlans(const Workspace& workspace, const DeviceOrder& deviceOrder, int mostShards,
                                      Bytes footprint)
{
    std::set<std::pair<NodeId, Fitting>> seen;
    std::vector<GroupPlan> plans;
    for (const DeviceOrder::Cluster& cluster : deviceOrder.clusters()) {
        for (const Fitting fitting : fittingsOf(workspace.system(), cluster.kind)) {
            if (seen.emplace(cluster.kind, fitting).second) {
                std::ranges::move(
                    plansOfFitting(workspace, deviceOrder, {cluster.kind, fitting}, mostShards, footprint),
                    std::back_inserter(plans));
            }
        }
    }
    return plans;
}

void keepOnChipWhatFits(const Network& microbatch, const System& system, double share, Plan& plan)
{
    if (keepsOnChip(system) && share > 0) {
        const Plan plain{plan.configuration, plan.shards};
        OnChipPlacer(microbatch, system, plain).choose(share, plan);
    }
}

GroupCosts streamCosts(const Workspace& workspace, const Network& microbatch, const GroupPlan& group)
{
    const std::size_t count = microbatch.layers.size();
    Plan plan = group.plan;
    keepOnChipWhatFits(microbatch, workspace.system(), 0.8, plan);
    const Evaluation run =
        evaluatePass(microbatch, workspace.tables.fabric(), plan, Details::Omit, workspace.cancellation);
    IdVector<LayerId, Interval> spans(count);
    for (const TaskId id : run.graph.tasks.ids()) {
        const Task& task = run.graph.tasks[id];
        Interval& span = spans[task.layer];
        const bool bringsInput = task.kind == TaskKind::Activations && microbatch.layers[task.producer].isBoundary();
        span.start = std::max({span.start, task.notBefore, bringsInput ? run.timeline[id].end : Seconds{}});
        span.end = std::max(span.end, run.timeline[id].end);
    }
    IdVector<LayerId, Stores> resident(count);
    IdVector<LayerId, Stores> made(count);
    for (const Allocation& held : run.graph.allocations) {
        if (held.tier == Tier::Dram) {
            (held.creator.valid() ? made : resident)[held.layer][{held.owner, held.home}] += held.bytes;
        }
    }
    GroupCosts costs{&group, decltype(GroupCosts::layers)(count), IdVector<LayerId, double>(count)};
    Seconds reached;
    for (const LayerId id : microbatch.layers.ids()) {
        if (microbatch.layers[id].isBoundary()) {
            continue;
        }
        costs.layers[id][GroupCosts::Forward] =
            std::max((spans[id].end - std::max(reached, spans[id].start)).value, 0.0);
        costs.layers[id][GroupCosts::Weights] = mostOwned(resident[id]).value;
        reached = std::max(reached, spans[id].end);
        costs.scratch[id] = mostOwned(made[id]).value;
        for (const Operand& operand : microbatch.layers[id].operands) {
            for (const Feed& feed : operand.feeds) {
                costs.scratch[id] += mostOwned(made[feed.producer]).value;
            }
        }
    }
    return costs;
}

} // namespace shardscape
