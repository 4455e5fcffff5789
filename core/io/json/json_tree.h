#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace shardscape {

/// What stands behind `JsonValue`: a file's values in one flat list, each followed by those that it holds.
/// Unlike a tree of maps, it keeps the file's order in linear time, and lets a value find its own place.
struct JsonTree {
    /// A part of `strings`.
    struct Text {
        std::uint32_t begin = 0;
        std::uint32_t size = 0;
    };
    struct Array {};
    struct Object {};

    struct Entry {
        std::variant<std::monostate, bool, std::int64_t, double, Text, Array, Object> value{};
        Text key{};
        std::uint32_t parent = 0;
        /// The position after the last entry that this one holds.
        std::uint32_t end = 0;
    };

    std::string fileName{};
    std::vector<Entry> entries{};
    std::string strings{};
    std::vector<std::string> warnings{};

    [[nodiscard]] std::string_view view(Text text) const
    {
        return std::string_view(strings).substr(text.begin, text.size);
    }
    [[nodiscard]] std::string placeOf(std::uint32_t position) const;
};

/// Throws `InputError`.
[[nodiscard]] JsonTree parseJsonTree(std::string_view bytes, const std::string& fileName);

} // namespace shardscape
