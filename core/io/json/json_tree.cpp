#include "core/io/json/json_tree.h"

#include "core/base/input_error.h"
#include "core/base/text.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>

namespace shardscape {
namespace {

constexpr std::size_t maxJsonDepth = 64;
/// Keeps the tree under 1 GiB. Only a file of nothing but tiny values has more within the size limit.
constexpr std::size_t maxJsonValues = 30'000'000;

/// The length of the string literal that `text` starts with.
std::size_t stringLiteralLength(std::string_view text)
{
    std::size_t at = 1;
    while (at < text.size() && text[at] != '"') {
        at += text[at] == '\\' ? 2 : 1;
    }
    return std::min(at + 1, text.size());
}

/// The length of the comment or non-breaking space that `text` starts with, or 0.
std::size_t fillerLength(std::string_view text)
{
    if (text.starts_with("//") || text.starts_with('#')) {
        return std::min(text.find('\n'), text.size());
    }
    if (text.starts_with("/*")) {
        const std::size_t end = text.find("*/", 2);
        return end == std::string_view::npos ? 0 : end + 2;
    }
    return text.starts_with("\u00A0") ? 2 : 0;
}

/// Python writes these for numbers that JSON cannot hold.
std::size_t pythonNumberLength(std::string_view text)
{
    for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
        if (text.starts_with(word)) {
            return word.size();
        }
    }
    return 0;
}

/// Blanks out comments and trailing commas, so that all else keeps its line and column.
std::string strictJson(std::string_view text)
{
    std::string strict;
    strict.reserve(text.size());
    std::size_t lastToken = 0;
    bool commaFollowsValue = false;
    while (!text.empty()) {
        const char first = text.front();
        std::size_t length = 1;
        if (first == ' ' || first == '\n' || first == '\t') {
            strict += first;
        } else if (const std::size_t filler = fillerLength(text)) {
            length = filler;
            std::ranges::transform(text.substr(0, length), std::back_inserter(strict),
                                   [](char byte) { return byte == '\n' ? '\n' : ' '; });
        } else {
            if ((first == ']' || first == '}') && commaFollowsValue) {
                strict[lastToken] = ' ';
            }
            commaFollowsValue = first == ',' && strict[lastToken] != '[' && strict[lastToken] != '{';
            lastToken = strict.size();
            if (const std::size_t word = pythonNumberLength(text)) {
                length = word;
                strict += fmt::format("\"{}\"", text.substr(0, length));
            } else {
                length = first == '"' ? stringLiteralLength(text) : 1;
                strict += text.substr(0, length);
            }
        }
        text.remove_prefix(length);
    }
    return strict;
}

/// The library's message without its code, its position and its echo of the input.
std::string causeOfSyntaxError(std::string_view message)
{
    for (const std::string_view lead : {"] ", " - "}) {
        if (const std::size_t at = message.find(lead); at != std::string_view::npos) {
            message.remove_prefix(at + lead.size());
        }
    }
    return printable(message.substr(0, std::min<std::size_t>(message.find("; last read"), 160)));
}

class JsonTreeBuilder final : public nlohmann::json::json_sax_t {
public:
    JsonTreeBuilder(JsonTree& tree, std::string_view text) : m_tree(tree), m_text(text) {}

    bool null() override { return add({}); }
    bool boolean(bool value) override { return add({.value = value}); }
    bool number_integer(number_integer_t value) override { return add({.value = value}); }
    bool number_float(number_float_t value, const string_t& /*written*/) override { return add({.value = value}); }
    bool string(string_t& value) override { return add({.value = store(value)}); }
    bool binary(binary_t& /*value*/) override { return false; }
    bool start_object(std::size_t /*size*/) override { return open({.value = JsonTree::Object{}}); }
    bool start_array(std::size_t /*size*/) override { return open({.value = JsonTree::Array{}}); }
    bool end_array() override { return close(); }

    bool number_unsigned(number_unsigned_t value) override
    {
        return value > INT64_MAX ? add({.value = static_cast<double>(value)})
                                 : add({.value = static_cast<std::int64_t>(value)});
    }

    bool key(string_t& value) override
    {
        m_key = store(value);
        return true;
    }

