#pragma once

#include "core/hardware/parameters.h"

#include <algorithm>
#include <stdexcept>

namespace shardscape::testing {

/// The first with that key.
inline Parameter parameterWithKey(std::string_view key)
{
    const auto all = allParameters();
    const auto found = std::ranges::find(all, key, &ParameterInfo::key);
    if (found == all.end()) {
        throw std::invalid_argument("no parameter has the key " + std::string(key));
    }
    return found->parameter;
}

} // namespace shardscape::testing
