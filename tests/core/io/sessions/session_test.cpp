#include "core/base/file.h"
#include "core/base/required.h"
#include "core/drivers/sweep/sweep_grid.h"
#include "core/io/sessions/session.h"
#include "core/io/sessions/stored_plans.h"
#include "tests/core/verify/draws.h"
#include "tests/support/errors.h"
#include "tests/support/paths.h"
#include "tests/support/registry.h"
#include "tests/support/studies.h"

#include <QTest>

#include <limits>

namespace shardscape {
namespace {

std::string versionOneSession()
{
    return readFile(testing::sourcePath("tests/fixtures/version-1.shardscape"));
}

Session drawSession(int seed)
{
    testing::Draws draws(seed);
    Network network = draws.network(4);
    network.layers.at(1).name = " <b>=1+1, \"层\"\n";
    network.layers.at(1).fused.push_back({"Clip", {{"bounds", {0.1, std::numeric_limits<double>::infinity()}}}});
    const System system = draws.system(8);
    const auto best = std::make_shared<Solution>(
        Solution{draws.plan(network, system), {{0.1}, 10, {0.3}, {3}, {7}, {9}, {1e9}, 2}, {0.2}});
    const auto other = std::make_shared<Solution>(Solution{draws.plan(network, system)});
    Study study =
        testing::ask(std::make_shared<Network>(network), std::make_shared<System>(system),
                     "objective=price max_latency=0.1s max_area=2mm2 max_power=3W max_price=4 max_accelerators=5");
    study.reading = {{{"seq", 128}}, {{"image", {1, 3}}}, 4, 8};
    study.solver = {.method = Method::WholeLayer,
                    .pins = {{"conv", {{"a1", "a2"}, {{1, 1, 2, 1, 1, 1}}, Sharing::Weights}}},
                    .seed = UINT64_MAX,
                    .timeLimit = Seconds{1.5}};
    return {study,
            {.best = best,
             .front = {best, other},
             .comparators = {{Method::Baseline, other}},
             .floor = {0.01},
             .provenOptimal = true},
            other};
}

/// Two snapshots on one network, which is not the session's own, and all else that the window adds.
Session drawWindowSession()
{
    Session session = drawSession(1);
    session.searchState = SearchState::Stopped;
    session.networkFile = "/models/层.onnx";
    session.systemFile = "rack.json";
    session.warnings = {"rack.json: unknown key"};
    session.result.dominated = {session.result.best->metrics, {}};
    session.result.history = {{{0.25}, session.result.best->metrics}};
    session.snapshots = {{"<before>", std::make_shared<Session>(drawSession(2)), false},
                         {"again", std::make_shared<Session>(drawSession(2))}};
    session.chosenSnapshot = 1;
    session.selection = {"conv", {"a0", "a1"}, {{"a0", "host"}}};
    session.frontAxes = {.x = &commonMetrics()[2], .logY = true};
    return session;
}

Session reopened(const Session& session)
{
    const std::string text = sessionToText(session);
    const SessionFile file = parseSession(text, "s.shardscape");
    if (!file.warnings.empty() || sessionToText(file.session) != text) {
        throw std::runtime_error("the session did not come back as it was");
    }
    return file.session;
}

qsizetype changedLines(const Session& before, const Session& after)
{
    const auto linesOf = [](const Session& session) {
        return QString::fromStdString(sessionToText(session)).split('\n');
    };
    const QStringList was = linesOf(before);
    const QStringList is = linesOf(after);
    const auto head = std::ranges::mismatch(was, is).in1 - was.begin();
    const auto tail = std::mismatch(was.rbegin(), was.rend(), is.rbegin(), is.rend()).first - was.rbegin();
    return std::max(was.size(), is.size()) - head - tail;
}

} // namespace

class SessionTest : public QObject {
    Q_OBJECT

private slots:
    void aCoDesignOfVersionOneOpensWhole()
    {
        const auto [session, warnings] =
            readSession(testing::sourcePath("tests/fixtures/version-1-codesign.shardscape"));
        QVERIFY(warnings.empty() && session.study.system->hasOpenFields());
        QCOMPARE(session.study.mix.companions.at(0).weight, 3.0);
        QCOMPARE(required(session.result.counts).designs, 4);
        QCOMPARE(session.result.dedicated.size(), 2U);
        QCOMPARE(required(required(session.selectedSystem()->designs.front().technology).fpga).dsps, 900);
        QCOMPARE(session.sweep->grid.axes.at(0).values.at(1).number, 2e9);
        QCOMPARE(session.sweep->points.size(), 2U);
        Session checked = session;
        const Resimulation found = resimulate(checked, PlansToCheck::All);
        QVERIFY(!found.correction && !found.overflow);
        QCOMPARE(sessionToText(parseSession(sessionToText(session), "again").session), sessionToText(session));
    }

