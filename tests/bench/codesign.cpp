// Co-design and sweeps on two threads: their speed, their memory, and the gain over the library's fixed designs.

#include "core/base/file.h"
#include "core/base/format.h"
#include "core/base/required.h"
#include "core/drivers/codesign/design_space.h"
#include "core/drivers/sweep/sweep_table.h"
#include "core/editing/edits.h"
#include "core/io/systems/library.h"
#include "core/io/systems/system_file.h"
#include "core/present/codesign_words.h"
#include "tests/bench/measure.h"
#include "tests/support/parameters.h"
#include "tests/support/studies.h"

#include <fmt/core.h>

namespace shardscape {
namespace {

const std::filesystem::path examples = std::filesystem::path(SHARDSCAPE_SOURCE_DIR) / "examples";

Study resNetOn(const System& system, const std::string& options)
{
    return testing::ask(std::make_shared<const Network>(readNetwork(examples / "networks/resnet50.onnx")),
                        std::make_shared<const System>(system), "threads=2 " + options);
}

System openStudy()
{
    return readSystem(examples / "codesign.json").system;
}

/// The study's designs and memories, in the sockets of a system whose links are far slower.
System onSlowLinks()
{
    const System study = openStudy();
    System system = readSystem(examples / "two-groups.json").system;
    system.designs = study.designs;
    for (const NodeId socket : system.accelerators()) {
        system.nodes[socket].designs = {DesignId(0)};
        system.nodes[socket].ranges = study.nodes.back().ranges;
    }
    return system;
}

/// What one search of each candidate would take, from a sample of them.
double secondsWithoutBounds(Study study, std::int64_t candidates)
{
    constexpr int sampled = 20;
    const DesignSpace space(study);
    study.solver.method = Method::Exact;
    const double milliseconds = millisecondsOf([&] {
        for (const LayoutId layout : space.layouts().ids()) {
            const SearchControl control{.cache = makeSearchCache()};
            for (int position = 0; position < sampled; ++position) {
                study.system = std::make_shared<const System>(
                    space.build(space.candidateOf(layout, space.firstAssignment(position))));
                std::ignore = run(study, control);
            }
        }
    });
    return milliseconds / 1000 / sampled / static_cast<double>(space.layouts().size()) *
           static_cast<double>(candidates);
}

void timeCoDesign(const std::string& name, const System& system, const std::string& options)
{
    std::fflush(stdout);
    const double mebibytes = peakMemoryOf([&] {
        const Study study = resNetOn(system, options);
        SearchResult result;
        const double milliseconds = millisecondsOf([&] { result = run(study); });
        const CoDesignCounts& counts = required(result.counts);
        fmt::print("| {} | {} | {} | {} | {} | {} | {} | ", name, counts.designs, counts.candidates(), counts.mapped,
                   counts.leftOver, toText(Seconds{milliseconds / 1000}),
                   options.empty() ? toText(Seconds{secondsWithoutBounds(study, counts.candidates())}) : "");
        std::fflush(stdout);
    });
    fmt::print("{:.0f} MiB |\n", mebibytes);
}

void timeCoDesigns()
{
    fmt::print("| ResNet-50 | Designs | Candidates | Mapped | Left over | Search | Without bounds | Peak memory |\n");
    fmt::print("| --- | --- | --- | --- | --- | --- | --- | --- |\n");
    timeCoDesign("Latency", openStudy(), "");
    timeCoDesign("Latency, on the links of two-groups.json", onSlowLinks(), "");
    timeCoDesign("Latency within 120 mm²", openStudy(), "max_area=120mm2");
    timeCoDesign("Latency within 30 W", openStudy(), "max_power=30W");
    timeCoDesign("Throughput within 120 mm²", openStudy(), "objective=throughput max_area=120mm2");
    timeCoDesign("Training within 120 mm²", openStudy(), "train max_area=120mm2");
}

void timeSweep(int points, const std::string& method)
{
    const auto file = std::filesystem::temp_directory_path() / fmt::format("shardscape-bench-{}.json", ::getpid());
    const auto table = std::filesystem::path(file).replace_extension(".csv");
    writeFile(file, fmt::format(
                        R"({{"network": "{0}/networks/resnet50.onnx", "system": "{0}/two-groups.json", "method": "{1}",
        "axes": [{{"field": "link.bandwidth", "of": "peer links", "from": "3 Gb/s", "to": "300 Gb/s", "steps": {2}, "scale": "log"}}]}})",
                        examples.string(), method, points));
    const auto start = std::chrono::steady_clock::now();
    const double mebibytes = peakMemoryOf([&] { runSweep(readSweep(file), {.table = table, .threads = 2}); });
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    fmt::print("| {} | {} | {} | {:.1f} MiB |\n", points, method, toText(Seconds{taken.count()}), mebibytes);
    std::filesystem::remove(file);
    std::filesystem::remove(table);
}

