#pragma once

#include "core/base/number.h"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace shardscape {

struct CsvRow {
    /// Where the row starts, from 1.
    std::size_t line = 0;
    /// Trimmed and without quotes. The last one is not empty.
    std::vector<std::string> cells{};

    /// Empty past the last one.
    [[nodiscard]] std::string_view cell(std::size_t column) const
    {
        return column < cells.size() ? std::string_view(cells[column]) : std::string_view();
    }
};

/// A table as people and spreadsheets save it: in any encoding of `decodeText`, with commas, semicolons, tabs, bars or
/// spaces between the cells. Everything throws `InputError`.
class CsvReader {
public:
    CsvReader(std::string_view bytes, std::string fileName);

    /// The next row that is not empty.
    [[nodiscard]] std::optional<CsvRow> next();

    /// A cell's number, with a decimal point or comma, or nothing if it holds none. Throws if the table leaves it open
    /// which is meant.
    [[nodiscard]] std::optional<double> number(const CsvRow& row, std::size_t column) const;

    [[noreturn]] void fail(const CsvRow& row, const std::string& cause) const;

private:
    void chooseSeparator();
    void chooseDecimalMark();
    std::string takeCell(const CsvRow& row);

    std::string m_fileName;
    std::string m_text;
    std::size_t m_at = 0;
    std::size_t m_line = 1;
    char m_separator = ',';
    std::optional<DecimalMark> m_decimalMark;
};

} // namespace shardscape
