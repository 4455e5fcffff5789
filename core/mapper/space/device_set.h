#pragma once

#include "core/base/ids.h"

#include <map>
#include <mutex>
#include <vector>

namespace shardscape {

/// An ordered set of nodes. A pool holds each once, so equal sets have equal addresses.
class DeviceSet {
public:
    explicit DeviceSet(std::vector<NodeId> devices);

    [[nodiscard]] const std::vector<NodeId>& devices() const { return m_devices; }
    [[nodiscard]] std::size_t size() const { return m_devices.size(); }
    [[nodiscard]] bool contains(const DeviceSet& other) const { return sharedWith(other) == other.size(); }
    [[nodiscard]] std::size_t sharedWith(const DeviceSet& other) const;

private:
    std::vector<NodeId> m_devices;
    std::vector<std::uint64_t> m_bits;
};

using SetList = std::vector<const DeviceSet*>;

/// Safe on any thread.
class DeviceSetPool {
public:
    const DeviceSet* setOf(const std::vector<NodeId>& devices);
    /// The same, in file order.
    const DeviceSet* sortedSetOf(std::vector<NodeId> devices);

private:
    std::mutex m_mutex;
    std::map<std::vector<NodeId>, DeviceSet> m_sets;
};

} // namespace shardscape
