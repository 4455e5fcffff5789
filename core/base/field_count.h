#pragma once

#include <cstddef>

namespace shardscape {

/// Stands for a value of any type, where nothing is evaluated.
struct AnyValue {
    template <typename Value>
    operator Value() const;
};

/// How many members an aggregate has. Code that lists a struct's members one by one asserts their number, so that it
/// stops compiling when the struct gains one.
template <typename Aggregate, typename... Values>
consteval std::size_t fieldCount()
{
    if constexpr (requires { Aggregate{Values()..., AnyValue()}; }) {
        return fieldCount<Aggregate, Values..., AnyValue>();
    } else {
        return sizeof...(Values);
    }
}

} // namespace shardscape
