#pragma once

#include "core/workload/box.h"

#include <optional>

namespace shardscape {

/// Replays compute modulo 2^64, where sums are exact in any order.
using Word = std::uint64_t;
/// One element's position along each axis of a tensor.
using Index = std::array<std::int64_t, maxRank>;

/// Calls `visit(index)` for each element of a box, in row-major order.
template <typename Visit>
void forEachIndex(const Box& box, const Visit& visit)
{
    Index index{};
    std::ranges::transform(box, index.begin(), &Span::begin);
    for (std::int64_t left = box.elements(); left > 0; --left) {
        visit(index);
        // As on an odometer, an axis that runs over carries into the one before.
        for (std::size_t place = box.rank(); place > 0; --place) {
            const std::size_t axis = place - 1;
            ++index[axis];
            if (index[axis] < box[axis].end) {
                break;
            }
            index[axis] = box[axis].begin;
        }
    }
}

/// The values of a box of a tensor, in row-major order.
struct Block {
    Box box{};
    std::vector<Word> values{};

    static Block filled(const Box& box, Word value) { return {box, std::vector<Word>(box.elements(), value)}; }

    /// Nothing for an index outside the box.
    [[nodiscard]] std::optional<std::size_t> offsetOf(const Index& index) const
    {
        std::int64_t offset = 0;
        for (std::size_t axis = 0; axis < box.rank(); ++axis) {
            if (index[axis] < box[axis].begin || index[axis] >= box[axis].end) {
                return std::nullopt;
            }
            offset = offset * box[axis].size() + index[axis] - box[axis].begin;
        }
        return values.empty() ? std::nullopt : std::optional<std::size_t>(offset);
    }

    /// Calls `combine(mine, theirs)` for each element of `part` that both blocks have.
    template <typename Combine>
    void merge(const Block& other, const Box& part, const Combine& combine)
    {
        if (!values.empty() && !other.values.empty()) {
            forEachIndex(intersection(intersection(box, other.box), part), [&](const Index& index) {
                combine(values[*offsetOf(index)], other.values[*other.offsetOf(index)]);
            });
        }
    }

    void copyFrom(const Block& other, const Box& part)
    {
        merge(other, part, [](Word& mine, Word theirs) { mine = theirs; });
    }
};

} // namespace shardscape
