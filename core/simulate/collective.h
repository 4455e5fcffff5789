#pragma once

#include "core/hardware/fabric.h"

#include <memory>
#include <vector>

namespace shardscape {

/// Many messages as one flow, which loads each resource as they all do.
struct Collective {
    Collective() = default;
    Collective(const Collective&) = delete;
    Collective& operator=(const Collective&) = delete;

    /// It points into the two arrays.
    Route route{};
    std::vector<ResourceId> resources;
    std::vector<double> shares;
    /// Of all the messages.
    Bytes bytes;
    /// With nothing else in the way.
    Seconds time;
};

/// Finds the exchanges that take the same time as one flow as they do message by message.
///
/// Messages of one size that start together and cross the fullest resources all get the same rate, the lowest, and so
/// end together. If each receiver waits for one of those, none can go on before the whole exchange is over.
class CollectiveFinder {
public:
    explicit CollectiveFinder(const Fabric& fabric) : m_fabric(fabric) {}

    /// Whether an exchange among that many accelerators is worth a look.
    [[nodiscard]] bool suits(int receivers) const;

    void clear();
    void add(NodeId source, NodeId target, Bytes bytes);
    /// Null unless the messages since `clear` are such an exchange, and many.
    [[nodiscard]] std::shared_ptr<const Collective> find() const;

private:
    struct Message {
        const Route* route;
        NodeId target;
    };

    [[nodiscard]] bool holdsUpEveryReceiver(const IdVector<ResourceId, bool>& isFullest, Seconds latency) const;

    const Fabric& m_fabric;
    std::vector<Message> m_messages;
    Bytes m_bytesOfEach;
    bool m_areAlike = true;
};

} // namespace shardscape