    void keepsEverything()
    {
        for (int seed = 0; seed < 20; ++seed) {
            const Session saved = drawSession(seed);
            const std::string text = sessionToText(saved);
            const auto [opened, warnings] = parseSession(text, "s.shardscape");
            QVERIFY(warnings.empty());
            QCOMPARE(*opened.study.network, *saved.study.network);
            QCOMPARE(*opened.study.system, *saved.study.system);
            QCOMPARE(opened.study.reading, saved.study.reading);
            QCOMPARE(opened.study.goal, saved.study.goal);
            QCOMPARE(opened.study.solver, saved.study.solver);
            QCOMPARE(opened.selected->plan, saved.selected->plan);
            QCOMPARE(opened.result.best->metrics, saved.result.best->metrics);
            QCOMPARE(opened.result.front.at(1), opened.selected);
            QCOMPARE(opened.result.comparators.at(Method::Baseline), opened.selected);
            QCOMPARE(sessionToText(opened), text);
        }
    }

    void keepsSnapshotsAndWhatTheWindowShows()
    {
        const Session saved = drawWindowSession();
        const Session opened = reopened(saved);
        QCOMPARE(opened.searchState, SearchState::Stopped);
        QCOMPARE(opened.networkFile, saved.networkFile);
        QCOMPARE(opened.systemFile, saved.systemFile);
        QCOMPARE(opened.warnings, saved.warnings);
        QCOMPARE(opened.result.dominated, saved.result.dominated);
        QCOMPARE(opened.result.history.at(0).elapsed.value, 0.25);
        QCOMPARE(opened.selection, saved.selection);
        QCOMPARE(opened.frontAxes, saved.frontAxes);
        QCOMPARE(opened.chosenSnapshot, 1U);
        QCOMPARE(opened.snapshots.at(0).name, "<before>");
        QVERIFY(!opened.snapshots.at(0).overlaid && opened.snapshots.at(1).overlaid);
        const Session& snapshot = *opened.snapshots.at(1).session;
        QCOMPARE(*snapshot.study.network, *saved.snapshots.at(1).session->study.network);
        QCOMPARE(snapshot.selected->plan, saved.snapshots.at(1).session->selected->plan);
        QCOMPARE(snapshot.study.network, opened.snapshots.at(0).session->study.network); // It was stored once.
    }

    void keepsWorkInProgress()
    {
        System system = *drawSession(0).study.system;
        system.links.clear();
        system.nodes.back().designs.clear();
        for (const System& draft : {system, System{}}) {
            const Session opened =
                reopened({.study = {.system = std::make_shared<System>(draft)}, .searchState = SearchState::NotRun});
            QCOMPARE(*opened.study.system, draft);
            QVERIFY(!opened.study.network && !opened.selected && opened.searchState == SearchState::NotRun);
        }
    }

    void keepsWhyThereIsNoPlan()
    {
        Session session = drawSession(0);
        session.selected = nullptr;
        const Breach dear{{&metric::price, Relation::AtMost, 20}, 30};
        const Breach slow{{&metric::throughput, Relation::AtLeast, 8}, 7};
        for (const Rejection& why : {Rejection(OutOfMemory{NodeId(2), {3e9}, {1e9}}), Rejection(OverLimits{{dear}}),
                                     Rejection(OverLimits{{dear, slow}})}) {
            session.result = {.rejection = why};
            QCOMPARE(toText(*session.study.system, required(reopened(session).result.rejection)),
                     toText(*session.study.system, why));
        }
    }

    void aSmallEditChangesOneLine()
    {
        const Session before = drawWindowSession();
        Session after = before;
        System moved = *before.study.system;
        moved.nodes.back().position = Position{20, 40};
        after.study.system = std::make_shared<System>(moved);
        QCOMPARE(changedLines(before, after), 1);
        after = before;
        after.selected = before.result.best;
        QCOMPARE(changedLines(before, after), 1);
        after = before;
        after.snapshots.front().name = "renamed";
        QCOMPARE(changedLines(before, after), 1);
    }

    void refusesEveryTruncation()
    {
        const std::string text = sessionToText(drawWindowSession());
        for (std::size_t length = 0; length < text.size() - 1; length += 211) {
            VERIFY_REFUSED(parseSession(text.substr(0, length), "cut.shardscape"), "cut.shardscape");
        }
    }

