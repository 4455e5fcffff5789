#include "core/verify/kernels.h"

#include "core/base/arithmetic.h"
#include "core/verify/tracker.h"

#include "core/base/required.h"
#include <ranges>

namespace shardscape {
namespace {

using LoopPoint = PerLoop<std::int64_t>;

/// The elements of a block that one iteration of the loops touches.
class Window {
public:
    static constexpr std::int64_t padding = -1;

    Window(const Access& access, const Box& box) : m_access(&access), m_box(box) {}

    /// Their offsets in the block, in row-major order over the kernel's taps and the whole axes.
    const std::vector<std::int64_t>& at(const LoopPoint& point)
    {
        m_offsets.assign(1, 0);
        for (std::size_t axis = 0; axis < m_box.rank(); ++axis) {
            const AxisMap& map = m_access->axes[axis];
            const Span held = m_box[axis];
            const std::int64_t first = map.loop ? point[*map.loop] * map.stride - map.pad : 0;
            const std::int64_t taps = map.loop ? map.kernel : m_access->shape[axis];
            m_outer.swap(m_offsets);
            m_offsets.clear();
            for (const std::int64_t outer : m_outer) {
                for (std::int64_t tap = 0; tap < taps; ++tap) {
                    const std::int64_t index = first + tap * (map.loop ? map.dilation : 1);
                    const bool inside = outer != padding && index >= held.begin && index < held.end;
                    m_offsets.push_back(inside ? outer * held.size() + index - held.begin : padding);
                }
            }
        }
        return m_offsets;
    }

