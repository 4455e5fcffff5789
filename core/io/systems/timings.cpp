#include "core/io/systems/timings.h"

#include "core/base/input_error.h"
#include "core/base/quantity.h"
#include "core/base/text.h"
#include "core/io/csv/csv.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

namespace shardscape {
namespace {

constexpr std::size_t maxTimedRows = 100'000;

struct TimingColumns {
    /// Of m, n and k, or of the bytes.
    std::vector<std::size_t> sizes;
    std::size_t time = 0;
    /// Nothing if each cell must have its own.
    std::optional<Seconds> timeUnit;
};

std::string bareTitle(const std::string& cell)
{
    std::string title = folded(cell);
    std::erase_if(title, [](char letter) { return std::string_view("#()[]/").find(letter) != std::string_view::npos; });
    return title;
}

std::optional<TimingColumns> asTimingHeader(const CsvReader& csv, const CsvRow& row)
{
    static const std::map<std::string, std::optional<Seconds>> timeTitles{
        {"time", {}},         {"times", {{1}}},     {"timesec", {{1}}},   {"timeseconds", {{1}}}, {"timems", {{1e-3}}},
        {"timeus", {{1e-6}}}, {"timeµs", {{1e-6}}}, {"timeμs", {{1e-6}}}, {"timens", {{1e-9}}}};
    std::multimap<std::string, std::size_t> positions;
    std::optional<Seconds> timeUnit;
    for (std::size_t column = 0; column < row.cells.size(); ++column) {
        const std::string title = bareTitle(row.cells[column]);
        const auto time = timeTitles.find(title);
        timeUnit = time == timeTitles.end() ? timeUnit : time->second;
        positions.emplace(time == timeTitles.end() ? title : "time", column);
    }
    const auto positionOf = [&](const std::string& title) {
        if (positions.count(title) > 1) {
            csv.fail(row, fmt::format("has two columns for '{}'; keep one", title));
        }
        return positions.find(title)->second;
    };
    const bool products = positions.contains("m") && positions.contains("n") && positions.contains("k");
    if (!positions.contains("time") || (!products && !positions.contains("bytes"))) {
        return std::nullopt;
    }
    return TimingColumns{products ? std::vector{positionOf("m"), positionOf("n"), positionOf("k")}
                                  : std::vector{positionOf("bytes")},
                         positionOf("time"), timeUnit};
}

template <typename Kind>
Kind quantityInCell(const CsvReader& csv, const CsvRow& row, std::size_t column, std::optional<Kind> unit)
{
    if (row.cell(column).empty()) {
        csv.fail(row, fmt::format("column {} is empty; fill it, or remove the row", column + 1));
    }
    if (const auto number = csv.number(row, column); number && unit) {
        return *unit * *number;
    }
    try {
        return parseQuantity<Kind>(row.cell(column));
    } catch (const InputError& error) {
        csv.fail(row, error.what());
    }
}

Seconds timeInRow(const CsvReader& csv, const CsvRow& row, const TimingColumns& columns)
{
    const Seconds time = quantityInCell(csv, row, columns.time, columns.timeUnit);
    if (time.value < 1e-12 || time.value > 1e9) {
        csv.fail(row, fmt::format("the time {} must be positive, from 1e-12 to 1e9 seconds",
                                  inQuotes(row.cell(columns.time))));
    }
    return time;
}

TimedProduct productInRow(const CsvReader& csv, const CsvRow& row, const TimingColumns& columns)
{
    const auto size = [&](std::size_t index) {
        const std::int64_t value = asWholeNumber(csv.number(row, columns.sizes[index])).value_or(0);
        if (value < 1 || value > INT32_MAX) {
            csv.fail(row, fmt::format("{} is {}, but must be a whole number from 1 to {}", "mnk"[index],
                                      inQuotes(row.cell(columns.sizes[index])), INT32_MAX));
        }
        return value;
    };
    return {size(0), size(1), size(2), timeInRow(csv, row, columns)};
}

TimedTransfer transferInRow(const CsvReader& csv, const CsvRow& row, const TimingColumns& columns)
{
    const Bytes size = quantityInCell(csv, row, columns.sizes[0], std::optional(Bytes{1}));
    if (!asWholeNumber(size.value) || size.value < 0) {
        csv.fail(row, fmt::format("the size {} must be a whole number of bytes, and not negative",
                                  inQuotes(row.cell(columns.sizes[0]))));
    }
    return {size, timeInRow(csv, row, columns)};
}

/// A remark, a row of units, or a title, which fills one cell and does not start with a digit.
bool holdsNoTiming(const CsvRow& row, const TimingColumns& columns)
{
    const auto hasDigit = [&](std::size_t column) {
        return row.cell(column).find_first_of("0123456789") != std::string_view::npos;
    };
    return row.cell(0).starts_with('#') || (row.cells.size() == 1 && row.cell(0).find_first_of("0123456789") != 0) ||
           (!hasDigit(columns.time) && std::ranges::none_of(columns.sizes, hasDigit));
}

/// A spreadsheet's row of totals or of other statistics. Its label comes first.
bool summarisesOthers(const CsvRow& row)
{

    constexpr std::array<std::string_view, 10> labels{"total", "totals",  "sum", "subtotal", "grandtotal",
                                                      "mean",  "average", "avg", "geomean",  "median"};
    const std::string label = bareTitle(std::string(row.cell(0)));
    return std::ranges::count(labels, label.substr(0, label.find(':'))) > 0;
}

template <typename Row>
std::vector<Row> readTimedRows(CsvReader& csv, TimingColumns columns,
                               Row (*read)(const CsvReader&, const CsvRow&, const TimingColumns&))
{
    std::vector<Row> rows;
    while (const auto row = csv.next()) {
        if (auto header = asTimingHeader(csv, *row)) {
            if (header->sizes.size() != columns.sizes.size()) {
                csv.fail(*row, "starts a table of another kind; calibrate a design and a link from separate files");
            }
            columns = std::move(*header);
        } else if (!holdsNoTiming(*row, columns) && !summarisesOthers(*row)) {
            rows.push_back(read(csv, *row, columns));
        }
        if (rows.size() > maxTimedRows) {
            csv.fail(*row, "is past the limit of 100,000 measurements");
        }
    }
    return rows;
}

} // namespace

Timings parseTimings(std::string_view bytes, const std::string& fileName)
{
    CsvReader csv(bytes, fileName);
    const auto enough = [&](auto rows, std::size_t least) {
        if (rows.size() < least) {
            throw InputError(fileName, "",
                             fmt::format("has too few rows ({}); fitting them while one is held out takes at least {}",
                                         rows.size(), least));
        }
        return Timings(std::move(rows));
    };
    while (const auto row = csv.next()) {
        if (const auto columns = asTimingHeader(csv, *row)) {
            return columns->sizes.size() == 3
                       ? enough(readTimedRows(csv, *columns, productInRow), leastTimedProducts)
                       : enough(readTimedRows(csv, *columns, transferInRow), leastTimedTransfers);
        }
    }
    throw InputError(fileName, "",
                     "has no header with the columns 'm, n, k, time_s' for a design, or 'bytes, time_s' for a link");
}

} // namespace shardscape
