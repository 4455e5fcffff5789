#pragma once

#include "core/cost/traffic.h"
#include "core/mapper/space/device_set.h"
#include "core/plan/tiles.h"

#include <atomic>

namespace shardscape {

/// A shard in the search's terms: light to copy and to compare.
struct ShardSpec {
    const DeviceSet* set = nullptr;
    Split split = Split::filled(1);
    Sharing sharing = Sharing::None;
    bool streamed = false;
    /// Whether partial sums take the cheapest way that the topology allows, or always the direct one.
    bool cheapestSum = false;
    std::vector<std::int64_t> cuts{};

    /// For look-up only. It orders by address, so no result may depend on it.
    auto operator<=>(const ShardSpec&) const = default;
};

/// The shares of an accelerator's memory that a tile takes throughout, and only while its layer runs.
struct MemoryShare {
    double lasting = 0;
    double passing = 0;
};

/// One way to run the layers of a class. `CostTables` makes and owns them, one for each spec.
struct Choice {
    Choice(const Layer& layer, ShardSpec wanted)
        : spec(std::move(wanted)), shard{.devices = spec.set->devices(),
                                         .split = spec.split,
                                         .cuts = spec.cuts,
                                         .sharing = spec.sharing,
                                         .streamed = spec.streamed},
          tiling(layer, shard)
    {
    }
    Choice(const Choice&) = delete;
    Choice& operator=(const Choice&) = delete;

    ShardSpec spec;
    /// Its way of summing is settled together with `reduction`.
    mutable Shard shard;
    Tiling tiling;
    /// Equal for the choices of a class that hold the same boxes, and for those that need the same.
    std::size_t holding = 0;
    std::size_t needing = 0;

    /// What follows from it in decoding, once that has been looked up.
    mutable std::atomic<const Choice*> decoding = nullptr;

    // What `CostTables` has worked out so far, guarded by the mutex of the class.
    mutable std::optional<StepCost> reduction;
    mutable std::optional<MemoryShare> memoryShare;
    /// By a hash of the designs on its accelerators.
    mutable std::vector<std::pair<std::uint64_t, StepCost>> compute;
};

using Choices = IdVector<LayerId, const Choice*>;
using ChoiceList = std::vector<const Choice*>;

/// A plan in the search's terms. Its configuration gives every accelerator a design, used or not.
struct Assignment {
    Configuration configuration{};
    Choices choices{};
};

/// Turns step costs into one number, in seconds.
struct CostWeights {
    double perJoule = 0;
    /// Keeps plans for large systems small enough to simulate.
    double perTask = 0;
    /// Per accelerator memory that a layer fills, where memory binds.
    double perMemory = 0;
    /// What a layer holds only while it runs counts less, as other layers reuse that.
    double passingWeight = 0.125;

    [[nodiscard]] double weightOf(MemoryShare share) const { return share.lasting + passingWeight * share.passing; }
    [[nodiscard]] double of(const StepCost& cost) const
    {
        return cost.time.value + perJoule * cost.energy.value + perTask * cost.tasks;
    }
};

} // namespace shardscape
