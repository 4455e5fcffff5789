#pragma once

#include "core/base/text_table.h"
#include "core/drivers/codesign/mix.h"

// Words for co-designs, shared by the terminal, the window and reports.
namespace shardscape {

/// How many candidates there were, what became of them, and so what the front is known to be.
[[nodiscard]] std::string countsText(const CoDesignCounts& counts);

/// "4 × array 32x64 + 4 × array 16x16", for a chosen system.
[[nodiscard]] std::string chipsText(const System& built);

/// A row for each kind of chip in a chosen system, with what one of them costs.
[[nodiscard]] TextTable chipTable(const System& built);

/// A row for each network, with what it loses against hardware of its own.
[[nodiscard]] TextTable mixTable(const std::vector<MixMember>& members, const Objective& objective);

} // namespace shardscape
