#include "core/mapper/space/device_set.h"

#include <algorithm>
#include <bit>

namespace shardscape {

DeviceSet::DeviceSet(std::vector<NodeId> devices) : m_devices(std::move(devices))
{
    for (const NodeId device : m_devices) {
        m_bits.resize(std::max(m_bits.size(), device.index() / 64 + 1));
        m_bits[device.index() / 64] |= std::uint64_t{1} << (device.index() % 64);
    }
}

std::size_t DeviceSet::sharedWith(const DeviceSet& other) const
{
    std::size_t shared = 0;
    for (std::size_t word = 0; word < std::min(m_bits.size(), other.m_bits.size()); ++word) {
        shared += std::popcount(m_bits[word] & other.m_bits[word]);
    }
    return shared;
}

const DeviceSet* DeviceSetPool::setOf(const std::vector<NodeId>& devices)
{
    const std::scoped_lock lock(m_mutex);
    return &m_sets.try_emplace(devices, devices).first->second;
}

const DeviceSet* DeviceSetPool::sortedSetOf(std::vector<NodeId> devices)
{
    std::ranges::sort(devices);
    return setOf(devices);
}

} // namespace shardscape
