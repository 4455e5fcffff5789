#include "core/simulate/fair_flows.h"

#include <algorithm>
#include <limits>

namespace shardscape {
namespace {

constexpr double never = std::numeric_limits<double>::infinity();
/// Rates that are equal but for rounding must be redone together.
constexpr double sameRate = 1 - 1e-9;

} // namespace

FairFlows::FairFlows(const IdVector<ResourceId, BytesPerSecond>& capacities) : m_leastOpenRate(never)
{
    m_resources.reserve(capacities.size());
    for (const BytesPerSecond capacity : capacities) {
        m_resources.push_back({.capacity = capacity.value, .spare = capacity.value});
    }
}

void FairFlows::start(TaskId task, const Route& route, Bytes bytes)
{
    Flow flow{.resources = route.resources, .shares = route.shares, .task = task, .end = bytes.value};
    for (const ResourceId id : route.resources) {
        Resource& resource = m_resources[id];
        m_leastOpenRate = std::min(m_leastOpenRate, resource.capacity / ++resource.flows);
    }
    m_open.push_back(flow);
}

Seconds FairFlows::nextDrain() const
{
    return {m_fixed.empty() ? never : m_fixed.back().earliestEnd};
}

void FairFlows::reopenFrom(double rate)
{
    for (; !m_fixed.empty() && m_fixed.back().rate >= rate * sameRate; m_fixed.pop_back()) {
        const Flow& flow = m_fixed.back();
        for (std::size_t position = 0; position < flow.resources.size(); ++position) {
            m_resources[flow.resources[position]].spare += flow.rate * flow.shareOf(position);
        }
        m_open.push_back(flow);
    }
}

void FairFlows::drain(Seconds time, std::vector<TaskId>& drained)
{
    if (nextDrain() > time) {
        return;
    }
    reopenFrom(
        std::ranges::partition_point(m_fixed, [&](const Flow& flow) { return flow.earliestEnd > time.value; })->rate);
    std::erase_if(m_open, [&](const Flow& flow) {
        if (flow.rate == 0 || flow.end > time.value) {
            return false;
        }
        for (const ResourceId id : flow.resources) {
            Resource& resource = m_resources[id];
            --resource.flows;
            if (resource.flows == 0) {
                resource.spare = resource.capacity; // Sheds accumulated rounding.
            }
        }
        drained.push_back(flow.task);
        return true;
    });
}

void FairFlows::listCrossings()
{
    m_crossed.clear();
    for (Flow& flow : m_open) {
        flow.fixed = false;
        for (std::size_t position = 0; position < flow.resources.size(); ++position) {
            Resource& resource = m_resources[flow.resources[position]];
            ++resource.openFlows;
            if (resource.openFlows == 1) {
                m_crossed.push_back(flow.resources[position]);
                resource.openWeight = 0;
            }
            resource.openWeight += flow.shareOf(position);
        }
    }
    int crossings = 0;
    m_shares.clear();
    for (const ResourceId id : m_crossed) {
        Resource& resource = m_resources[id];
        resource.firstCrossing = resource.endCrossing = crossings;
        crossings += resource.openFlows;
        m_shares.emplace_back(resource.fairRate(), id);
    }
    m_crossings.resize(std::max<std::size_t>(m_crossings.size(), crossings));
    for (int flow = 0; flow < std::ssize(m_open); ++flow) {
        for (const ResourceId resource : m_open[flow].resources) {
            m_crossings[m_resources[resource].endCrossing++] = flow;
        }
    }
}

void FairFlows::fix(Flow& flow, double rate, double now)
{
    if (rate != flow.rate) {
        const double bytes = flow.rate == 0 ? flow.end : (flow.end - now) * flow.rate;
        flow.end = now + bytes / rate;
        flow.rate = rate;
    }
    flow.fixed = true;
    flow.earliestEnd = std::min(flow.end, nextDrain().value);
    m_fixed.push_back(flow);
    for (std::size_t position = 0; position < flow.resources.size(); ++position) {
        Resource& resource = m_resources[flow.resources[position]];
        resource.spare -= rate * flow.shareOf(position);
        resource.openWeight -= flow.shareOf(position);
        --resource.openFlows;
    }
}

void FairFlows::share(Seconds now)
{
    if (m_open.empty()) {
        return;
    }
    reopenFrom(m_leastOpenRate);
    listCrossings();
    // A resource's share only rises as other flows are fixed, so a stale entry of the heap can simply go back in.
    const auto later = [](const auto& a, const auto& b) { return a.first > b.first; };
    std::ranges::make_heap(m_shares, later);
    const std::size_t total = m_fixed.size() + m_open.size();
    while (m_fixed.size() < total) {
        std::ranges::pop_heap(m_shares, later);
        const Resource& resource = m_resources[m_shares.back().second];
        if (resource.openFlows > 0) {
            const double rate = resource.fairRate();
            if (rate > m_shares.front().first) {
                m_shares.back().first = rate;
                std::ranges::push_heap(m_shares, later);
                continue;
            }
            for (int crossing = resource.firstCrossing; crossing < resource.endCrossing; ++crossing) {
                if (Flow& flow = m_open[m_crossings[crossing]]; !flow.fixed) {
                    fix(flow, rate, now.value);
                }
            }
        }
        m_shares.pop_back();
    }
    m_open.clear();
    m_leastOpenRate = never;
}

} // namespace shardscape
