// Times the pipeline planner against the published programs, and compares schedules of training.
// Exits with 1 if a target is missed.
// usage: bench_pipelines [FOLDER WITH placement/ AND piper/]

#include "core/base/required.h"
#include "core/io/networks/network_file.h"
#include "core/io/systems/system_file.h"
#include "core/profiles/profile_file.h"
#include "core/regimes/pipelined/pipeline_words.h"
#include "tests/bench/measure.h"
#include "tests/support/profile_rows.h"
#include "tests/support/reference_data.h"
#include "tests/support/studies.h"

#include <fmt/core.h>

#include <algorithm>

namespace shardscape {
namespace {

double solveRow(const testing::ProfileRow& row)
{
    return planProfile(readProfile(row.file, row.options).profile).timePerSample();
}

/// Times include reading the file. A row that the published program did not finish has 2 s.
bool compareWithPublished(const std::filesystem::path& folder)
{
    const auto rows = testing::publishedProfileRows(folder);
    // Memory comes first, while this process is still small, as each measured one starts as its copy.
    std::vector<double> mebibytes;
    std::ranges::transform(rows, std::back_inserter(mebibytes),
                           [](const testing::ProfileRow& row) { return peakMemoryOf([&] { solveRow(row); }); });
    fmt::print("{:<34}{:>16}{:>14}{:>10}{:>10}{:>10}{:>6}\n", "Profile", "Time per sample", "Of published", "Search ms",
               "Theirs s", "Speed-up", "MiB");
    bool allMet = true;
    for (std::size_t index = 0; index < rows.size(); ++index) {
        const testing::ProfileRow& row = rows[index];
        double time = 0;
        const double seconds = millisecondsOf([&] { time = solveRow(row); }) / 1000;
        const double theirs = row.publishedSeconds.value_or(40);
        const double ratio = row.timePerSample ? time / *row.timePerSample : 1;
        const bool isRight = time > 0 || !row.timePerSample;
        const bool met = isRight && ratio <= 1 + 1e-9 && (row.isPiper || ratio >= 1 - 1e-6) &&
                         (theirs <= 1 || (seconds * 20 <= theirs && mebibytes[index] < 100));
        fmt::print("{:<34}{:>16}{:>14.9f}{:>10.1f}{:>10}{:>10}{:>6.0f}{}\n", row.title,
                   time > 0 ? fmt::format("{:.10g}", time) : "no fit", ratio, seconds * 1000,
                   row.publishedSeconds ? fmt::format("{:.2f}", theirs) : "-",
                   row.publishedSeconds > 1 ? fmt::format("{:.0f}", theirs / seconds) : "-", mebibytes[index],
                   met ? "" : "  MISSED");
        allMet = allMet && met;
    }
    return allMet;
}

/// Each row has the best plan that the search finds under its restriction. The simulator must agree within 5%.
bool compareSchedules()
{
    const std::filesystem::path examples = SHARDSCAPE_SOURCE_DIR "/examples";
    const auto network =
        std::make_shared<const Network>(readNetwork(examples / "networks/gpt2_xl.json", {.dims = {{"seq", 1024}}}));
    const auto system = std::make_shared<const System>(readSystem(examples / "gpu-servers-16.json").system);
    fmt::print("\nGPT-2 XL on 1,024 tokens, on 16 accelerators\n{:<7}{:<15}{:>11}{:>9}{:>12}{:>10}  {}\n", "Batch",
               "Schedule", "Samples /s", "2BW is", "Of planned", "Search s", "Plan");
    bool allMet = true;
    for (const std::int64_t batch : {64, 512}) {
        double doubleBuffered = 0;
        for (const std::string_view restriction : {"schedule=2bw", "schedule=1f1b", "schedule=gpipe", "max_stages=1"}) {
            const SearchResult result =
                testing::search(network, system, fmt::format("train global_batch={} {}", batch, restriction));
            if (!result.best) {
                throw std::runtime_error("a search found no plan");
            }
            const Metrics& metrics = result.best->metrics;
            const Pipeline& pipeline = required(result.best->plan.pipeline);
            const double agreement = pipeline.plannedPeriod / metrics.latency;
            const bool met = std::abs(agreement - 1) <= 0.05;
            doubleBuffered = doubleBuffered > 0 ? doubleBuffered : metrics.throughput;
            fmt::print("{:<7}{:<15}{:>11.1f}{:>8.2f}x{:>11.1f}%{:>10.2f}  {}{}\n", batch,
                       restriction.starts_with("schedule") ? nameOf(required(pipeline.training).order)
                                                           : "no pipelining",
                       metrics.throughput, doubleBuffered / metrics.throughput, agreement * 100, result.elapsed.value,
                       describePipeline(*network, pipeline), met ? "" : "  MISSED");
            allMet = allMet && met;
        }
    }
    return allMet;
}

} // namespace
} // namespace shardscape

int main(int argc, char** argv)
try {
    const std::filesystem::path folder = argc > 1 ? argv[1] : shardscape::testing::sharedPath("public");
    const bool hasProfiles = std::filesystem::exists(folder / "placement");
    if (!hasProfiles) {
        fmt::print("The published profiles are not in {}, so they are skipped.\n", folder.string());
    }
    const bool profilesMet = !hasProfiles || shardscape::compareWithPublished(folder);
    return shardscape::compareSchedules() && profilesMet ? 0 : 1;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
}
