#pragma once

#include <optional>
#include <stdexcept>

namespace shardscape {

/// The value of an optional that a precondition guarantees. An empty one is a bug of ours, and throws.
template <typename Optional>
[[nodiscard]] constexpr auto& required(Optional& optional)
{
    if (!optional.has_value()) {
        throw std::logic_error("a required value is missing");
    }
    return *optional;
}

/// The same for a temporary, whose value is moved out.
template <typename Value>
[[nodiscard]] constexpr Value required(std::optional<Value>&& optional)
{
    return std::move(required(optional));
}

} // namespace shardscape
