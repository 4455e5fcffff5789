#pragma once

#include "core/mapper/mapper.h"
#include "core/study/study.h"

namespace shardscape {

/// What `run` does for a system with open fields, or for several networks. Throws `InputError`.
[[nodiscard]] SearchResult coDesign(const Study& study, const SearchControl& control);

} // namespace shardscape
