#include "core/regimes/training/stage_work.h"

#include "core/base/required.h"
#include "core/hardware/node_keys.h"
#include "core/plan/replicas.h"
#include "core/workload/batch.h"

#include <algorithm>
#include <set>

namespace shardscape {
namespace {

/// All that the time of transfers among a replica's accelerators and their memories depends on. Resources are numbered
/// as they turn up, so that the result is equal for replicas that are wired alike.
std::vector<double> wiringOf(const Fabric& fabric, std::vector<NodeId> nodes)
{
    std::set<NodeId> memories;
    for (const NodeId device : nodes) {
        const std::vector<NodeId>& backing = fabric.system().nodes[device].backing;
        memories.insert(backing.begin(), backing.end());
    }
    nodes.insert(nodes.end(), memories.begin(), memories.end());
    std::map<ResourceId, double> numbers;
    std::vector<double> wiring;
    for (const NodeId source : nodes) {
        wiring.push_back(fabric.system().nodes[source].messageOverhead.value);
        for (const NodeId target : nodes) {
            const Route route = source == target ? Route() : fabric.route(source, target);
            wiring.insert(wiring.end(), {route.latency.value, static_cast<double>(route.resources.size())});
            for (std::size_t position = 0; position < route.resources.size(); ++position) {
                const ResourceId resource = route.resources[position];
                wiring.insert(wiring.end(), {numbers.try_emplace(resource, numbers.size()).first->second,
                                             fabric.capacities()[resource].value, route.shareOf(position)});
            }
        }
    }
    return wiring;
}

bool isLikeFirstLane(const Fabric& fabric, const Plan& plan, int lane)
{
    const auto areAlike = [&](NodeId one, NodeId other) {
        return plan.configuration.fitting(one) == plan.configuration.fitting(other) &&
               tileCostKey(fabric.system().nodes[one]) == tileCostKey(fabric.system().nodes[other]);
    };
    return std::ranges::all_of(required(plan.pipeline).stages, [&](const Stage& stage) {
        return std::ranges::equal(stage.replicas.front(), stage.replicas[lane], areAlike) &&
               wiringOf(fabric, stage.replicas.front()) == wiringOf(fabric, stage.replicas[lane]);
    });
}

/// The lane that has such an accelerator is spared a transfer that the others make.
bool hasInputOnAccelerator(const Network& network, const Plan& plan)
{
    for (const LayerId layer : network.layers.ids()) {
        if (network.layers[layer].kind == LayerKind::Input &&
            plan.configuration[plan.shards[layer].devices.front()].valid()) {
            return true;
        }
    }
    return false;
}

/// Moves work from the accelerators of the first lane to those of another.
class LaneMove {
public:
    LaneMove(const Pipeline& pipeline, int lane)
    {
        for (const Stage& stage : pipeline.stages) {
            for (std::size_t place = 0; place < stage.replicas.front().size(); ++place) {
                m_standIns[stage.replicas.front()[place]] = stage.replicas[lane][place];
            }
        }
    }

    [[nodiscard]] TrainingWork moved(const TrainingWork& work) const
    {
        TrainingWork result{.forward = moved(work.forward),
                            .backward = moved(work.backward),
                            .weights = moved(work.weights),
                            .optimizerState = moved(work.optimizerState),
                            .kept = moved(work.kept),
                            .scratch = moved(work.scratch),
                            .weightsByHolders = moved(work.weightsByHolders)};
        for (const auto& [stage, inflow] : work.inflows) {
            result.inflows[stage] = {moved(inflow.activations), moved(inflow.gradients), inflow.producer};
        }
        return result;
    }

private:
    [[nodiscard]] NodeId moved(NodeId node) const
    {
        const auto found = m_standIns.find(node);
        return found == m_standIns.end() ? node : found->second;
    }

    [[nodiscard]] std::pair<NodeId, NodeId> moved(std::pair<NodeId, NodeId> ends) const
    {
        return {moved(ends.first), moved(ends.second)};
    }

    [[nodiscard]] std::vector<NodeId> moved(std::vector<NodeId> nodes) const
    {
        std::ranges::for_each(nodes, [&](NodeId& node) { node = moved(node); });
        std::ranges::sort(nodes);
        return nodes;
    }

    template <typename Key, typename Value>
    [[nodiscard]] std::map<Key, Value> moved(const std::map<Key, Value>& values) const
    {
        std::map<Key, Value> result;
        for (const auto& [key, value] : values) {
            result.emplace(moved(key), value);
        }
        return result;
    }

    [[nodiscard]] PassWork moved(const PassWork& pass) const
    {
        return {pass.time, moved(pass.devices), moved(pass.exchange), moved(pass.backing)};
    }

    std::map<NodeId, NodeId> m_standIns;
};

} // namespace

std::vector<std::vector<TrainingWork>> workByLane(const Network& network, const Fabric& fabric, const Plan& plan,
                                                  const Cancellation& cancellation)
{
    const Pipeline& pipeline = required(plan.pipeline);
    const Network microbatch = replicated(network, pipeline.copies);
    const LayerGraph layers(microbatch);
    const bool mayBeAlike = !hasInputOnAccelerator(network, plan);
    std::vector<std::vector<TrainingWork>> lanes(widthOf(pipeline), std::vector<TrainingWork>(pipeline.stages.size()));
    for (int lane = 0; lane < std::ssize(lanes); ++lane) {
        if (lane > 0 && mayBeAlike && isLikeFirstLane(fabric, plan, lane)) {
            const LaneMove move(pipeline, lane);
            std::ranges::transform(lanes.front(), lanes[lane].begin(),
                                   [&](const TrainingWork& work) { return move.moved(work); });
            continue;
        }
        const LayerWork work = trainingWork(microbatch, layers, fabric, routeOf(plan, lane), pipeline.stageOf,
                                            required(pipeline.training).optimizer, cancellation);
        for (const LayerId layer : network.layers.ids()) {
            if (const int stage = pipeline.stageOf[layer]; stage >= 0) {
                lanes[lane][stage] += work.ofExamples.at(work.exampleOf[layer]);
            }
        }
    }
    return lanes;
}

} // namespace shardscape
