// Frame times of the views on large inputs, the longest stall of the event loop during searches, and the time to open a
// session.
// Exits with 1 if a target is missed. Without a display, it draws off screen with the same software renderer.

#include "core/editing/topologies.h"
#include "ui/canvas/canvas.h"
#include "ui/main_window.h"
#include "ui/views/front_pages.h"
#include "ui/views/gantt_view.h"
#include "ui/views/result_page.h"

#include <QApplication>
#include <QElapsedTimer>
#include <QSettings>
#include <QTemporaryDir>
#include <QTest>
#include <fmt/core.h>

#include "core/drivers/run.h"
#include <random>

namespace shardscape::ui {
namespace {

constexpr double frameTargetMs = 16;
constexpr double stallTargetMs = 50;
constexpr double openingTargetMs = 300;
constexpr QSize viewSize(1280, 600);

double lapMs(QElapsedTimer& timer)
{
    const double elapsed = static_cast<double>(timer.nsecsElapsed()) / 1e6;
    timer.start();
    return elapsed;
}

/// Shows that the frames that were timed were really painted.
class PaintCounter : public QObject {
public:
    std::size_t count = 0;

protected:
    bool eventFilter(QObject* /*watched*/, QEvent* event) override
    {
        count += event->type() == QEvent::Paint ? 1 : 0;
        return false;
    }
};

/// Zooms in, pans both ways and zooms out by keys, three times over. A frame lasts from the key until all is painted.
bool measureFrames(const std::string& name, QWidget& view, QWidget& surface, int zoomSteps)
{
    const QByteArray keys = (QByteArray(zoomSteps, 'w') + "ddddaaaa" + QByteArray(zoomSteps, 's')).repeated(3);
    QTest::qWait(100);
    PaintCounter painted;
    surface.installEventFilter(&painted);
    std::vector<double> times;
    QElapsedTimer timer;
    for (const char key : keys) {
        timer.start();
        QTest::keyClick(&view, key);
        QApplication::processEvents();
        times.push_back(lapMs(timer));
    }
    std::ranges::sort(times);
    fmt::print("{:<44} median {:5.1f} ms, slowest {:5.1f} ms of {} frames\n", name, times[times.size() / 2],
               times.back(), painted.count);
    return times.back() < frameTargetMs && painted.count >= times.size();
}

System meshOf(int side)
{
    System system;
    const Link link{.bandwidth = {32e9}, .latency = {2e-8}};
    addTopology(system, {Topology::Mesh, side, side, builtInKits().at(4), link, link, false}, {});
    return system;
}

SchedulePtr baselineOf(const std::string& networkFile, const System& system)
{
    const Study study{.network = std::make_shared<const Network>(
                          readNetwork(SHARDSCAPE_SOURCE_DIR "/examples/networks/" + networkFile)),
                      .system = std::make_shared<const System>(system),
                      .solver = {.method = Method::Baseline}};
    return makeSchedule(study, run(study).best);
}

bool measureTimeline()
{
    const SchedulePtr schedule = baselineOf("resnet101.onnx", meshOf(8));
    Selection selection;
    GanttView view(selection);
    view.resize(viewSize);
    view.showSchedule(schedule);
    view.show();
    const std::size_t tasks = schedule->evaluation.graph.tasks.size();
    const bool folded = measureFrames(fmt::format("Timeline, {} tasks", tasks), view, view, 14);
    view.toggleAllGroups();
    view.toggleAllGroups();
    view.findChild<QScrollBar*>()->setValue(viewSize.height());
    return measureFrames("Timeline, the tracks of its links", view, view, 14) && folded && tasks >= 100'000;
}

bool measureFront()
{
    std::mt19937 random(1);
    std::uniform_real_distribution<double> spread(0.1, 1);
    const auto outcome = std::make_shared<Outcome>();
    for (int point = 0; point < 10'000; ++point) {
        const Metrics metrics{
            .latency = {spread(random) / 100}, .energy = {spread(random)}, .area = {spread(random) * 500}};
        if (point % 10 == 0) {
            outcome->result.front.push_back(std::make_shared<Solution>(Solution{.metrics = metrics}));
        } else {
            outcome->result.dominated.push_back(metrics);
        }
    }
    Plot plot;
    plot.resize(viewSize);
    const FrontAxes axes{&metric::area, &metric::latency, &metric::energy};
    plot.setContent(chart::frontChart({.present = {&outcome->result}, .axes = axes}));
    plot.show();
    return measureFrames("Front, 10000 points", plot, plot, 6);
}

bool measureCanvas()
{
    Workspace workspace;
    workspace.document.openSystem({meshOf(16), {}}, {});
    workspace.document.editSettings({}, [](SolverSettings& settings) { settings.method = Method::Baseline; });
    workspace.loader.open({":/examples/networks/alexnet.onnx"});
    Canvas canvas(workspace);
    canvas.resize(viewSize);
    canvas.show();
    const bool planned = QTest::qWaitFor(
        [&] { return workspace.explorer.schedule() && workspace.explorer.state() == Explorer::State::Finished; },
        120'000);
    workspace.advisor.stop();
    QTest::qWait(1000);
    return measureFrames("Canvas, 256 accelerators with a plan", canvas, canvas, 8) && planned;
}

/// The longest gap between the ticks of a 1 ms timer, from opening the network until the search has ended.
bool measureStall(const QString& network, const QString& system)
{
    MainWindow window;
    window.resize(1920, 1080);
    window.show();
    Workspace& workspace = window.workspace();
    workspace.loader.open({":/examples/" + system});
    QTest::qWait(500);

    double longest = 0;
    QElapsedTimer gap;
    QTimer ticks;
    QEventLoop loop;
    QTimer quitting;
    QObject::connect(&quitting, &QTimer::timeout, &loop, &QEventLoop::quit);
    QObject::connect(&ticks, &QTimer::timeout, [&] {
        longest = std::max(longest, lapMs(gap));
        const SchedulePtr& schedule = workspace.explorer.schedule();
        if (workspace.explorer.state() == Explorer::State::Finished && schedule &&
            schedule->solution == workspace.explorer.selectedPlan()) {
            if (quitting.interval() > 100) {
                quitting.start(100);
            }
        }
    });
    QTimer stopping;
    QObject::connect(&stopping, &QTimer::timeout, &workspace.explorer, &Explorer::stop);
    stopping.start(60'000);
    quitting.start(70'000);
    ticks.start(1);
    gap.start();
    workspace.loader.open({":/examples/networks/" + network});
    loop.exec();
    fmt::print("{:<44} longest stall {:5.1f} ms\n", (network + " on " + system).toStdString(), longest);
    return longest < stallTargetMs && workspace.explorer.schedule();
}

/// From asking the window for the file until its plan has been painted. The slowest of five windows counts.
bool measureOpening()
{
    Session session;
    session.study.network =
        std::make_shared<const Network>(readNetwork(SHARDSCAPE_SOURCE_DIR "/tests/bench/resnet152.onnx"));
    session.study.system =
        std::make_shared<const System>(readSystem(SHARDSCAPE_SOURCE_DIR "/examples/two-groups.json").system);
    session.result = run(session.study);
    session.selected = session.result.best;
    const QTemporaryDir folder;
    const QString path = folder.filePath("resnet152.shardscape");
    writeSession(path.toStdString(), session);

    double slowest = 0;
    bool recalled = true;
    for (int round = 0; round < 5; ++round) {
        MainWindow window;
        window.resize(1920, 1080);
        window.show();
        QTest::qWait(200);
        QElapsedTimer timer;
        timer.start();
        window.openFiles({path});
        while (window.workspace().loader.isBusy()) {
            QApplication::processEvents(QEventLoop::WaitForMoreEvents);
        }
        QApplication::processEvents();
        window.repaint();
        slowest = std::max(slowest, lapMs(timer));
        recalled = recalled && window.workspace().explorer.isRecalled() && window.workspace().explorer.schedule();
    }
    fmt::print("{:<44} slowest {:5.1f} ms\n",
               fmt::format("Opening a ResNet-152 session of {} plans", session.result.front.size()), slowest);
    return slowest < openingTargetMs && recalled;
}

} // namespace
} // namespace shardscape::ui

int main(int argc, char** argv)
{
    if (!qEnvironmentVariableIsSet("DISPLAY") && !qEnvironmentVariableIsSet("QT_QPA_PLATFORM")) {
        qputenv("QT_QPA_PLATFORM", "offscreen");
    }
    const QApplication application(argc, argv);
    const QTemporaryDir settings;
    QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, settings.path());
    qputenv("XDG_STATE_HOME", settings.filePath("state").toLocal8Bit());
    namespace ui = shardscape::ui;
    ui::applyTheme(ui::lightTheme());
    const std::array met{ui::measureTimeline(),
                         ui::measureFront(),
                         ui::measureCanvas(),
                         ui::measureOpening(),
                         ui::measureStall("resnet101.onnx", "two-groups.json"),
                         ui::measureStall("densenet121.onnx", "mesh-64.json")};
    return std::ranges::count(met, false) == 0 ? 0 : 1;
}
