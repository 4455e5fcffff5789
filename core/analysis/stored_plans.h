#pragma once

#include "core/analysis/schedule.h"

namespace shardscape {

/// Why a plan from a file cannot be believed, now that it has been simulated: it does not fit in memory, or its figures
/// are not the simulator's, as when the file was edited or another release wrote it.
[[nodiscard]] std::optional<std::string> findStoredPlanFault(const Schedule& schedule);

/// Simulates every plan of the result, and gives the first fault. Throws `Cancelled`.
[[nodiscard]] std::optional<std::string> findStoredPlanFault(const SearchRequest& request, const SearchResult& result,
                                                             const Cancellation& cancellation = {});

} // namespace shardscape
