#pragma once

#include "core/regimes/pipelined/stage_search.h"
#include "core/regimes/training/batch_division.h"

#include <map>

namespace shardscape {

/// By the number of the network's batches in a microbatch: the costs of the groups. The first has them all.
using TrainingTables = std::map<std::int64_t, std::vector<GroupCosts>>;

/// The ways to deal out the study's global batch that its search tries on that many accelerators.
[[nodiscard]] std::set<BatchDivision> divisionsFor(const Study& study, int accelerators);

/// Plans training with each division of the batch that has a table, each schedule and each depth: first with one group
/// throughout, and then with any group for each stage. It skips what cannot come near its best so far. `base` gives the
/// device order, the memory, and the groups from the first table. Safe on any thread. Throws `Cancelled`.
[[nodiscard]] std::vector<Staging> sweepTraining(const StageSearch& search, const TrainingTables& tables,
                                                 const StagingRequest& base, Breadth breadth);

} // namespace shardscape
