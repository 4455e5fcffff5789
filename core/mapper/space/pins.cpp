#include "core/mapper/space/pins.h"

#include "core/base/input_error.h"
#include "core/hardware/reach.h"
#include "core/plan/terminals.h"

#include <fmt/core.h>

namespace shardscape {

IdVector<LayerId, std::optional<ShardSpec>> fixedShards(CostTables& tables, const std::map<std::string, Pin>& pins)
{
    const Network& network = tables.network();
    const System& system = tables.system();
    IdVector<LayerId, std::optional<ShardSpec>> fixed(network.layers.size());
    checkStations(network, system, "");
    const IdVector<LayerId, Station> stations = findStations(network, system);
    for (const LayerId layer : network.layers.ids()) {
        if (network.layers[layer].isBoundary()) {
            fixed[layer] = ShardSpec{.set = tables.sets().setOf({stations[layer].node})};
        }
    }
    for (const auto& [name, pin] : pins) {
        const std::string place = fmt::format("the pin of layer '{}'", name);
        const std::optional<LayerId> layer = network.findLayer(name);
        if (!layer || network.layers[*layer].isBoundary()) {
            throw InputError("", place, "the network has no such layer");
        }
        Shard shard{.split = pin.split, .sharing = pin.sharing};
        for (const std::string& device : pin.devices) {
            const std::optional<NodeId> node = system.findNode(device);
            if (!node) {
                throw InputError("", place, fmt::format("the system has no accelerator '{}'", device));
            }
            shard.devices.push_back(*node);
        }
        if (const auto fault = findShardFault(network.layers[*layer], system, shard)) {
            throw InputError("", place, *fault);
        }
        if (!allNodesForward(system) && !Reach(system).connectsAll(shard.devices)) {
            throw InputError("", place, "its accelerators cannot reach each other");
        }
        fixed[*layer] = ShardSpec{.set = tables.sets().setOf(shard.devices),
                                  .split = pin.split,
                                  .sharing = pin.sharing,
                                  .cheapestSum = pin.split[Loop::C] > 2};
    }
    return fixed;
}

} // namespace shardscape
