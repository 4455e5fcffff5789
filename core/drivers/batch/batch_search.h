#pragma once

#include "core/mapper/mapper.h"
#include "core/study/study.h"

namespace shardscape {

/// What `run` does for a study whose batch is open: it runs the study at one batch after another.
[[nodiscard]] SearchResult searchBatches(const Study& study, const SearchControl& control);

/// A warning if a batch that the search could not try might be better.
[[nodiscard]] std::optional<std::string> findBatchDoubt(const Study& study, const SearchResult& result);

} // namespace shardscape
