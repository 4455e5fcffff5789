#include "ui/document/open_session.h"

#include "core/analysis/stored_plans.h"
#include "core/base/text.h"
#include "core/editing/layout.h"
#include "ui/look/text.h"

#include <QCryptographicHash>

namespace shardscape::ui {
namespace {

Study studyOf(const Session& session)
{
    System laidOut = *session.system;
    completeLayout(laidOut);
    Study study{
        .network = session.network, .settings = session.settings, .profile = session.profile, .mix = session.mix};
    study.source = {qt(session.networkFile), session.networkOptions, session.network, session.networkOptions};
    study.system = std::make_shared<const System>(std::move(laidOut));
    return study;
}

Snapshot prepareSnapshot(const SessionSnapshot& stored, std::vector<std::string>& warnings,
                         const Cancellation& cancellation)
{
    const Study study = studyOf(*stored.session);
    SearchResult result = stored.session->result;
    SchedulePtr schedule = makeSchedule(study.network, study.system, stored.session->selected, cancellation);
    if (const std::optional<std::string> fault = findStoredPlanFault(*schedule)) {
        warnings.push_back("In the snapshot " + inQuotes(stored.name) + ", " + *fault +
                           ". Its front was dropped, and its plan has the simulated figures.");
        const auto corrected = std::make_shared<Solution>(*schedule->solution);
        corrected->metrics = schedule->evaluation.metrics;
        schedule = makeSchedule(study.network, study.system, corrected, cancellation);
        result = {.best = corrected, .front = {corrected}};
    }
    const auto outcome = std::make_shared<const Outcome>(Outcome{study, std::move(result)});
    return {qt(stored.name), outcome, schedule, stored.overlaid};
}

void prepareOutcome(const Session& stored, OpenSession& open, const Cancellation& cancellation)
{
    const Study& study = open.saved.study;
    if (const SolutionPtr plan = stored.selected ? stored.selected : stored.result.best) {
        const SchedulePtr schedule = makeSchedule(study.network, study.system, plan, cancellation);
        if (const std::optional<std::string> fault = findStoredPlanFault(*schedule)) {
            open.warnings.push_back(distrustWarning(*fault));
            return;
        }
        open.saved.schedule = schedule;
    }
    open.saved.outcome = std::make_shared<const Outcome>(Outcome{study, stored.result});
    open.saved.stopped = stored.searchState == SearchState::Stopped;
    open.saved.unchecked = true;
}

} // namespace

QByteArray digestOf(std::string_view bytes)
{
    return QCryptographicHash::hash(QByteArrayView(bytes), QCryptographicHash::Sha1);
}

std::shared_ptr<OpenSession> prepareSession(SessionFile file, const Cancellation& cancellation)
{
    const Session& stored = file.session;
    auto open = std::make_shared<OpenSession>();
    open->warnings = std::move(file.warnings);
    open->saved.study = studyOf(stored);
    open->saved.selection = stored.selection;
    open->saved.frontAxes = stored.frontAxes;
    open->saved.sweep = open->sweep = stored.sweep;
    open->systemFile = stored.systemFile;
    open->systemWarnings = stored.warnings;
    open->systemAsRead = stored.system;
    open->systemAsShown = open->saved.study.system;
    if (stored.searchState != SearchState::NotRun) {
        prepareOutcome(stored, *open, cancellation);
    }
    for (const SessionSnapshot& snapshot : stored.snapshots) {
        open->snapshots.push_back(prepareSnapshot(snapshot, open->warnings, cancellation));
    }
    open->saved.snapshots = open->snapshots;
    open->chosenSnapshot = stored.chosenSnapshot;
    return open;
}

Session sessionOf(const Study& study)
{
    return {.network = study.network,
            .networkOptions = study.source.options,
            .system = study.system,
            .settings = study.settings,
            .searchState = SearchState::NotRun,
            .networkFile = study.source.path.toStdString(),
            .mix = study.mix};
}

std::string distrustWarning(const std::string& fault)
{
    return "The session's plans were dropped and searched for again: " + fault +
           ". The file was edited, or another release wrote it.";
}

} // namespace shardscape::ui
