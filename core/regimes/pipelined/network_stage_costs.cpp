#include "core/regimes/pipelined/network_stage_costs.h"

#include "core/base/required.h"

#include <algorithm>
#include <set>

namespace shardscape {

NetworkStageCosts::NetworkStageCosts(const Workspace& workspace, const StagingGraph& graph,
                                     const StagingRequest& request)
    : m_graph(graph), m_request(request), m_deviceOrder(*request.deviceOrder), m_traffic(workspace.tables.fabric())
{
    for (const GroupCosts* costs : request.groups) {
        const GroupPlan& plan = *costs->group;
        Group group{costs, m_deviceOrder.groupStarts(plan.kind, plan.shards())};
        Configuration fitted(workspace.system().nodes.size());
        fitted.fit(plan.kind, plan.fitting);
        group.memory = std::min(availableMemory(workspace.system(), fitted, plan.kind).value, request.memoryLimit) *
                       request.memoryShare;
        group.mostScratch = std::ranges::max(costs->scratch);
        if (std::ssize(group.starts) >= request.leastReplicas) {
            m_mostMemory = std::max(m_mostMemory, group.memory);
            m_widest = std::max(m_widest, group.shards());
            m_groups.push_back(std::move(group));
        }
    }
}

std::vector<Loads> NetworkStageCosts::nodeLoads() const
{
    std::vector<Loads> loads;
    for (const LayerId layer : m_graph.layers) {
        Loads& least = loads.emplace_back(Loads{unlimited, unlimited, 0, 0});
        for (const Group& group : m_groups) {
            const auto& own = group.costs->layers[layer];
            least[0] = std::min(least[0], (own[GroupCosts::Forward] + own[GroupCosts::Backward]) * group.shards());
            least[1] = std::min(least[1], fixedMemory(own) * group.shards());
        }
    }
    return loads;
}

double NetworkStageCosts::lowerBound() const
{
    Loads total{};
    for (const Loads& loads : nodeLoads()) {
        std::ranges::transform(total, loads, total.begin(), std::plus());
    }
    const int wholeInALane = m_deviceOrder.size() / m_request.leastReplicas;
    const double inALane =
        std::min<double>(static_cast<double>(m_request.mostStages.value_or(INT32_MAX)) * m_widest, wholeInALane);
    const bool couldFit = total[1] <= inALane * m_mostMemory;
    return couldFit ? total[0] / std::min<double>(m_deviceOrder.size(), inALane * m_request.mostReplicas) : unlimited;
}

void NetworkStageCosts::prepare(const Lattice& lattice)
{
    m_lattice = &lattice;
    for (Group& group : m_groups) {
        std::vector<StageTotals> byNode;
        byNode.reserve(m_graph.layers.size());
        for (int node = 0; node < std::ssize(m_graph.layers); ++node) {
            byNode.push_back(totalsOf(group, node));
        }
        group.totals = lattice.totals(byNode);
    }
}

void NetworkStageCosts::listOptions(Usage before, double limit, std::vector<StageOption>& options)
{
    const int stages = before.others + (m_request.mostStages ? 1 : 0);
    const double stagesLeft = m_request.mostStages.value_or(INT32_MAX) - stages;
    for (int index = 0; index < std::ssize(m_groups) && stagesLeft >= 0; ++index) {
        const Group& group = m_groups[index];
        const int free = freeGroups(group, before);
        for (int replicas = m_request.leastReplicas; replicas <= std::min(free, m_request.mostReplicas); ++replicas) {
            const int start = group.starts[free - replicas];
            const double left = std::min<double>(start, stagesLeft * m_widest * m_request.mostReplicas);
            options.push_back({index + (replicas - 1) * static_cast<int>(m_groups.size()),
                               {m_deviceOrder.size() - start, stages},
                               {replicas * group.shards() * limit, group.shards() * group.memory},
                               {timesOrNone(left, limit), left * m_mostMemory / m_request.leastReplicas}});
        }
    }
    std::erase_if(options,
                  [&](const StageOption& option) { return option.after.others > m_request.mostStages.value_or(0); });
    std::ranges::stable_sort(options, {}, &StageOption::after);
}

std::optional<double> NetworkStageCosts::timeWithin(IdealId from, IdealId to, int shape, Usage before, double limit)
{
    const Group& group = groupOf(shape);
    StageTotals totals;
    std::ranges::transform(group.totals[to], group.totals[from], totals.begin(), std::minus());
    if (totals[GroupCosts::Forward] + totals[GroupCosts::Backward] > limit * replicasOf(shape) ||
        fixedMemory(totals) > group.memory) {
        return std::nullopt;
    }
    std::array<double, 2> crossing{};
    m_lattice->forEachCrossing(from, to, [&](int net, bool leaves) { crossing[leaves] += m_graph.netBytes[net]; });
    // Scratch space does not add up over layers, so they are looked at only if theirs could matter.
    auto own = forecast(totals, crossing, 0, shape, before);
    if (!own || timePerMicrobatch(*own) > limit * replicasOf(shape)) {
        return std::nullopt;
    }
    if (own->spareMemory < group.mostScratch) {
        double scratch = 0;
        m_lattice->forEachNode(
            from, to, [&](int node) { scratch = std::max(scratch, group.costs->scratch[m_graph.layers[node]]); });
        own = forecast(totals, crossing, scratch, shape, before);
    }
    const double time = own ? timePerMicrobatch(*own) / replicasOf(shape) : unlimited;
    return own && time <= limit ? std::optional(time) : std::nullopt;
}

bool NetworkStageCosts::holdsTooMuch(IdealId from, IdealId to, int shape, Usage before, double limit) const
{
    const Group& group = groupOf(shape);
    StageTotals totals;
    std::ranges::transform(group.totals[to], group.totals[from], totals.begin(), std::minus());
    const double room = group.memory - fixedMemory(totals);
    const bool mustRecompute = m_request.training && inFlight(before) * totals[GroupCosts::Kept] > room;
    const double time = totals[GroupCosts::Forward] * (mustRecompute ? 2 : 1) + totals[GroupCosts::Backward];
    return totals[GroupCosts::Kept] > room || time > limit * replicasOf(shape);
}

std::optional<StageForecast> NetworkStageCosts::addStage(const PlannedStage& planned,
                                                         const std::vector<int>& stageOfNode, Plan& plan)
{
    const Group& group = groupOf(planned.shape);
    const int index = stageOfNode[planned.nodes.front()];
    StageTotals totals{};
    double scratch = 0;
    for (const int node : planned.nodes) {
        std::ranges::transform(totals, totalsOf(group, node), totals.begin(), std::plus());
        scratch = std::max(scratch, group.costs->scratch[m_graph.layers[node]]);
    }
    std::array<double, 2> crossing{};
    for (std::size_t net = 0; net < m_graph.netBytes.size(); ++net) {
        const std::vector<int>& members = m_graph.reversed.nets[net];
        const auto stageOf = [&](int node) { return stageOfNode[node]; };
        if (const auto inside = std::ranges::count(members, index, stageOf);
            inside > 0 && inside < std::ssize(members)) {
            crossing[stageOf(std::ranges::max(members, {}, stageOf)) > index] += m_graph.netBytes[net];
        }
    }
    const auto own = forecast(totals, crossing, scratch, planned.shape, planned.before, 1 + 1e-9);
    if (own) {
        placeLayers(planned, index, plan);
        required(plan.pipeline).stages.back().recomputes = own->recomputes;
    }
    return own;
}

std::vector<int> NetworkStageCosts::shapesNear(int shape) const
{
    const auto count = static_cast<int>(m_groups.size());
    const int own = groupOf(shape).shards();
    std::vector<int> shapes;
    for (int other = shape / count * count; other < (shape / count + 1) * count; ++other) {
        if (other != shape && groupOf(other).shards() <= 2 * own && own <= 2 * groupOf(other).shards()) {
            shapes.push_back(other);
        }
    }
    return shapes;
}

bool NetworkStageCosts::layOut(std::vector<PlannedStage>& chain) const
{
    int taken = 0;
    for (PlannedStage& stage : chain) {
        stage.before.devices = taken;
        const int first = freeGroups(groupOf(stage.shape), stage.before) - replicasOf(stage.shape);
        if (first < 0) {
            return false;
        }
        taken = m_deviceOrder.size() - groupOf(stage.shape).starts[first];
    }
    return true;
}

int NetworkStageCosts::freeGroups(const Group& group, Usage before) const
{
    const int lastStart = m_deviceOrder.size() - before.devices - group.shards();
    return static_cast<int>(std::ranges::upper_bound(group.starts, lastStart) - group.starts.begin());
}

StageTotals NetworkStageCosts::totalsOf(const Group& group, int node) const
{
    StageTotals totals;
    std::ranges::copy(group.costs->layers[m_graph.layers[node]], totals.begin());
    std::ranges::copy(m_graph.terminalBytes[node], totals.begin() + inputColumn);
    return totals;
}

double NetworkStageCosts::fixedMemory(std::span<const double> totals) const
{
    const auto& training = m_request.training;
    const int copies = !training ? 1 : training->order == PassOrder::DoubleBuffered ? 3 : 2;
    return copies * totals[GroupCosts::Weights] + totals[GroupCosts::OptimizerState];
}

int NetworkStageCosts::inFlight(Usage before) const
{
    const Training& training = required(m_request.training);
    return training.order == PassOrder::GPipe ? training.microbatches
                                              : std::min(training.microbatches, before.others + 1);
}

std::optional<StageForecast> NetworkStageCosts::forecast(const StageTotals& totals, std::array<double, 2> crossing,
                                                         double scratch, int shape, Usage before, double leeway)
{
    const auto& training = m_request.training;
    const auto copies = static_cast<double>(m_request.copies);
    const double entering = (crossing[0] + totals[inputColumn]) * copies;
    const double room = groupOf(shape).memory * leeway - fixedMemory(totals) - scratch;
    StageForecast own{totals[GroupCosts::Forward], totals[GroupCosts::Backward]};
    if (training) {
        const int kept = inFlight(before);
        const double buffers = (kept + 1) * entering + 2 * crossing[1] * copies;
        own.recomputes = buffers + kept * totals[GroupCosts::Kept] > room;
        own.backward += own.recomputes ? own.forward : 0;
        own.spareMemory = room - buffers - (own.recomputes ? 1 : kept) * totals[GroupCosts::Kept];
    } else {
        own.spareMemory = room - entering;
    }
    if (own.spareMemory < 0) {
        return std::nullopt;
    }
    const StageSite& site = siteOf(shape, before);
    const double atOnce = copies * replicasOf(shape);
    own.update = totals[GroupCosts::Update] + totals[GroupCosts::Weights] * site.allReduce;
    own.inflow = atOnce * std::max(crossing[0] * site.fromEarlier, totals[inputColumn] * site.fromInput);
    own.outflow = atOnce * std::max(crossing[1] * site.toLater, training ? 0 : totals[outputColumn] * site.toOutput);
    return own;
}

double NetworkStageCosts::timePerMicrobatch(const StageForecast& stage) const
{
    if (const auto& training = m_request.training) {
        const double computing = stage.forward + stage.backward;
        const double passes = m_request.overlapsTransfers ? std::max({computing, stage.inflow, stage.outflow})
                                                          : computing + stage.inflow + stage.outflow;
        return passes + stage.update / training->microbatches;
    }
    return std::max({stage.forward, stage.inflow, stage.outflow});
}

template <typename Ends>
double NetworkStageCosts::timePerByte(const std::vector<NodeId>& devices, const Ends& endsOf)
{
    constexpr Bytes plenty{1e15}; // So that latencies vanish.
    for (int place = 0; place < std::ssize(devices); ++place) {
        if (const auto [source, target] = endsOf(place); source != target) {
            m_traffic.add(source, target, plenty / static_cast<double>(devices.size()));
        }
    }
    return m_traffic.finish().time.value / plenty.value;
}

const StageSite& NetworkStageCosts::siteOf(int shape, Usage before)
{
    const std::pair key(shape, before.devices);
    if (m_lastSite == nullptr || m_lastSite->first != key) {
        const auto known = m_sites.find(key);
        m_lastSite = &*(known != m_sites.end() ? known : m_sites.emplace(key, surveySite(shape, before)).first);
    }
    return m_lastSite->second;
}

StageSite NetworkStageCosts::surveySite(int shape, Usage before)
{
    StageSite site;
    const Group& group = groupOf(shape);
    const int replicas = replicasOf(shape);
    site.starts.assign(group.starts.begin() + freeGroups(group, before) - replicas,
                       group.starts.begin() + freeGroups(group, before));
    std::vector<NodeId> own;
    for (const int start : site.starts) {
        std::ranges::copy(m_deviceOrder.groupAt(start, group.shards()), std::back_inserter(own));
    }
    const auto count = static_cast<int>(own.size());
    if (const int width = std::min(count, site.starts.front()); width > 0) {
        const int first = site.starts.front() - width;
        site.fromEarlier =
            timePerByte(own, [&](int at) { return std::pair(m_deviceOrder[first + at % width], own[at]); });
    }
    if (const int width = std::min(count, before.devices); width > 0) {
        const int first = m_deviceOrder.size() - before.devices;
        site.toLater = timePerByte(own, [&](int at) { return std::pair(own[at], m_deviceOrder[first + at % width]); });
    }
    const auto stationOf = [&](LayerId layer, NodeId none) {
        return layer.valid() ? group.costs->group->plan.shards[layer].devices.front() : none;
    };
    const auto [input, output] = m_graph.terminals;
    site.fromInput =
        timePerByte(own, [&, from = input](int at) { return std::pair(stationOf(from, own[at]), own[at]); });
    site.toOutput = timePerByte(own, [&, to = output](int at) { return std::pair(own[at], stationOf(to, own[at])); });
    site.allReduce = 2.0 * (replicas - 1) / replicas * count *
                     timePerByte(own, [&](int at) { return std::pair(own[at], own[(at + group.shards()) % count]); });
    return site;
}

void NetworkStageCosts::placeLayers(const PlannedStage& planned, int index, Plan& plan)
{
    const GroupPlan& group = *groupOf(planned.shape).costs->group;
    const std::vector<int>& starts = siteOf(planned.shape, planned.before).starts;
    const std::vector<NodeId> first = m_deviceOrder.groupAt(starts.front(), group.shards());
    std::set<std::ptrdiff_t> used;
    for (const int node : planned.nodes) {
        const LayerId layer = m_graph.layers[node];
        required(plan.pipeline).stageOf[layer] = index;
        plan.shards[layer] = group.plan.shards[layer];
        for (NodeId& device : plan.shards[layer].devices) {
            device = first[*used.insert(std::ranges::find(group.devices, device) - group.devices.begin()).first];
        }
    }
    Stage& stage = required(plan.pipeline).stages.emplace_back();
    for (const int start : starts) {
        const std::vector<NodeId> devices = m_deviceOrder.groupAt(start, group.shards());
        std::vector<NodeId>& replica = stage.replicas.emplace_back();
        for (const std::ptrdiff_t place : used) {
            plan.configuration.fit(replica.emplace_back(devices[place]), group.fitting);
        }
    }
}

} // namespace shardscape
