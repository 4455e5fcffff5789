#pragma once

#include "core/mapper/workspace.h"

namespace shardscape {

/// A shard that the search may try.
struct ShardOption {
    ShardSpec spec;
    /// Whether its parts are to follow the accelerators' speeds, which depend on the configuration.
    bool uneven = false;
    /// The choice for `spec`, once it has been looked up. Threads share it through `std::atomic_ref`.
    mutable const Choice* choice = nullptr;
};

/// Which kinds of shard to offer, beyond even exclusive ones that sum directly.
struct ShardKinds {
    bool sharing = false;
    bool unevenParts = false;
    bool cheapestSums = false;
    bool streaming = false;
};

inline constexpr ShardKinds wideKinds{.sharing = true, .unevenParts = true, .cheapestSums = true};

/// Every way to cut a layer into that many tiles.
[[nodiscard]] std::vector<Split> splitsOf(const Layer& layer, int tiles);

/// The devices in the order of a split's tiles, such that each part of the batch has a run of neighbours to itself.
[[nodiscard]] std::vector<NodeId> withSamplesOutermost(const std::vector<NodeId>& devices, const Split& split);

[[nodiscard]] std::vector<ShardOption> optionsOn(const Layer& layer, const SetList& sets, const ShardKinds& kinds);

/// The shards that each layer may take. Layers of one class share a list.
class ShardSpace {
public:
    ShardSpace(const Workspace& workspace, const SetList& sets, const ShardKinds& kinds);

    [[nodiscard]] const std::vector<ShardOption>& optionsFor(LayerId layer) const { return m_lists[m_listOf[layer]]; }
    /// Equal for layers with the same offers.
    [[nodiscard]] std::size_t listOf(LayerId layer) const { return m_listOf[layer]; }

private:
    std::vector<std::vector<ShardOption>> m_lists;
    IdVector<LayerId, std::size_t> m_listOf;
};

} // namespace shardscape
