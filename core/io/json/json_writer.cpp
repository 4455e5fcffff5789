#include "core/io/json/json_writer.h"

#include "core/base/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <utility>

namespace shardscape {

JsonWriter& JsonWriter::beginObject(Layout layout)
{
    literal("{");
    m_levels.push_back({layout, '}'});
    return *this;
}

JsonWriter& JsonWriter::beginArray(Layout layout)
{
    literal("[");
    m_levels.push_back({layout, ']'});
    return *this;
}

JsonWriter& JsonWriter::end()
{
    const Level level = m_levels.back();
    m_levels.pop_back();
    if (level.layout == Layout::LinePerItem && !level.empty) {
        startLine();
    }
    m_text += level.closing;
    if (m_sink && m_text.size() >= 1 << 16) {
        m_sink(m_text);
        m_text.clear();
    }
    return *this;
}

JsonWriter& JsonWriter::key(std::string_view name)
{
    value(name);
    m_text += ": ";
    m_afterKey = true;
    return *this;
}

JsonWriter& JsonWriter::null()
{
    return literal("null");
}

JsonWriter& JsonWriter::value(std::string_view text)
{
    literal("\"");
    const auto isPlain = [](unsigned char byte) { return byte >= ' ' && byte < 0x7F && byte != '"' && byte != '\\'; };
    if (std::ranges::all_of(text, isPlain)) {
        m_text += text;
    } else {
        for (const char byte : asUtf8(text)) {
            if (static_cast<unsigned char>(byte) < ' ') {
                m_text += fmt::format("\\u{:04x}", static_cast<int>(byte));
            } else {
                m_text.append(byte == '"' || byte == '\\' ? "\\" : "").push_back(byte);
            }
        }
    }
    m_text += '"';
    return *this;
}

JsonWriter& JsonWriter::value(double number)
{
    if (!std::isfinite(number)) {
        return null();
    }
    if (std::abs(number) < 0x1p53 && std::floor(number) == number) {
        return value(static_cast<std::int64_t>(number));
    }
    std::array<char, 32> digits{};
    return literal({digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr});
}

std::string JsonWriter::finish()
{
    m_text += '\n';
    if (m_sink) {
        m_sink(std::exchange(m_text, {}));
    }
    return std::exchange(m_text, {});
}

JsonWriter& JsonWriter::literal(std::string_view text)
{
    if (!m_afterKey && !m_levels.empty()) {
        startItem();
    }
    m_afterKey = false;
    m_text += text;
    return *this;
}

void JsonWriter::startItem()
{
    Level& level = m_levels.back();
    if (!level.empty) {
        m_text += level.layout == Layout::OneLine ? ", " : ",";
    }
    level.empty = false;
    if (level.layout == Layout::LinePerItem) {
        startLine();
    }
}

void JsonWriter::startLine()
{
    m_text.append(1, '\n').append(2 * m_levels.size(), ' ');
}

} // namespace shardscape
