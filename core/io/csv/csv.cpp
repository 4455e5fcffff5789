#include "core/io/csv/csv.h"

#include "core/base/input_error.h"
#include "core/base/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace shardscape {
namespace {

/// How much of a table is looked at to learn its conventions.
constexpr std::size_t sampledCsvBytes = 1 << 16;
constexpr std::size_t maxCsvColumns = 16'384;

/// How many cells would start with a digit. Titles and remarks, whatever they hold, add little.
std::size_t numbersSetOffBy(char separator, std::string_view sample)
{
    std::size_t count = 0;
    for (const std::string_view line : splitAt(sample, '\n')) {
        const auto cells = splitAt(line, separator);
        count += std::ranges::count_if(cells, [&](std::string_view cell) {
            cell = cell.substr(std::min(cell.find_first_not_of('"'), cell.size()));
            return cells.size() > 1 && !cell.empty() && cell.front() >= '0' && cell.front() <= '9' &&
                   cell.find_first_of(";\t|") == std::string_view::npos;
        });
    }
    return count;
}

} // namespace

CsvReader::CsvReader(std::string_view bytes, std::string fileName)
    : m_fileName(std::move(fileName)), m_text(decodeText(bytes, m_fileName))
{
    if (!m_text.ends_with('\n')) {
        m_text += '\n';
    }
    chooseSeparator();
    chooseDecimalMark();
}

void CsvReader::chooseSeparator()
{
    // Excel's own way to say it.
    if (m_text.size() > 5 && lowered(m_text.substr(0, 4)) == "sep=" && m_text[4] != '\n' && m_text[5] == '\n') {
        m_separator = m_text[4];
        m_at = 6;
        m_line = 2;
        return;
    }
    const std::string_view sample = std::string_view(m_text).substr(0, sampledCsvBytes);
    std::size_t most = 0;
    for (const char separator : {',', ';', '\t', '|', ' '}) {
        // Spaces also follow other separators, and fill titles.
        const std::size_t count = numbersSetOffBy(separator, sample) / (separator == ' ' ? 3 : 1);
        const bool padding = separator == '\t' && sample.find(",\t") != std::string_view::npos;
        if (count > most && (!padding || most == 0)) {
            most = count;
            m_separator = separator;
        }
    }
}

void CsvReader::chooseDecimalMark()
{
    const std::size_t start = m_at;
    const std::size_t firstLine = m_line;
    bool points = false;
    bool commas = false;
    for (auto row = next(); row && m_at < sampledCsvBytes + start; row = next()) {
        for (const std::string& cell : row->cells) {
            const bool withPoint = parseNumber(cell, DecimalMark::Point).has_value();
            const bool withComma = parseNumber(cell, DecimalMark::Comma).has_value();
            points = points || (withPoint && !withComma);
            commas = commas || (withComma && !withPoint);
        }
    }
    if (points != commas) {
        m_decimalMark = points ? DecimalMark::Point : DecimalMark::Comma;
    } else if (!commas && m_separator == ',') {
        m_decimalMark = DecimalMark::Point;
    }
    m_at = start;
    m_line = firstLine;
}

std::string CsvReader::takeCell(const CsvRow& row)
{
    const std::string_view text = m_text;
    const std::array ends{m_separator, '\n'};
    const auto endOfCell = [&] { return text.find_first_of(std::string_view(ends.data(), ends.size()), m_at); };
    std::string cell;
    if (trimmed(text.substr(m_at, endOfCell() - m_at)).starts_with('"')) {
        m_at = text.find('"', m_at);
        // A doubled quote closes one quoted stretch and opens the next.
        for (bool first = true; text[m_at] == '"'; first = false) {
            const std::size_t closing = text.find('"', m_at + 1);
            if (closing == std::string_view::npos) {
                fail(row, "a quotation mark is never closed; the file may be truncated");
            }
            cell.append(first ? "" : "\"").append(text.substr(m_at + 1, closing - m_at - 1));
            m_at = closing + 1;
        }
        m_line += std::ranges::count(cell, '\n');
    }
    const std::size_t end = endOfCell();
    cell += text.substr(m_at, end - m_at);
    m_at = end;
    return std::string(trimmed(cell));
}

std::optional<CsvRow> CsvReader::next()
{
    while (m_at < m_text.size()) {
        CsvRow row{.line = m_line};
        do {
            std::string cell = takeCell(row);
            if (!cell.empty() || m_separator != ' ') {
                row.cells.push_back(std::move(cell));
            }
            if (row.cells.size() > maxCsvColumns) {
                fail(row, "has more than the limit of 16,384 cells");
            }
            ++m_at;
        } while (m_text[m_at - 1] != '\n');
        ++m_line;
        while (!row.cells.empty() && row.cells.back().empty()) {
            row.cells.pop_back();
        }
        if (!row.cells.empty()) {
            return row;
        }
    }
    return std::nullopt;
}

std::optional<double> CsvReader::number(const CsvRow& row, std::size_t column) const
{
    const auto withPoint = parseNumber(row.cell(column), DecimalMark::Point);
    const auto withComma = parseNumber(row.cell(column), DecimalMark::Comma);
    if (!withPoint || !withComma || *withPoint == *withComma) {
        return withPoint ? withPoint : withComma;
    }
    if (!m_decimalMark) {
        fail(row, fmt::format("{} could mean {} or {}; write it with no mark between thousands",
                              inQuotes(row.cell(column)), *withPoint, *withComma));
    }
    return *m_decimalMark == DecimalMark::Point ? withPoint : withComma;
}

void CsvReader::fail(const CsvRow& row, const std::string& cause) const
{
    throw InputError(m_fileName, fmt::format("line {}", row.line), cause);
}

} // namespace shardscape
