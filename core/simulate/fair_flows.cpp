#include "core/simulate/fair_flows.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace shardscape {
namespace {

/// Rates and loads that differ by less than this share differ only by rounding.
constexpr double roundingOfRates = 1e-13;

constexpr auto isHigher = [](const auto& a, const auto& b) { return a.first > b.first; };

} // namespace

FairFlows::FairFlows(const IdVector<ResourceId, BytesPerSecond>& capacities) : m_ends(16, unbounded)
{
    m_resources.reserve(capacities.size());
    for (const BytesPerSecond capacity : capacities) {
        m_resources.push_back({.capacity = capacity.value});
    }
}

void FairFlows::disturb(ResourceId id, double rate)
{
    if (!std::exchange(m_resources[id].isDisturbed, true)) {
        m_disturbed.emplace_back(rate, id);
        std::ranges::push_heap(m_disturbed, isHigher);
    }
}

void FairFlows::setEnd(FlowId id, double end)
{
    std::size_t entry = m_ends.size() / 2 + id.index();
    for (m_ends[entry] = end; entry > 1; entry /= 2) {
        end = std::min(end, m_ends[entry ^ 1]);
        m_ends[entry / 2] = end;
    }
}

void FairFlows::start(TaskId task, const Route& route, Bytes bytes)
{
    if (m_unused.empty()) {
        m_unused.emplace_back(m_flows.size());
        m_flows.emplace_back();
    }
    if (const std::size_t room = m_ends.size() / 2; m_flows.size() > room) {
        const std::vector<double> earlier = std::exchange(m_ends, std::vector(4 * room, unbounded));
        for (std::size_t flow = 0; flow < room; ++flow) {
            setEnd(FlowId(flow), earlier[room + flow]);
        }
    }
    const FlowId id = m_unused.back();
    m_unused.pop_back();
    const Flow& flow = m_flows[id] = {
        .resources = route.resources, .shares = route.shares, .task = task, .bytes = bytes.value, .hasChanged = true};
    m_changed.push_back(id);
    for (std::size_t position = 0; position < flow.resources.size(); ++position) {
        Resource& resource = m_resources[flow.resources[position]];
        resource.crossings.push_back({id, flow.shareOf(position)});
        resource.weight += flow.shareOf(position);
    }
}

void FairFlows::remove(FlowId id)
{
    const Flow& flow = m_flows[id];
    for (std::size_t position = 0; position < flow.resources.size(); ++position) {
        Resource& resource = m_resources[flow.resources[position]];
        *std::ranges::find(resource.crossings, id, &Crossing::flow) = resource.crossings.back();
        resource.crossings.pop_back();
        resource.load -= flow.rate * flow.shareOf(position);
        resource.weight -= flow.shareOf(position);
        if (resource.crossings.empty()) {
            resource.load = resource.weight = 0; // Sheds accumulated rounding.
            resource.level = unbounded;
        } else if (resource.level < unbounded) {
            disturb(flow.resources[position], resource.level);
        }
    }
    setEnd(id, unbounded);
    m_unused.push_back(id);
}

void FairFlows::drain(Seconds time, std::vector<TaskId>& drained)
{
    while (m_ends[1] <= time.value) {
        std::size_t entry = 1;
        while (entry < m_ends.size() / 2) {
            entry = 2 * entry + (m_ends[2 * entry] <= time.value ? 0 : 1);
        }
        const FlowId id(entry - m_ends.size() / 2);
        drained.push_back(m_flows[id].task);
        remove(id);
    }
}

FairFlows::Allowance FairFlows::allowanceBeside(ResourceId id, const Flow& flow) const
{
    if (flow.bottleneck != id && flow.bottleneck.valid()) {
        return {flow.rate, flow.bottleneck};
    }
    Allowance least{unbounded, {}};
    for (const ResourceId other : flow.resources) {
        if (const double level = m_resources[other].level; other != id && level < least.rate) {
            least = {level, other};
        }
    }
    return least;
}

void FairFlows::setRate(FlowId id, double rate, ResourceId settled)
{
    Flow& flow = m_flows[id];
    const double change = rate - flow.rate;
    if (std::abs(change) <= rate * m_tolerance) {
        return;
    }
    flow.rate = rate;
    if (!std::exchange(flow.hasChanged, true)) {
        m_changed.push_back(id);
    }
    for (std::size_t position = 0; position < flow.resources.size(); ++position) {
        const ResourceId other = flow.resources[position];
        Resource& resource = m_resources[other];
        resource.load += change * flow.shareOf(position);
        if (other != settled && (resource.level < unbounded || resource.load > resource.capacity * (1 + m_tolerance))) {
            disturb(other, std::min(resource.level, rate));
        }
    }
}

void FairFlows::settle(ResourceId id)
{
    Resource& resource = m_resources[id];
    resource.isDisturbed = false;
    m_allowances.resize(resource.crossings.size());
    std::ranges::transform(resource.crossings, m_allowances.begin(),
                           [&](const Crossing& crossing) { return allowanceBeside(id, m_flows[crossing.flow]); });
    // Flows that are allowed less than the level leave more for the others, which raises it.
    double level = 0;
    for (double before = -1; level > before;) {
        double spare = resource.capacity;
        double weight = 0;
        for (std::size_t index = 0; index < m_allowances.size(); ++index) {
            const double share = resource.crossings[index].share;
            const bool isHeldElsewhere = m_allowances[index].rate < level;
            spare -= isHeldElsewhere ? m_allowances[index].rate * share : 0;
            weight += isHeldElsewhere ? 0 : share;
        }
        before = level;
        level = std::max(level, weight > 0 ? spare / weight : unbounded);
    }
    resource.level = level;
    for (std::size_t index = 0; index < m_allowances.size(); ++index) {
        const Allowance own = m_allowances[index].rate < level ? m_allowances[index] : Allowance{level, id};
        const FlowId flow = resource.crossings[index].flow;
        m_flows[flow].bottleneck = own.by;
        setRate(flow, own.rate, id);
    }
}

void FairFlows::share(Seconds now)
{

    // Only new flows have changed so far. Each gets its first rate where it is likely to be held back.
    for (const FlowId id : m_changed) {
        const auto evenShare = [&](ResourceId resource) {
            return m_resources[resource].capacity / m_resources[resource].weight;
        };
        const ResourceId tightest = std::ranges::min(m_flows[id].resources, {}, evenShare);
        disturb(tightest, evenShare(tightest));
    }
    // Two levels that are equal but for rounding could disturb each other for ever, so a very long run gets coarser.
    const std::size_t veryLong = 16 * (m_resources.size() + m_flows.size());
    m_tolerance = roundingOfRates;
    for (std::size_t left = veryLong; !m_disturbed.empty(); --left) {
        if (left == 0) {
            left = veryLong;
            m_tolerance *= 10;
        }
        std::ranges::pop_heap(m_disturbed, isHigher);
        const ResourceId next = m_disturbed.back().second;
        m_disturbed.pop_back();
        settle(next);
    }
    for (const FlowId id : m_changed) {
        Flow& flow = m_flows[id];
        const double end = m_ends[m_ends.size() / 2 + id.index()];
        const double bytes = flow.timedRate == 0 ? flow.bytes : (end - now.value) * flow.timedRate;
        setEnd(id, now.value + bytes / flow.rate);
        flow.timedRate = flow.rate;
        flow.hasChanged = false;
    }
    m_changed.clear();
}

} // namespace shardscape