    void refusesDamagedAdditions()
    {
        const QString text = QString::fromStdString(sessionToText(drawWindowSession()));
        const auto open = [&](const char* from, const char* to) {
            return parseSession(QString(text).replace(from, to).toStdString(), "s.shardscape");
        };
        VERIFY_REFUSED(open("\"chosen_snapshot\": 1", "\"chosen_snapshot\": 2"), "chosen_snapshot: expected");
        VERIFY_REFUSED(open("\"network\": 1", "\"network\": 2"), "snapshots[1].network: expected");
        VERIFY_REFUSED(open("\"selected\": 1,", ""), "snapshots[0]: has no selected plan");
        VERIFY_REFUSED(open("\"energy_j\": [0.3, 0]", "\"energy_j\": [0.3]"), "dominated.energy_j: expected 2");
        VERIFY_REFUSED(open("\"x\": \"energy_j\"", "\"x\": \"charm\""), "front_axes.x");
    }

    void aStoredPlanIsKeptAndSimulatedAgain()
    {
        const Session stored = parseSession(versionOneSession(), "s.shardscape").session;
        Session session = stored;
        QVERIFY(!resimulate(session, PlansToCheck::All).correction);
        QCOMPARE(session.selected->metrics.latency, stored.selected->metrics.latency);

        System edited = *stored.study.system;
        std::ranges::for_each(edited.links, [](Link& link) { link.latency += Seconds{1}; });
        session.study.system = std::make_shared<System>(edited);
        const Resimulation slower = resimulate(session, PlansToCheck::Selected);
        VERIFY_CONTAINS(required(slower.correction).c_str(), "latency is given as");
        QVERIFY(!slower.overflow && !session.result.provenOptimal);
        QCOMPARE(session.selected->plan, stored.selected->plan);
        QCOMPARE(session.result.best, session.selected);
        QCOMPARE(session.result.front.size(), stored.result.front.size());
        for (const SolutionPtr& plan : session.result.front) {
            QVERIFY(plan->metrics.latency > Seconds{2}); // The input crosses a link, and so does the output.
        }

        edited.nodes[required(edited.findNode("a0"))].memory = {16};
        session.study.system = std::make_shared<System>(edited);
        VERIFY_CONTAINS(required(resimulate(session, PlansToCheck::Selected).overflow).c_str(),
                        "on 'a0', which has 16 B");
    }

    void opensAndVerifiesVersion1()
    {
        const auto [session, warnings] = parseSession(versionOneSession(), "s.shardscape");
        QVERIFY(warnings.empty());
        QCOMPARE(sessionToText(session), versionOneSession());
        // The topology was "stem, 18, 18, 3, 3, 8, 16, 1" and "head, 16, 16, 1, 1, 16, 8, 1".
        QCOMPARE(session.study.network->macs(), 16 * 16 * 9 * 8 * 16 + 16 * 16 * 16 * 8);
        QCOMPARE(
            session.study.regime->verify(*session.study.network, Fabric(session.study.system), session.selected->plan)
                .fault,
            std::nullopt);
    }

    void refusesDamage_data()
    {
        QTest::addColumn<QString>("from");
        QTest::addColumn<QString>("to");
        QTest::addColumn<QString>("message");
        const auto row = [](const char* from, const char* to, const char* message) {
            QTest::newRow(message) << from << to << message;
        };
        row("\"version\": 1", "\"version\": 3", "use a newer Shardscape");
        row("shardscape-session", "shardscape-system", "is not a session");
        row("\"selected\": 0", "\"selected\": 99", "search.selected: expected");
        row("\"split\": {\"H\": 2}", "\"split\": {\"H\": 3}", "is not a valid plan: layer 'stem'");
        row("\"layer\": \"head\"", "\"layer\": \"tail\"", "expected 'head'");
        row("\"producer\": 1", "\"producer\": 2", "does not come before it");
        row("\"K\": 16", "\"K\": 17", "not as long as its axis");
        row("\"shape\": [1, 8, 18, 18]", "\"shape\": [1, 8, 18, 19]", "does not fit what feeds it");
        row("\"kernel\": [1, 3, 3]", "\"kernel\": [1, 3000000000, 3000000000]", "limit of 2^62");
    }

    void refusesDamage()
    {
        QFETCH(QString, from);
        QFETCH(QString, to);
        QFETCH(QString, message);
        QString text = QString::fromStdString(versionOneSession());
        QVERIFY(text.contains(from));
        VERIFY_REFUSED(
            parseSession(text.replace(text.lastIndexOf(from), from.size(), to).toStdString(), "s.shardscape"), message);
    }
};

SHARDSCAPE_TEST(SessionTest)

} // namespace shardscape

#include "session_test.moc"
