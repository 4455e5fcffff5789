// The time to open a session of ResNet-152, and to write each of its exports. Exits with 1 if a target is missed.

#include "core/io/systems/system_file.h"
#include "tests/bench/measure.h"
#include "ui/report/exporter.h"

#include "core/drivers/run.h"
#include <QTemporaryDir>
#include <fmt/core.h>

namespace shardscape {
namespace {

constexpr double openingTargetMs = 300;
constexpr double reportTargetMs = 3000;

void saveSearchOn(const std::string& system, const std::filesystem::path& file)
{
    const std::filesystem::path sources = SHARDSCAPE_SOURCE_DIR;
    Session session;
    session.study.network = std::make_shared<const Network>(readNetwork(sources / "tests/bench/resnet152.onnx"));
    session.study.system = std::make_shared<const System>(readSystem(sources / "examples" / system).system);
    session.result = run(session.study);
    session.selected = session.result.best;
    writeSession(file, session);
}

/// Prints one row, and says whether the work is within its target.
bool timeRow(const std::string& name, std::optional<double> targetMs, const std::filesystem::path& file,
             const std::function<void()>& work)
{
    const double elapsed = millisecondsOf(work);
    const bool met = elapsed < targetMs.value_or(INFINITY);
    fmt::print("| {} | {:.0f} ms | {} | {} KiB |\n", name, elapsed,
               targetMs ? fmt::format("{} ms{}", *targetMs, met ? "" : ", MISSED") : "",
               std::filesystem::file_size(file) / 1024);
    return met;
}

bool measureSession(const std::string& system, const std::filesystem::path& folder)
{
    const std::filesystem::path file = folder / "resnet152.shardscape";
    saveSearchOn(system, file);
    fmt::print("| ResNet-152 on {} | Time | Target | File |\n|---|---|---|---|\n", system);
    bool met = timeRow("Open, and simulate the selected plan", openingTargetMs, file,
                       [&] { static_cast<void>(makeExportSubject(readSession(file).session, file)); });
    for (const std::string name : {"report.pdf", "report.html", "tasks.csv", "run.trace.json"}) {
        const ExportRequest request{folder / name};
        const auto target = name.starts_with("report") ? std::optional(reportTargetMs) : std::nullopt;
        met &= timeRow("Open, and write " + name, target, request.file,
                       [&] { ui::writeExport(makeExportSubject(readSession(file).session, file, request), request); });
    }
    return met;
}

} // namespace
} // namespace shardscape

int main(int argc, char** argv)
{
    bool met = false;
    try {
        const QTemporaryDir folder;
        shardscape::ui::runWithoutDisplay([&] {
            met = shardscape::measureSession(argc > 1 ? argv[1] : "two-groups.json", folder.path().toStdString());
        });
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
    }
    return met ? 0 : 1;
}
