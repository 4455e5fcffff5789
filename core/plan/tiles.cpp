#include "core/plan/tiles.h"

#include <numeric>

namespace shardscape {

Span evenPart(Span whole, int count, int index)
{
    if (count == 1) {
        return whole;
    }
    // Dividing first keeps the products within 64 bits.
    const std::int64_t each = whole.size() / count;
    const std::int64_t spare = whole.size() % count;
    const auto boundary = [&](int parts) {
        return whole.begin + each * parts + (spare == 0 ? 0 : spare * parts / count);
    };
    return {boundary(index), boundary(index + 1)};
}

std::optional<Loop> firstSplitLoop(const Split& split)
{
    const auto* found = std::ranges::find_if(allLoops, [&](Loop loop) { return split[loop] > 1; });
    return found == allLoops.end() ? std::nullopt : std::optional(*found);
}

Tiling::Tiling(const Layer& layer, const Shard& shard) : m_layer(&layer), m_shard(&shard)
{
    int stride = count();
    for (const Loop loop : allLoops) {
        stride /= shard.split[loop];
        m_strides[loop] = stride;
    }
    m_bounds.reserve(std::accumulate(shard.split.values.begin(), shard.split.values.end(), allLoops.size()));
    const std::optional<Loop> unevenLoop = shard.cuts.empty() ? std::nullopt : firstSplitLoop(shard.split);
    for (const Loop loop : allLoops) {
        m_firstBound[loop] = static_cast<int>(m_bounds.size());
        for (int part = 0; part < shard.split[loop]; ++part) {
            m_bounds.push_back(loop == unevenLoop ? shard.cuts[part]
                                                  : evenPart({0, layer.loops[loop]}, shard.split[loop], part).begin);
        }
        m_bounds.push_back(layer.loops[loop]);
    }
    for (std::size_t axis = 0; axis < layer.output.axes.size(); ++axis) {
        const std::optional<Loop> loop = layer.output.axes[axis].loop;
        if (loop && (shard.split[*loop] > 1 || (loop == Loop::K && shard.split[Loop::C] > 1))) {
            m_cutAxes.push_back(cutAxisOf(*loop, axis));
        } else {
            m_wholeAxes.push_back(axis);
        }
    }
    std::ranges::sort(m_cutAxes, std::greater(), &CutAxis::stride);
}

Span Tiling::partOf(Loop loop, int index) const
{
    return {m_bounds[m_firstBound[loop] + index], m_bounds[m_firstBound[loop] + index + 1]};
}

Tiling::CutAxis Tiling::cutAxisOf(Loop loop, std::size_t axis) const
{
    // C-part i keeps part i of its K range, and C is the fastest loop, so along K each tile has its own interval.
    const int keepers = loop == Loop::K ? m_shard->split[Loop::C] : 1;
    const AxisMap& map = m_layer->output.axes[axis];
    const std::int64_t size = m_layer->output.shape[axis];
    CutAxis cut{axis, m_strides[loop] / keepers, {}};
    cut.cuts.reserve(m_shard->split[loop] * keepers + 1);
    for (int part = 0; part < m_shard->split[loop]; ++part) {
        for (int keeper = 0; keeper < keepers; ++keeper) {
            const std::int64_t first = evenPart(partOf(loop, part), keepers, keeper).begin;
            cut.cuts.push_back(std::clamp<std::int64_t>(first * map.stride - map.pad, 0, size));
        }
    }
    cut.cuts.front() = 0;
    cut.cuts.push_back(size);
    return cut;
}

LoopBox Tiling::loopsOf(int tile) const
{
    LoopBox loops;
    for (const Loop loop : allLoops) {
        const int parts = m_shard->split[loop];
        loops[loop] = parts == 1 ? Span{0, m_layer->loops[loop]} : partOf(loop, tile / m_strides[loop] % parts);
    }
    return loops;
}

Box Tiling::keptBy(int tile) const
{
    Box kept = Box::whole(m_layer->output.shape);
    for (const CutAxis& cut : m_cutAxes) {
        const int part = tile / cut.stride % static_cast<int>(cut.cuts.size() - 1);
        kept[cut.axis] = {cut.cuts[part], cut.cuts[part + 1]};
    }
    return kept;
}

std::vector<Tile> tilesOf(const Layer& layer, const Shard& shard)
{
    const Tiling tiling(layer, shard);
    std::vector<Tile> tiles;
    tiles.reserve(tiling.count());
    for (int tile = 0; tile < tiling.count(); ++tile) {
        tiles.push_back({tiling.deviceOf(tile), tiling.loopsOf(tile), tiling.keptBy(tile)});
    }
    return tiles;
}

} // namespace shardscape
