#include "core/editing/pins.h"

#include "core/hardware/reach.h"

#include <algorithm>

namespace shardscape {
namespace {

/// Accelerators that no links join at all are a fault of the system, which the user is likely about to mend.
bool areWalledOff(const System& system, const std::vector<NodeId>& devices)
{
    if (allNodesForward(system)) {
        return false;
    }
    Reach reach(system);
    const IdVector<NodeId, bool> joined = reach.joinedTo(devices.front());
    return std::ranges::all_of(devices, [&](NodeId device) -> bool { return joined[device]; }) &&
           !reach.connectsAll(devices);
}

} // namespace

Pin pinOf(const System& system, const Shard& shard)
{
    Pin pin{.split = shard.split, .sharing = shard.sharing};
    for (const NodeId device : shard.devices) {
        pin.devices.push_back(system.nodes[device].name);
    }
    return pin;
}

void dropBrokenPins(std::map<std::string, Pin>& pins, const Network& network, const System& system)
{
    std::erase_if(pins, [&](const auto& entry) {
        const auto& [layerName, pin] = entry;
        Shard shard{.split = pin.split, .sharing = pin.sharing};
        for (const std::string& name : pin.devices) {
            const std::optional<NodeId> device = system.findNode(name);
            if (!device) {
                return true;
            }
            shard.devices.push_back(*device);
        }
        const std::optional<LayerId> layer = network.findLayer(layerName);
        return !layer || network.layers[*layer].isBoundary() ||
               findShardFault(network.layers[*layer], system, shard).has_value() || areWalledOff(system, shard.devices);
    });
}

} // namespace shardscape
