#pragma once

#include "core/base/input_error.h"

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace shardscape {

/// The parsed values of one file, and the warnings about them.
struct JsonTree;
class JsonObject;

/// One value of a JSON file. It knows where it stands, so whatever is wrong with it throws an `InputError` that names
/// the file and the place. Cheap to copy. The values of one file belong to one thread.
class JsonValue {
public:
    /// Reads JSON as people save it: in any encoding of `decodeText`, with comments and trailing commas. Refuses a key
    /// that an object has twice, and nesting more than 64 deep.
    [[nodiscard]] static JsonValue parse(std::string_view bytes, const std::string& fileName);

    [[nodiscard]] bool isNull() const;
    [[nodiscard]] bool isBoolean() const;
    [[nodiscard]] bool isNumber() const;
    [[nodiscard]] bool isText() const;
    [[nodiscard]] bool isArray() const;
    [[nodiscard]] bool isObject() const;

    /// These also take their value in quotes. A whole number may be written as 64.0 or 1e3.
    [[nodiscard]] bool boolean() const;
    [[nodiscard]] double number() const;
    [[nodiscard]] double nonNegativeNumber() const;
    [[nodiscard]] std::int64_t integer(std::int64_t least, std::int64_t most) const;
    /// A string exactly as written.
    [[nodiscard]] std::string text() const;
    /// A string or a whole number, trimmed and not empty.
    [[nodiscard]] std::string name() const;
    /// The position of this keyword among `keywords`, whatever its letter case and spacing.
    [[nodiscard]] std::size_t choice(std::span<const std::string_view> keywords) const;
    /// The same, for keywords in the order of an enumeration.
    template <typename Enumeration>
    [[nodiscard]] Enumeration choiceOf(std::span<const std::string_view> keywords) const
    {
        return static_cast<Enumeration>(choice(keywords));
    }

    [[nodiscard]] std::vector<JsonValue> elements() const;
    /// The values of an object whose keys are the user's own names, in file order.
    [[nodiscard]] std::vector<JsonValue> members() const;
    /// An object whose keys are keywords.
    [[nodiscard]] JsonObject object() const;
    /// The key, as written, under which this value stands in its object.
    [[nodiscard]] std::string_view key() const;

    /// "links[2].bandwidth". Empty for the whole file.
    [[nodiscard]] std::string place() const;
    [[noreturn]] void fail(const std::string& cause) const;
    /// Returns what `work` does. An `InputError` from it, whose message is only a cause, gets this value's place.
    template <typename Work>
    auto placingErrors(const Work& work) const
    {
        try {
            return work();
        } catch (const InputError& error) {
            fail(error.what());
        }
    }
    void warn(const std::string& cause) const;
    /// All the warnings so far about this value's file, as "file: place: cause".
    [[nodiscard]] std::vector<std::string> warnings() const;

private:
    JsonValue(std::shared_ptr<JsonTree> tree, std::uint32_t position);
    [[noreturn]] void failExpecting(std::string_view expected) const;
    [[nodiscard]] std::vector<JsonValue> children() const;

    std::shared_ptr<JsonTree> m_tree;
    std::uint32_t m_position;
};

/// Finds keys whatever their letter case and spacing, and remembers which were asked for.
class JsonObject {
public:
    explicit JsonObject(JsonValue value);

    /// Nothing if the key is absent or its value is null.
    [[nodiscard]] std::optional<JsonValue> find(std::string_view key);
    /// Throws if `find` would find nothing.
    [[nodiscard]] JsonValue at(std::string_view key);
    /// The elements of a list that may be absent.
    [[nodiscard]] std::vector<JsonValue> listAt(std::string_view key);
    [[nodiscard]] std::int64_t integerOr(std::string_view key, std::int64_t absent, std::int64_t least,
                                         std::int64_t most);
    /// Warns of each key that nobody asked for, and names the nearest that somebody did. Keys that serve as remarks,
    /// such as "comment", "_note" and "$schema", pass.
    void warnOfUnknownKeys() const;

    [[nodiscard]] const JsonValue& value() const { return m_value; }

private:
    struct Member {
        std::string foldedKey;
        JsonValue value;
        bool asked = false;
    };

    JsonValue m_value;
    std::vector<Member> m_members;
    std::vector<std::string> m_askedKeys;
};

/// Checks the "format" and "version" that head each of our own files. Either may be absent. Returns the version.
/// `what` names the kind of file for messages: "a system".
std::int64_t checkFormat(JsonObject& file, std::string_view format, std::int64_t newestVersion, std::string_view what);

} // namespace shardscape
