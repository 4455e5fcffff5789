#pragma once

#include "core/mapper/workspace.h"

namespace shardscape {

/// Which sockets to fill, and with what.
struct Purchase {
    /// The others have no design.
    Configuration configuration{};
    /// Without links and switches.
    Money price{};
    /// The latency if each layer spread perfectly over all of it, with free communication.
    Seconds ideal{};
};

/// The purchases that cost less than `below`, cheapest first. Of the designs that a part offers at one price, it takes
/// the one that runs the whole network fastest. Those that only swap like sockets count once. If there are over `most`,
/// it leaves out those that could hardly meet the `limit`, and then those that a cheaper one should outrun.
[[nodiscard]] std::vector<Purchase> listPurchases(const Workspace& workspace, Money below, std::optional<Seconds> limit,
                                                  std::size_t most);

/// Every purchase, with every design, but for those that only swap like sockets. Nothing if there are over `most`.
[[nodiscard]] std::optional<std::vector<Purchase>> allPurchases(const Workspace& workspace, std::size_t most);

/// For a system with too many for that: one fitting in the first one, two, three and so on of the sockets that offer
/// it.
[[nodiscard]] std::vector<Purchase> uniformPurchases(const Workspace& workspace, std::size_t mostSockets);

} // namespace shardscape
