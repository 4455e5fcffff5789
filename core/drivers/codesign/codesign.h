#pragma once

#include "core/base/cancellation.h"
#include "core/mapper/mapper.h"

namespace shardscape {

/// What `search` does for a system with open fields, or for several networks. Throws `InputError`.
[[nodiscard]] SearchResult coDesign(const SearchRequest& request, const Cancellation& cancellation,
                                    const SearchCallback& onProgress);

} // namespace shardscape
