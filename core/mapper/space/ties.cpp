#include "core/mapper/space/ties.h"

namespace shardscape {

std::vector<Blocks> blocksToTie(const LayerGraph& graph)
{
    // Fewer blocks would fold to hardly fewer tasks, and the polish learns more from trying other things in each.
    constexpr int fewest = 8;
    // The first and the last block have other neighbours, and may want other shards. Of this many, that gains too
    // little.
    constexpr int tiedThroughout = 20;
    std::vector<Blocks> tied;
    for (const Blocks& blocks : graph.repeats) {
        if (blocks.count >= fewest) {
            tied.push_back(blocks.count >= tiedThroughout ? blocks
                                                          : Blocks{blocks.startOf(1), blocks.length, blocks.count - 2});
        }
    }
    return tied;
}

} // namespace shardscape
