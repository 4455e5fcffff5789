#pragma once

#include "core/mapper/mapper.h"
#include "core/mapper/tables/cost_tables.h"

namespace shardscape {

/// Puts the boundary layers on the host, and the pinned layers where their pins say. Throws `InputError`.
[[nodiscard]] IdVector<LayerId, std::optional<ShardSpec>> fixedShards(CostTables& tables,
                                                                      const std::map<std::string, Pin>& pins);

} // namespace shardscape
