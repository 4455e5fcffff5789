#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <ranges>
#include <string>
#include <string_view>
#include <vector>

namespace shardscape {

/// Writes JSON as it goes, with no tree in between. The caller chooses what gets a line of its own, so that files are
/// easy to read and a small edit gives a small diff. The same calls give the same bytes.
class JsonWriter {
public:
    enum class Layout { OneLine, LinePerItem };
    using Sink = std::function<void(std::string_view)>;

    JsonWriter() = default;
    /// Hands the text to `sink` piece by piece, in place of gathering it.
    explicit JsonWriter(Sink sink) : m_sink(std::move(sink)) {}

    JsonWriter& beginObject(Layout layout = Layout::OneLine);
    JsonWriter& beginArray(Layout layout = Layout::OneLine);
    /// Ends the innermost object or array.
    JsonWriter& end();
    JsonWriter& key(std::string_view name);

    JsonWriter& null();
    /// Bytes that are not UTF-8 are read as Windows-1252.
    JsonWriter& value(std::string_view text);
    /// With the fewest digits that read back exactly. Null unless it is finite.
    JsonWriter& value(double number);

    template <std::integral Integer>
    JsonWriter& value(Integer number)
    {
        if constexpr (std::same_as<Integer, bool>) {
            return literal(number ? "true" : "false");
        } else {
            return literal(std::to_string(number));
        }
    }

    template <typename Value>
    JsonWriter& field(std::string_view name, const Value& content)
    {
        return key(name).value(content);
    }

    /// A list on one line, of what `project` gives for each item.
    template <std::ranges::range Items, typename Projection = std::identity>
    JsonWriter& list(const Items& items, Projection project = {})
    {
        beginArray();
        for (const auto& item : items) {
            value(std::invoke(project, item));
        }
        return end();
    }

    /// Ends the last line. Returns the text, unless a sink takes it.
    std::string finish();

private:
    struct Level {
        Layout layout;
        char closing;
        bool empty = true;
    };

    JsonWriter& literal(std::string_view text);
    void startItem();
    void startLine();

    Sink m_sink;
    std::string m_text;
    std::vector<Level> m_levels;
    bool m_afterKey = false;
};

} // namespace shardscape
