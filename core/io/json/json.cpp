#include "core/io/json/json.h"

#include "core/base/input_error.h"
#include "core/base/number.h"
#include "core/base/overloaded.h"
#include "core/base/text.h"
#include "core/io/json/json_tree.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace shardscape {
namespace {

/// Finding a place takes linear time, and nobody reads more warnings than these.
constexpr std::size_t maxJsonWarnings = 100;

template <typename Kind>
const Kind* valueAs(const JsonTree& tree, std::uint32_t position)
{
    return std::get_if<Kind>(&tree.entries[position].value);
}

std::string describeValue(const JsonTree& tree, std::uint32_t position)
{
    return std::visit(Overloaded{[](std::monostate) { return std::string("null"); },
                                 [&](JsonTree::Text text) { return inQuotes(tree.view(text)); },
                                 [](JsonTree::Array) { return std::string("a list"); },
                                 [](JsonTree::Object) { return std::string("an object"); },
                                 [](auto plain) { return fmt::format("{}", plain); }},
                      tree.entries[position].value);
}

bool isRemarkKey(std::string_view key)
{
    const std::string word = folded(key);
    return key.starts_with('_') || key.starts_with('$') || key.starts_with("//") || key.starts_with('#') ||
           word == "comment" || word == "comments" || word == "description" || word == "note" || word == "notes" ||
           word == "source";
}

} // namespace

JsonValue::JsonValue(std::shared_ptr<JsonTree> tree, std::uint32_t position)
    : m_tree(std::move(tree)), m_position(position)
{
}

JsonValue JsonValue::parse(std::string_view bytes, const std::string& fileName)
{
    return {std::make_shared<JsonTree>(parseJsonTree(bytes, fileName)), 0};
}

bool JsonValue::isNull() const
{
    return valueAs<std::monostate>(*m_tree, m_position) != nullptr;
}

bool JsonValue::isBoolean() const
{
    return valueAs<bool>(*m_tree, m_position) != nullptr;
}

bool JsonValue::isNumber() const
{
    return valueAs<std::int64_t>(*m_tree, m_position) != nullptr || valueAs<double>(*m_tree, m_position) != nullptr;
}

bool JsonValue::isText() const
{
    return valueAs<JsonTree::Text>(*m_tree, m_position) != nullptr;
}

bool JsonValue::isArray() const
{
    return valueAs<JsonTree::Array>(*m_tree, m_position) != nullptr;
}

bool JsonValue::isObject() const
{
    return valueAs<JsonTree::Object>(*m_tree, m_position) != nullptr;
}

bool JsonValue::boolean() const
{
    if (const auto* value = valueAs<bool>(*m_tree, m_position)) {
        return *value;
    }
    const std::string word = isText() ? folded(text()) : "";
    if (word != "true" && word != "false") {
        failExpecting("true or false");
    }
    return word == "true";
}

double JsonValue::number() const
{
    if (const auto* whole = valueAs<std::int64_t>(*m_tree, m_position)) {
        return static_cast<double>(*whole);
    }
    if (const auto* real = valueAs<double>(*m_tree, m_position)) {
        return *real;
    }
    const auto quoted = isText() ? parseNumber(text(), DecimalMark::Point) : std::nullopt;
    if (!quoted) {
        failExpecting("a number");
    }
    return *quoted;
}

double JsonValue::nonNegativeNumber() const
{
    if (number() < 0) {
        failExpecting("a number that is not negative");
    }
    return number();
}

std::int64_t JsonValue::integer(std::int64_t least, std::int64_t most) const
{
    std::optional<std::int64_t> whole;
    if (const auto* exact = valueAs<std::int64_t>(*m_tree, m_position)) {
        whole = *exact;
    } else if (isNumber()) {
        whole = asWholeNumber(number());
    } else if (isText()) {
        whole = asWholeNumber(parseNumber(text(), DecimalMark::Point));
    }
    if (!whole || *whole < least || *whole > most) {
        failExpecting(least == most ? fmt::format("{}", least)
                                    : fmt::format("a whole number from {} to {}", least, most));
    }
    return *whole;
}

std::string JsonValue::text() const
{
    const auto* value = valueAs<JsonTree::Text>(*m_tree, m_position);
    if (value == nullptr) {
        failExpecting("text in quotes");
    }
    return std::string(m_tree->view(*value));
}

std::string JsonValue::name() const
{
    if (const auto* whole = valueAs<std::int64_t>(*m_tree, m_position)) {
        return std::to_string(*whole);
    }
    std::string word(isText() ? trimmed(text()) : "");
    if (word.empty()) {
        failExpecting("a name");
    }
    return word;
}

