#include "app/commands.h"
#include "app/interrupt.h"
#include "app/map_mode.h"
#include "app/map_text.h"
#include "app/terminal.h"
#include "core/base/file.h"
#include "core/base/format.h"
#include "core/export/result_json.h"
#include "core/export/subject.h"
#include "core/io/systems/system_file.h"
#include "core/plan/terminals.h"

#include <fmt/core.h>

namespace shardscape {
namespace {

/// Before the search, so that a long one is not wasted.
void checkSavePaths(const Arguments& arguments)
{
    std::vector<std::filesystem::path> inputs{arguments.input, arguments.system};
    std::ranges::transform(arguments.companions, std::back_inserter(inputs), &Companion::file);
    for (const auto& [output, what] : {std::pair(arguments.save, "session"), {arguments.saveSystem, "system"}}) {
        if (!output) {
            continue;
        }
        checkWritable(*output);
        for (const auto& input : inputs) {
            if (std::error_code absent; std::filesystem::equivalent(*output, input, absent)) {
                throw InputError(displayName(*output), "",
                                 fmt::format("is one of the inputs; save the {} under another name", what));
            }
        }
    }
    if (arguments.save && arguments.save == arguments.saveSystem) {
        throw InputError(displayName(*arguments.save), "", "cannot hold both the session and the system");
    }
}

Session readInputs(const Arguments& arguments)
{
    Session session{.network = std::make_shared<const Network>(readNetwork(arguments.input, arguments.network)),
                    .networkOptions = arguments.network,
                    .settings = arguments.search};
    auto [system, warnings] = readSystem(arguments.system);
    checkStations(*session.network, system, displayName(arguments.system));
    for (const Companion& given : arguments.companions) {
        Companion& companion = session.mix.companions.emplace_back(given);
        companion.network = readCompanion(arguments.network, [&](const NetworkOptions& options) {
            return std::make_shared<const Network>(readNetwork(given.file, options));
        });
        companion.file = lastingPath(given.file);
        checkStations(*companion.network, system, displayName(arguments.system));
    }
    session.system = std::make_shared<const System>(std::move(system));
    session.networkFile = lastingPath(arguments.input);
    session.systemFile = lastingPath(arguments.system);
    session.warnings = std::move(warnings);
    return session;
}

/// Says whether it succeeded, and otherwise why not.
bool tryToSave(const std::function<void()>& save)
{
    try {
        save();
        return true;
    } catch (const InputError& error) {
        printError(error.what());
        return false;
    }
}

SearchResult searchWithProgress(const Session& session, const std::stop_token& stop)
{
    ProgressLine progress;
    return search(session.request(), stop, [&](const SearchResult& now) {
        const auto figure = [](const Solution& best) {
            return best.plan.pipeline ? threeDigits(best.metrics.throughput) + " /s" : toText(best.metrics.latency);
        };
        progress.show(fmt::format("{:3.0f}%  {}{}", now.progress * 100, now.stage,
                                  now.best ? "; best so far " + figure(*now.best) : ""));
    });
}

void printMapping(const Session& session, bool asJson)
{
    if (!asJson) {
        printResult(mappingText(session));
        return;
    }
    const Fabric fabric(session.selectedSystem());
    JsonWriter json = resultWriter();
    writeMapping(json, session, fabric, evaluate(*session.network, fabric, session.selected->plan),
                 warningsOf(session));
    json.finish();
}

} // namespace

ExitStatus runMap(const Arguments& given)
{
    const Arguments arguments = withModeSettled(given);
    const InterruptWatch interrupt;
    checkSavePaths(arguments);
    Session session = readInputs(arguments);
    printWarnings(warningsOf(session));

    session.result = searchWithProgress(session, interrupt.token());
    session.selected = session.result.best;
    if (interrupt.token().stop_requested()) {
        session.searchState = SearchState::Stopped;
        printWarnings({warningsOf(session).back()});
    }
    if (!session.selected) {
        const auto& rejection = session.result.rejection;
        printError(rejection ? "no feasible plan: " + toText(*session.system, *rejection)
                             : "no plan was found in time");
        return ExitStatus::Failed;
    }

    // Each output is delivered even if another fails. A closed pipe ends the process, so it comes last.
    const bool hasSession = !arguments.save || tryToSave([&] { writeSession(*arguments.save, session); });
    const bool hasSystem = !arguments.saveSystem || tryToSave([&] {
        writeFile(*arguments.saveSystem, systemToText(*session.selectedSystem()));
    });
    printMapping(session, arguments.json);
    return hasSession && hasSystem ? ExitStatus::Done : ExitStatus::BadInput;
}

} // namespace shardscape
