#include "core/simulate/collective.h"

#include <algorithm>

namespace shardscape {
namespace {

/// Smaller exchanges are simulated about as quickly as they are examined.
constexpr int fewestReceivers = 16;
constexpr std::size_t fewestMessages = 200;

} // namespace

bool CollectiveFinder::suits(int receivers) const
{
    // Messages that are prepared one by one don't start together, and copies of one don't each load their links.
    return receivers >= fewestReceivers && !m_fabric.hasMessageOverhead() && !m_fabric.hasMulticast();
}

void CollectiveFinder::clear()
{
    m_messages.clear();
    m_areAlike = true;
}

void CollectiveFinder::add(NodeId source, NodeId target, Bytes bytes)
{
    m_areAlike = m_areAlike && (m_messages.empty() || bytes == m_bytesOfEach);
    if (m_areAlike) {
        m_bytesOfEach = bytes;
        m_messages.push_back({&m_fabric.route(source, target), target});
        m_areAlike = !m_messages.back().route->blocked;
    }
}

bool CollectiveFinder::holdsUpEveryReceiver(const IdVector<ResourceId, bool>& isFullest, Seconds latency) const
{
    IdVector<NodeId, bool> waits(m_fabric.system().nodes.size());
    for (const auto& [route, target] : m_messages) {
        waits[target] =
            waits[target] || (route->latency >= latency * (1 - 1e-9) &&
                              std::ranges::any_of(route->resources, [&](ResourceId id) { return isFullest[id]; }));
    }
    return std::ranges::all_of(m_messages, [&](const Message& message) -> bool { return waits[message.target]; });
}

std::shared_ptr<const Collective> CollectiveFinder::find() const
{
    if (!m_areAlike || m_messages.size() < fewestMessages) {
        return nullptr;
    }
    const auto& capacities = m_fabric.capacities();
    const auto count = static_cast<double>(m_messages.size());
    const auto collective = std::make_shared<Collective>();
    Route& whole = collective->route;
    IdVector<ResourceId, double> shares(capacities.size());
    for (const auto& [route, target] : m_messages) {
        for (std::size_t position = 0; position < route->resources.size(); ++position) {
            shares[route->resources[position]] += route->shareOf(position);
        }
        whole.latency = std::max(whole.latency, route->latency);
        whole.energyPerByte += route->energyPerByte;
    }
    whole.energyPerByte = whole.energyPerByte / count;

    const auto timeOn = [&](ResourceId resource) { return m_bytesOfEach * shares[resource] / capacities[resource]; };
    for (const ResourceId resource : shares.ids()) {
        if (shares[resource] > 0) {
            collective->resources.push_back(resource);
            collective->shares.push_back(shares[resource] / count);
            collective->time = std::max(collective->time, timeOn(resource));
        }
    }
    IdVector<ResourceId, bool> isFullest(shares.size());
    for (const ResourceId resource : collective->resources) {
        isFullest[resource] = timeOn(resource) >= collective->time * (1 - 1e-9);
    }
    if (!holdsUpEveryReceiver(isFullest, whole.latency)) {
        return nullptr;
    }
    whole.resources = collective->resources;
    whole.shares = collective->shares.data();
    collective->bytes = m_bytesOfEach * count;
    collective->time += whole.latency;
    return collective;
}

} // namespace shardscape
