#pragma once

#include "core/drivers/codesign/chips.h"
#include "core/hardware/fabric.h"
#include "core/study/study.h"

namespace shardscape {

using SocketGroupId = Id<struct SocketGroupTag>;
using LayoutId = Id<struct LayoutTag>;

/// A chip for each group of sockets.
using ChipAssignment = IdVector<SocketGroupId, ChipNumber>;

/// Stands in an assignment for a group whose sockets all stay empty.
inline constexpr ChipNumber noChip = -1;

/// One hardware to judge.
struct Candidate {
    LayoutId layout{};
    ChipAssignment chips{};

    auto operator<=>(const Candidate&) const = default;
};

/// A choice of sockets to fill.
struct Layout {
    /// The system with only those sockets, which hold nothing yet.
    System frame{};
    /// By the frame's nodes. Invalid for those that are no sockets.
    IdVector<NodeId, SocketGroupId> groupOf{};
    IdVector<SocketGroupId, int> counts{};
    /// Of the sockets themselves.
    Expenses expenses{};
    int size = 0;
};

/// The hardware that a co-design chooses from. Sockets of one group take the same chip. A group is the like sockets of
/// one cluster, or half of them if the system has no others.
class DesignSpace {
public:
    explicit DesignSpace(const Study& study);

    [[nodiscard]] const IdVector<LayoutId, Layout>& layouts() const { return m_layouts; }
    [[nodiscard]] const ChipRange& rangeOf(SocketGroupId group) const { return m_kinds[m_kindOf[group]]; }
    [[nodiscard]] std::int64_t designCount() const;

    /// Whether there are so few assignments that `firstAssignment` gives them all.
    [[nodiscard]] bool isSmall() const { return m_digits.size() == m_kindOf.size(); }
    /// The assignments to begin with: all if the space is small, and otherwise those with one chip in all like sockets.
    [[nodiscard]] std::int64_t firstAssignments() const { return m_firstAssignments; }
    /// They are scattered, so that any number of the first are a fair sample.
    [[nodiscard]] ChipAssignment firstAssignment(std::int64_t position) const;

    /// With one field of one chip changed by a step, in one group or in all like ones.
    [[nodiscard]] std::vector<ChipAssignment> neighboursOf(const ChipAssignment& chips) const;
    /// With the chip of some like groups drawn anew, near the one that they have.
    [[nodiscard]] ChipAssignment drawNear(ChipAssignment chips, Random& random) const;
    /// With one group's chip taken from another assignment.
    [[nodiscard]] std::vector<ChipAssignment> crossingsOf(const ChipAssignment& chips,
                                                          const ChipAssignment& donor) const;

    [[nodiscard]] Candidate candidateOf(LayoutId layout, ChipAssignment chips) const;
    /// For each group, the first that has the same chip.
    [[nodiscard]] IdVector<SocketGroupId, SocketGroupId> likenessOf(const ChipAssignment& chips) const;
    [[nodiscard]] System build(const Candidate& candidate) const;

private:
    void findGroups(const Fabric& fabric);
    void numberAssignments();
    void addLayout(const Fabric& fabric, const std::vector<NodeId>& sockets);

    std::vector<ChipRange> m_kinds;
    IdVector<SocketGroupId, std::size_t> m_kindOf;
    IdVector<NodeId, SocketGroupId> m_groupOf;
    IdVector<LayoutId, Layout> m_layouts;
    /// The groups that each digit of an assignment's number gives a chip to.
    std::vector<std::vector<SocketGroupId>> m_digits;
    std::int64_t m_firstAssignments = 1;
    std::int64_t m_stride = 1;
};

} // namespace shardscape