std::size_t JsonValue::choice(std::span<const std::string_view> keywords) const
{
    const auto found = std::ranges::find(keywords, isText() ? folded(text()) : "", folded);
    if (found == keywords.end()) {
        failExpecting(listed(std::vector<std::string>(keywords.begin(), keywords.end()), "or"));
    }
    return found - keywords.begin();
}

std::vector<JsonValue> JsonValue::elements() const
{
    if (!isArray()) {
        failExpecting("a list in [ ]");
    }
    return children();
}

std::vector<JsonValue> JsonValue::members() const
{
    if (!isObject()) {
        failExpecting("an object in { }");
    }
    return children();
}

JsonObject JsonValue::object() const
{
    return JsonObject(*this);
}

std::string_view JsonValue::key() const
{
    return m_tree->view(m_tree->entries[m_position].key);
}

std::string JsonValue::place() const
{
    return m_tree->placeOf(m_position);
}

void JsonValue::fail(const std::string& cause) const
{
    throw InputError(m_tree->fileName, place(), cause);
}

void JsonValue::warn(const std::string& cause) const
{
    auto& all = m_tree->warnings;
    if (all.size() < maxJsonWarnings) {
        all.emplace_back(InputError(m_tree->fileName, place(), cause).what());
    } else if (all.size() == maxJsonWarnings) {
        all.emplace_back(InputError(m_tree->fileName, "", "further warnings are left out").what());
    }
}

std::vector<std::string> JsonValue::warnings() const
{
    return m_tree->warnings;
}

void JsonValue::failExpecting(std::string_view expected) const
{
    fail(fmt::format("expected {}, but found {}", expected, describeValue(*m_tree, m_position)));
}

std::vector<JsonValue> JsonValue::children() const
{
    std::vector<JsonValue> found;
    for (std::uint32_t at = m_position + 1; at < m_tree->entries[m_position].end; at = m_tree->entries[at].end) {
        found.push_back({m_tree, at});
    }
    return found;
}

JsonObject::JsonObject(JsonValue value) : m_value(std::move(value))
{
    for (const JsonValue& member : m_value.members()) {
        // The underscore of a remark is no mere spacing: "_name" is not "name".
        m_members.push_back({(member.key().starts_with('_') ? "_" : "") + folded(member.key()), member});
    }
}

std::optional<JsonValue> JsonObject::find(std::string_view key)
{
    m_askedKeys.emplace_back(key);
    const std::string wanted = (key.starts_with('_') ? "_" : "") + folded(key);
    std::optional<JsonValue> found;
    for (Member& member : m_members) {
        if (member.foldedKey != wanted) {
            continue;
        }
        if (found) {
            m_value.fail(fmt::format("has the same key twice, as {} and {}; keep one", inQuotes(found->key()),
                                     inQuotes(member.value.key())));
        }
        member.asked = true;
        found = member.value;
    }
    return found && found->isNull() ? std::nullopt : found;
}

JsonValue JsonObject::at(std::string_view key)
{
    if (const auto found = find(key)) {
        return *found;
    }
    std::vector<std::string> unasked;
    for (const Member& member : m_members) {
        if (!member.asked) {
            unasked.emplace_back(member.value.key());
        }
    }
    const auto near = nearest(key, unasked);
    const bool misspelt = near && isMisspelling(*near, key);
    m_value.fail(fmt::format("the key '{}' is missing{}", key, misspelt ? "; is " + inQuotes(*near) + " meant?" : ""));
}

std::vector<JsonValue> JsonObject::listAt(std::string_view key)
{
    const auto list = find(key);
    return list ? list->elements() : std::vector<JsonValue>();
}

std::int64_t JsonObject::integerOr(std::string_view key, std::int64_t absent, std::int64_t least, std::int64_t most)
{
    const auto found = find(key);
    return found ? found->integer(least, most) : absent;
}

void JsonObject::warnOfUnknownKeys() const
{
    for (const Member& member : m_members) {
        if (!member.asked && !isRemarkKey(member.value.key())) {
            const auto near = nearest(member.value.key(), m_askedKeys);
            m_value.warn(fmt::format("the unknown key {} is ignored{}", inQuotes(member.value.key()),
                                     near ? "; the nearest known key is " + inQuotes(*near) : ""));
        }
    }
}

std::int64_t checkFormat(JsonObject& file, std::string_view format, std::int64_t newestVersion, std::string_view what)
{
    if (const auto stated = file.find("format"); stated && folded(stated->name()) != folded(format)) {
        file.value().fail(fmt::format("is not {}: its format is {}, not '{}'", what, inQuotes(stated->name()), format));
    }
    const auto stated = file.find("version");
    const std::int64_t version = stated ? stated->integer(1, INT32_MAX) : 1;
    if (version > newestVersion) {
        file.value().fail(fmt::format("has version {}, but this release reads up to version {}; use a newer Shardscape",
                                      version, newestVersion));
    }
    return version;
}

} // namespace shardscape
