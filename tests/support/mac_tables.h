#pragma once

#include "core/base/file.h"
#include "core/base/text.h"
#include "core/io/networks/network_file.h"
#include "tests/support/reference_data.h"

#include <algorithm>
#include <iterator>

namespace shardscape::testing {

/// A row of a macs.tsv: a network, the sizes to read it with, and its MACs by an independent count.
struct MacRow {
    std::filesystem::path file;
    std::int64_t macs = 0;
    NetworkOptions options{};
    /// The same options as arguments of the program.
    std::vector<std::string> arguments{};
};

inline void addSize(MacRow& row, std::string_view binding)
{
    const std::vector<std::string_view> sides = splitAt(binding, '=');
    Shape sizes;
    for (const std::string_view size : splitAt(sides.at(1), 'x')) {
        sizes.push_back(std::stoll(std::string(size)));
    }
    if (sizes.size() > 1) {
        row.options.shapes[std::string(sides[0])] = sizes;
    } else {
        row.options.dims[std::string(sides[0])] = sizes[0];
    }
    row.arguments.insert(row.arguments.end(), {sizes.size() > 1 ? "--shape" : "--dim", std::string(binding)});
}

/// The rows of a table whose networks lie in `folder`.
inline std::vector<MacRow> macRowsOf(const std::filesystem::path& tableFile, const std::filesystem::path& folder)
{
    std::vector<MacRow> rows;
    const std::string table = readFile(tableFile);
    for (const std::string_view line : splitAt(table, '\n')) {
        const std::vector<std::string_view> cells = splitAt(line, '\t');
        if (!cells[0].ends_with(".onnx")) {
            continue;
        }
        MacRow& row = rows.emplace_back(MacRow{folder / cells[0], std::stoll(std::string(cells.at(2)))});
        for (const std::string_view binding : splitAt(cells[1], ',')) {
            if (binding != "-") {
                addSize(row, binding);
            }
        }
    }
    return rows;
}

/// The ONNX files of the optional reference data.
inline std::vector<MacRow> referenceMacRows()
{
    std::vector<MacRow> rows;
    for (const std::filesystem::path& folder : {sharedPath("networks"), sharedPath("public/onnx")}) {
        std::ranges::move(macRowsOf(folder / "macs.tsv", folder), std::back_inserter(rows));
    }
    return rows;
}

} // namespace shardscape::testing