    /// How far all offsets move with each step along C, if they move alike throughout the span.
    [[nodiscard]] std::optional<std::int64_t> stepAlongC(Span span) const
    {
        const auto axis = m_access->axisOf(Loop::C);
        if (!axis) {
            return 0;
        }
        if (m_access->axes[*axis] != AxisMap{.loop = Loop::C} || intersection(m_box[*axis], span) != span) {
            return std::nullopt;
        }
        std::int64_t step = 1;
        for (std::size_t inner = *axis + 1; inner < m_box.rank(); ++inner) {
            step *= m_box[inner].size();
        }
        return step;
    }

private:
    const Access* m_access;
    Box m_box;
    std::vector<std::int64_t> m_offsets;
    std::vector<std::int64_t> m_outer;
};

template <typename Visit>
void forEachPoint(const LoopBox& loops, const Visit& visit)
{
    Box box;
    std::ranges::for_each(loops.values, [&](Span span) { box.append(span); });
    forEachIndex(box, [&](const Index& at) { visit(LoopPoint{{at[0], at[1], at[2], at[3], at[4], at[5]}}); });
}

/// The three windows are walked side by side, the shorter ones over and over. In a convolution the output's has one
/// element, and in a transposed one the input's.
void accumulateProduct(const Layer& layer, LoopBox loops, const Block& data, const Block& filter, Block& sums)
{
    Window dataWindow(layer.operands[0].access, data.box);
    Window filterWindow(layer.operands[1].access, filter.box);
    Window sumWindow(layer.output, sums.box);
    const auto dataStep = dataWindow.stepAlongC(loops[Loop::C]);
    const auto filterStep = filterWindow.stepAlongC(loops[Loop::C]);
    const std::int64_t run = dataStep && filterStep ? loops[Loop::C].size() : 1;
    const std::array steps{dataStep.value_or(0), filterStep.value_or(0)};
    loops[Loop::C].end -= run - 1;
    forEachPoint(loops, [&](const LoopPoint& point) {
        const auto& left = dataWindow.at(point);
        const auto& right = filterWindow.at(point);
        const auto& out = sumWindow.at(point);
        for (std::size_t tap = 0; tap < std::max({left.size(), right.size(), out.size()}); ++tap) {
            const std::array offsets{left[tap % left.size()], right[tap % right.size()], out[tap % out.size()]};
            if (std::ranges::count(offsets, Window::padding) > 0) {
                continue;
            }
            Word total = 0;
            for (std::int64_t c = 0; c < run; ++c) {
                total += data.values[offsets[0] + c * steps[0]] * filter.values[offsets[1] + c * steps[1]];
            }
            sums.values[offsets[2]] += total;
        }
    });
}

void accumulateScrambled(const Layer& layer, const LoopBox& loops, const std::vector<Block>& operands, Block& sums)
{
    std::vector<Window> windows;
    windows.reserve(operands.size());
    for (std::size_t operand = 0; operand < operands.size(); ++operand) {
        windows.emplace_back(layer.operands[operand].access, operands[operand].box);
    }
    Window sumWindow(layer.output, sums.box);
    forEachPoint(loops, [&](const LoopPoint& point) {
        Word digest = 0;
        for (std::size_t operand = 0; operand < operands.size(); ++operand) {
            for (const std::int64_t offset : windows[operand].at(point)) {
                digest = scramble(digest + (offset == Window::padding ? 0 : operands[operand].values[offset]));
            }
        }
        for (const std::int64_t offset : sumWindow.at(point)) {
            digest = scramble(digest);
            if (offset != Window::padding) {
                sums.values[offset] += digest;
            }
        }
    });
}

Index reshaped(const Index& index, const Shape& from, const Shape& to)
{
    std::int64_t offset = 0;
    for (std::size_t axis = 0; axis < from.size(); ++axis) {
        offset = offset * from[axis] + index[axis];
    }
    Index result{};
    for (std::size_t axis = to.size(); axis-- > 0; offset /= to[axis]) {
        result[axis] = offset % to[axis];
    }
    return result;
}

/// The indices along a view's axis that one index of its result may read.
Span rangeRead(const View& view, std::int64_t index)
{
    const std::int64_t from = view.source[view.axis];
    const std::int64_t to = view.result[view.axis];
    Span range{0, from};
    if (view.kind == ViewKind::Slice) {
        range = {view.start + index * view.step, view.start + index * view.step + 1};
    } else if (view.kind == ViewKind::Resample) {
        range = {scaleDown(index, from, to) - view.halo, scaleUp(index + 1, from, to) + view.halo};
    }
    return intersection(range, Span{0, from});
}

} // namespace

void accumulate(const Layer& layer, const LoopBox& loops, const std::vector<Block>& operands, Block& sums)
{
    if (layer.kind != LayerKind::Product) {
        accumulateScrambled(layer, loops, operands, sums);
        return;
    }
    accumulateProduct(layer, loops, operands[0], operands[1], sums);
    // Further operands, such as a recurrent layer's first state, enter once for each step along C.
    if (operands.size() > 2) {
        accumulateScrambled(layer, loops, operands, sums);
    }
}

Word applyFused(const std::vector<FusedOp>& fused, Word value)
{
    return fused.empty() ? value : scramble(value + fused.size());
}

void forEachSource(const ViewChain& chain, const Index& index, const std::function<void(const Index&)>& visit)
{
    // The lowest and the highest ends of all ranges go back through the views side by side.
    std::array<std::optional<Index>, 2> ends{index, index};
    for (const View& view : std::views::reverse(chain)) {
        for (std::size_t side = 0; side < ends.size(); ++side) {
            std::optional<Index>& end = ends[side];
            if (!end) {
                continue;
            }
            const Index result = *end;
            if (view.kind == ViewKind::Reshape) {
                end = reshaped(result, view.result, view.source);
            } else if (view.kind == ViewKind::Transpose) {
                for (std::size_t axis = 0; axis < view.permutation.size(); ++axis) {
                    (*end)[view.permutation[axis]] = result[axis];
                }
            } else if (const Span range = rangeRead(view, result[view.axis]); range.empty()) {
                end.reset();
            } else {
                (*end)[view.axis] = side == 0 ? range.begin : range.end - 1;
            }
        }
    }
    if (ends[0]) {
        visit(required(ends[0]));
    }
    if (ends[1] && ends[1] != ends[0]) {
        visit(required(ends[1]));
    }
}

} // namespace shardscape
