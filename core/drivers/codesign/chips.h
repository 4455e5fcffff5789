#pragma once

#include "core/base/random.h"
#include "core/hardware/configuration.h"

namespace shardscape {

/// What one socket holds: a design with no field open, and the memory beside it.
struct Chip {
    Design design{};
    /// Has the memory, and whatever area, power and price a part adds.
    Node board{};

    [[nodiscard]] Expenses expenses() const { return expensesOf(design, board) += statedExpenses(board); }
};

using ChipNumber = std::int64_t;

/// All the chips that one accelerator offers, numbered from 0. They are made on demand, as there may be billions.
class ChipRange {
public:
    /// Where the system has open fields, a design with no technology gets the usual one, so that all compare fairly.
    ChipRange(const System& system, NodeId accelerator);

    bool operator==(const ChipRange&) const = default;

    [[nodiscard]] ChipNumber size() const { return m_size; }
    /// With no name of its own, which takes time to make.
    [[nodiscard]] Chip at(ChipNumber number) const;
    /// "array 32x64, 4 MiB, 1 GHz": the design's name, and the values of the fields that were open.
    [[nodiscard]] std::string nameOf(ChipNumber number) const;
    /// The chips that have the next smaller or larger value in one field.
    [[nodiscard]] std::vector<ChipNumber> neighboursOf(ChipNumber number) const;

    /// One with a few fields drawn anew, each from about half to twice as far along its values.
    [[nodiscard]] ChipNumber drawNear(ChipNumber number, Random& random) const;

private:
    /// One design on one part.
    struct Family {
        Design design;
        Node board;
        Ranges ranges;
        ChipNumber first;

        bool operator==(const Family&) const = default;
    };

    [[nodiscard]] const Family& familyOf(ChipNumber number) const;

    std::vector<Family> m_families;
    ChipNumber m_size = 0;
};

} // namespace shardscape