void timeSweeps()
{
    fmt::print("| Points | Method | Whole sweep | Peak memory |\n| --- | --- | --- | --- |\n");
    timeSweep(100, "exact");
    timeSweep(1000, "exact");
    timeSweep(100, "auto");
}

/// The study's sockets and memories, with every design of the window's library in place of the open one.
System withLibraryDesigns()
{
    System system = openStudy();
    system.designs.clear();
    for (const NodeKit& kit : builtInKits()) {
        system.designs.insert(system.designs.end(), kit.designs.begin(), kit.designs.end());
    }
    std::ranges::transform(partsLibrary().accelerators, std::back_inserter(system.designs),
                           &LibraryAccelerator::design);
    for (const NodeId socket : system.accelerators()) {
        for (const DesignId design : system.designs.ids()) {
            setOffered(system.nodes[socket].designs, design, true);
        }
    }
    return system;
}

/// The library's best template, with its shape, its dataflow and the study's other fields open.
System withOpenArray()
{
    System system = openStudy();
    Design& design = system.designs.front();
    design.engine = Engine("array");
    design.ranges.erase(testing::parameterWithKey("vector"));
    setValues(design, testing::parameterWithKey("rows"), {8, 16, 32, 64, 128});
    setValues(design, testing::parameterWithKey("cols"), {8, 16, 32, 64, 128});
    setValues(design, testing::parameterWithKey("dataflow"), {0, 1, 2});
    return system;
}

void measureGains()
{
    fmt::print("| Objective | Designs | Chips | Area | Result | Gain |\n| --- | --- | --- | --- | --- | --- |\n");
    for (const std::string_view objective : {"latency", "throughput", "training"}) {
        const auto bestWithin = [&](double area, const System& system) {
            return run(resNetOn(system, fmt::format("objective={} max_area={}mm2", objective, area))).best;
        };
        const SolutionPtr fixed = bestWithin(120, withLibraryDesigns());
        const auto print = [&](const char* designs, const Solution& plan) {
            const Metrics& own = plan.metrics;
            fmt::print("| {} | {} | {} | {} | {} | {:.2f}× |\n", objective, designs, chipsText(*plan.hardware->system),
                       toText(own.area),
                       objective == "latency" ? toText(own.latency) : threeDigits(own.throughput) + " /s",
                       own.throughput / fixed->metrics.throughput);
        };
        print("library", *fixed);
        print("open array", *bestWithin(fixed->metrics.area.value, withOpenArray()));
        print("the study", *bestWithin(fixed->metrics.area.value, openStudy()));
    }
}

} // namespace
} // namespace shardscape

int main(int argc, char** argv)
try {
    using namespace shardscape;
    const std::string_view wanted = argc > 1 ? argv[1] : "";
    // The gains come last, as a process that has threads cannot fork.
    for (const auto& [name, part] :
         {std::pair("speed", &timeCoDesigns), {"sweep", &timeSweeps}, {"gain", &measureGains}}) {
        if (wanted.empty() || wanted == name) {
            part();
            fmt::print("\n");
        }
    }
} catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    return 1;
}