    bool end_object() override
    {
        std::vector<std::string_view> keys;
        for (std::size_t at = m_open.back() + 1; at < m_tree.entries.size(); at = m_tree.entries[at].end) {
            const std::string_view written = m_tree.view(m_tree.entries[at].key);
            if (!written.starts_with("//") && !written.ends_with("comment")) {
                keys.push_back(written);
            }
        }
        std::ranges::sort(keys);
        if (const auto twice = std::ranges::adjacent_find(keys); twice != keys.end()) {
            throw InputError(m_tree.fileName, m_tree.placeOf(m_open.back()),
                             fmt::format("has the key {} twice; keep one", inQuotes(*twice)));
        }
        return close();
    }

    bool parse_error(std::size_t position, const std::string& /*token*/,
                     const nlohmann::json::exception& error) override
    {
        const std::size_t at = std::clamp<std::size_t>(position, 1, m_text.size() + 1) - 1;
        const std::string_view before = m_text.substr(0, at);
        const std::size_t lineStart = before.rfind('\n') + 1;
        const std::string place =
            fmt::format("line {}, column {}", std::ranges::count(before, '\n') + 1, at - lineStart + 1);
        if (at == m_text.size()) {
            throw InputError(m_tree.fileName, place,
                             m_tree.entries.empty() ? "is empty of JSON"
                                                    : "the JSON ends too early: it is truncated, or lacks a bracket");
        }
        const std::string_view rest = m_text.substr(at);
        const bool wrongQuotes = rest.starts_with('\'') || rest.starts_with("“") || rest.starts_with("”");
        const std::string_view near = trimmed(m_text.substr(std::max(lineStart, at - std::min<std::size_t>(at, 30))));
        throw InputError(m_tree.fileName, place,
                         fmt::format("is not valid JSON near {}: {}", inQuotes(near.substr(0, near.find('\n'))),
                                     wrongQuotes ? "use straight double quotes" : causeOfSyntaxError(error.what())));
    }

private:
    JsonTree::Text store(const std::string& text)
    {
        const auto begin = static_cast<std::uint32_t>(m_tree.strings.size());
        m_tree.strings += text;
        return {begin, static_cast<std::uint32_t>(text.size())};
    }

    bool add(JsonTree::Entry entry)
    {
        if (m_tree.entries.size() == maxJsonValues) {
            throw InputError(m_tree.fileName, "", "holds more than the limit of 30,000,000 JSON values");
        }
        entry.key = std::exchange(m_key, {});
        entry.parent = m_open.empty() ? 0 : m_open.back();
        entry.end = m_tree.entries.size() + 1;
        m_tree.entries.push_back(entry);
        return true;
    }

    bool open(const JsonTree::Entry& entry)
    {
        if (m_open.size() == maxJsonDepth) {
            throw InputError(m_tree.fileName, "", fmt::format("is nested deeper than the limit of {}", maxJsonDepth));
        }
        add(entry);
        m_open.push_back(m_tree.entries.size() - 1);
        return true;
    }

    bool close()
    {
        m_tree.entries[m_open.back()].end = m_tree.entries.size();
        m_open.pop_back();
        return true;
    }

    JsonTree& m_tree;
    std::string_view m_text;
    std::vector<std::uint32_t> m_open;
    JsonTree::Text m_key;
};

} // namespace

std::string JsonTree::placeOf(std::uint32_t position) const
{
    if (position == 0) {
        return "";
    }
    const std::uint32_t parent = entries[position].parent;
    if (std::holds_alternative<Object>(entries[parent].value)) {
        return placeOf(parent) + (parent == 0 ? "" : ".") + printable(view(entries[position].key).substr(0, 80));
    }
    std::size_t index = 0;
    for (std::uint32_t at = parent + 1; at != position; at = entries[at].end) {
        ++index;
    }
    return fmt::format("{}[{}]", placeOf(parent), index);
}

JsonTree parseJsonTree(std::string_view bytes, const std::string& fileName)
{
    const std::string text = strictJson(decodeText(bytes, fileName));
    JsonTree tree{.fileName = fileName};
    JsonTreeBuilder builder(tree, text);
    nlohmann::json::sax_parse(text, &builder);
    return tree;
}

} // namespace shardscape
