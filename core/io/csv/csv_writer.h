#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

namespace shardscape {

/// Writes CSV after RFC 4180, for scripts and spreadsheets alike.
class CsvWriter {
public:
    /// Where a spreadsheet would see the start of a formula, it finds an apostrophe first.
    CsvWriter& text(std::string_view content);
    CsvWriter& texts(std::initializer_list<std::string_view> contents);
    /// With the fewest digits that read back exactly. Empty unless it is finite.
    CsvWriter& number(double value);
    CsvWriter& count(std::int64_t value);
    CsvWriter& flag(bool value) { return count(value ? 1 : 0); }
    void endRow();

    /// UTF-8. Unless it is all ASCII, it starts with the byte-order mark without which Excel misreads it.
    [[nodiscard]] std::string finish();

private:
    CsvWriter& cell(std::string_view content);

    std::string m_text;
    bool m_rowStarted = false;
};

} // namespace shardscape
