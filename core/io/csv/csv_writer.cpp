#include "core/io/csv/csv_writer.h"

#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace shardscape {
namespace {

bool startsFormula(std::string_view text)
{
    // Spreadsheets skip spaces and quotes, and East Asian ones take the signs of full width too.
    constexpr std::array<std::string_view, 8> signs{"=", "+", "-", "@", "＝", "＋", "－", "＠"};
    for (text = trimmed(text); text.starts_with('"');) {
        text = trimmed(text.substr(1));
    }
    return std::ranges::any_of(signs, [&](std::string_view sign) { return text.starts_with(sign); });
}

/// A spreadsheet that is set to another separator starts new cells and rows within ours, so those places count too.
std::string disarmed(std::string_view text)
{
    std::string safe;
    while (!text.empty()) {
        const std::string_view part = text.substr(0, std::min(text.find_first_of(";\t\r\n"), text.size() - 1) + 1);
        safe.append(startsFormula(part) ? "'" : "").append(part);
        text.remove_prefix(part.size());
    }
    return safe;
}

} // namespace

CsvWriter& CsvWriter::text(std::string_view content)
{
    const std::string safe = disarmed(asUtf8(content));
    if (safe.find_first_of(",;\"\t\r\n") == std::string::npos && trimmed(safe).size() == safe.size()) {
        return cell(safe);
    }
    std::string quoted = "\"";
    for (const char byte : safe) {
        quoted.append(byte == '"' ? 2 : 1, byte);
    }
    return cell(quoted + '"');
}

CsvWriter& CsvWriter::texts(std::initializer_list<std::string_view> contents)
{
    for (const std::string_view content : contents) {
        text(content);
    }
    return *this;
}

CsvWriter& CsvWriter::number(double value)
{
    return cell(std::isfinite(value) ? fmt::format("{}", value) : "");
}

CsvWriter& CsvWriter::count(std::int64_t value)
{
    return cell(std::to_string(value));
}

void CsvWriter::endRow()
{
    m_text += "\r\n";
    m_rowStarted = false;
}

std::string CsvWriter::finish()
{
    if (std::ranges::any_of(m_text, [](unsigned char byte) { return byte >= 0x80; })) {
        m_text.insert(0, "\xEF\xBB\xBF");
    }
    return std::exchange(m_text, {});
}

CsvWriter& CsvWriter::cell(std::string_view content)
{
    m_text.append(std::exchange(m_rowStarted, true) ? "," : "").append(content);
    return *this;
}

} // namespace shardscape
