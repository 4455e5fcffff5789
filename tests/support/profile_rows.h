#pragma once

#include "core/base/file.h"
#include "core/base/required.h"
#include "core/base/text.h"
#include "core/profiles/profile.h"

namespace shardscape::testing {

/// One run of a published planner.
struct ProfileRow {
    std::filesystem::path file{};
    std::string title{};
    ProfileOptions options{};
    bool isPiper = false;
    /// Nothing if no plan fits.
    std::optional<double> timePerSample{};
    /// Nothing if the program did not finish.
    std::optional<double> publishedSeconds{};
};

/// The rows of `placement/optima.tsv` and `piper/optima.tsv` under a folder.
inline std::vector<ProfileRow> publishedProfileRows(const std::filesystem::path& folder)
{
    const auto number = [](std::string_view cell) {
        return cell == "-" || cell == "infeasible" ? std::nullopt : std::optional(std::stod(std::string(cell)));
    };
    std::vector<ProfileRow> rows;
    for (const std::string kind : {"placement", "piper"}) {
        const std::string table = readFile(folder / kind / "optima.tsv");
        for (const std::string_view line : splitAt(table, '\n')) {
            const auto cells = splitAt(line, '\t');
            if (!cells[0].ends_with(".json")) {
                continue;
            }
            ProfileRow& row = rows.emplace_back();
            row.file = folder / kind / cells[0];
            row.title = row.file.stem();
            row.isPiper = kind == "piper";
            row.timePerSample = number(cells[row.isPiper ? 5 : 1]);
            row.publishedSeconds = number(cells[row.isPiper ? 6 : 2]);
            if (row.isPiper) {
                row.title += " " + std::string(cells[1]) + " x " + std::string(cells[2]);
                row.options = {.devices = static_cast<int>(required(number(cells[1]))),
                               .memory = Bytes{required(number(cells[2]))},
                               .microbatches = static_cast<int>(required(number(cells[3]))),
                               .bandwidth = number(cells[4])};
            }
        }
    }
    return rows;
}

} // namespace shardscape::testing
