#include "core/base/file.h"
#include "core/base/required.h"
#include "tests/support/errors.h"
#include "tests/support/registry.h"
#include "tests/ui/driver.h"
#include "ui/look/text.h"
#include "ui/pipeline/profile_page.h"
#include "ui/views/gantt_view.h"

#include <QTreeWidget>

namespace shardscape::ui {

class PipelinesTest : public QObject {
    Q_OBJECT

private slots:
    void throughputIsOneChoice()
    {
        Driver user;
        const double alone = user.schedule().metrics().throughput;
        user.choose("batch", "Batch 1");
        user.settle();
        user.choose("objective", "Maximise throughput");
        user.settle();
        QVERIFY(user.schedule().plan().pipeline && !user.schedule().plan().pipeline->training);
        QVERIFY(user.schedule().metrics().throughput > alone);
        user.open("Stages");
        QCOMPARE(user.find<QTreeWidget>("stages")->topLevelItemCount(),
                 std::ssize(required(user.schedule().plan().pipeline).stages));
    }

    void theTimelineShowsPassesAndBubbles()
    {
        Driver user;
        user.train();
        const Schedule& schedule = user.schedule();
        const Pipeline& pipeline = required(schedule.plan().pipeline);
        QCOMPARE(required(pipeline.training).microbatches, 3);
        auto* view = user.find<GanttView>();
        const QImage picture = view->grab().toImage();
        const auto& tasks = schedule.evaluation.graph.tasks;
        for (const Pass pass : {Pass::Forward, Pass::Backward}) {
            const auto task = std::ranges::find_if(
                tasks, [&](const Task& one) { return one.pass == pass && one.kind == TaskKind::Compute; });
            const QRectF box = view->chart()->boxOf(TaskId(task - tasks.begin()));
            QCOMPARE(picture.pixelColor(qRound(box.right()) - 4, qRound(box.top()) + 2).rgb(),
                     (pass == Pass::Forward ? theme().compute : theme().better).rgb());
            VERIFY_CONTAINS(QString::fromStdString(view->chart()->timeline().describe(TaskId(task - tasks.begin()))),
                            pass == Pass::Forward ? "Forward pass of microbatch 1" : "Backward pass of microbatch 1");
            // Nothing can compute before the first input has arrived.
            QCOMPARE(picture.pixelColor(qRound(view->chart()->area.left()), qRound(box.top()) + 2).rgb(),
                     blend(theme().card, theme().muted, 0.16).rgb());
        }
    }

    void theCanvasMarksEachStage()
    {
        Driver user;
        user.train();
        auto solution = std::make_shared<Solution>(*user.schedule().solution);
        Plan& plan = solution->plan;
        plan.configuration[NodeId(1)] = plan.configuration[NodeId(2)] = DesignId(0);
        required(plan.pipeline).stages.assign(2, {});
        for (const LayerId layer : plan.shards.ids()) {
            if (int& stage = required(plan.pipeline).stageOf[layer]; stage >= 0) {
                stage = layer.value < 3 ? 0 : 1;
                plan.shards[layer] = {.devices = {NodeId(2 - stage)}};
                required(plan.pipeline).stages[stage].replicas = {{NodeId(2 - stage)}};
            }
        }
        const SchedulePtr schedule = makeSchedule(user.workspace.document.study(), solution);
        const SystemScene scene = makeSystemScene(user.canvas()->scene().system, schedule.get());
        QVERIFY(!scene.nodes[NodeId(0)].stage && scene.nodes[NodeId(1)].stage == 1 &&
                scene.nodes[NodeId(2)].stage == 0);
    }

    void aSessionKeepsItsTraining()
    {
        Driver user;
        user.train();
        const Plan plan = user.schedule().plan();
        const QString path = user.saveAs("training.shardscape");
        Driver other(Driver::Start::Blank);
        other.dropFile(path);
        other.settle();
        QVERIFY(other.workspace.explorer.isRecalled() && other.schedule().plan() == plan);
        QCOMPARE(countOf(other.workspace.document.study(), "global_batch").value_or(0), 3);
    }

    void aProfileOpensLikeANetwork()
    {
        Driver user(Driver::Start::Blank);
        user.dropFile(Driver::example("profiles/two-towers.json"));
        auto* page = user.window.findChild<ProfilePage*>();
        const auto planned = [&] { user.waitFor([&] { return page->isVisible() && page->plan(); }, "a plan"); };
        planned();
        // The CPU tokenises and embeds. That leaves 17.5 of compute, and 0.25 to bring the embeddings in.
        user.type("Devices", "1");
        user.type("Device memory", "1 GB");
        planned();
        VERIFY_CONTAINS(user.find<QLabel>("verdict")->text(), "17.75");
        QCOMPARE(user.find<QTreeWidget>("profile stages")->topLevelItem(1)->text(0), "Stage 2: 2-8");

        user.click("export profile");
        user.chooseFile("plan.html");
        const QString report = user.folder.filePath("plan.html");
        user.waitFor([&] { return QFile::exists(report); }, "the report");
        VERIFY_CONTAINS(qt(readFile(nativePath(report))), "--devices 1");

        user.window.activateWindow();
        user.type("CPUs", "0");
        planned();
        VERIFY_CONTAINS(user.find<QLabel>("verdict")->text(), "do not support node 0");
    }

    void aSessionKeepsAProfileWithItsMachine()
    {
        QByteArray saved;
        {
            Driver user(Driver::Start::Blank);
            user.dropFile(Driver::example("profiles/two-towers.json"));
            user.waitFor([&] { return user.window.findChild<ProfilePage*>()->isVisible(); }, "the profile");
            user.type("Devices", "1");
            user.type("Device memory", "1 GB");
            saved = QByteArray::fromStdString(readFile(nativePath(user.saveAs("towers"))));
        }
        Driver user(Driver::Start::Blank);
        user.dropFile(user.writeFile("towers.shardscape", saved));
        auto* page = user.window.findChild<ProfilePage*>();
        user.waitFor([&] { return page->isVisible() && page->plan(); }, "a plan");
        VERIFY_CONTAINS(user.find<QLabel>("verdict")->text(), "17.75");
        QVERIFY(!user.window.isWindowModified());
        QCOMPARE(sessionToText(user.workspace.sessions.current()), saved.toStdString());
        user.type("Devices", "2");
        QVERIFY(user.window.isWindowModified());
        user.dropFile(user.writeFile("small.json", pairSystemText()));
        user.waitFor([&] { return !page->isVisible(); }, "the workbench");
        QVERIFY(!user.workspace.sessions.current().profile);
    }
};

SHARDSCAPE_TEST(PipelinesTest)

} // namespace shardscape::ui

#include "pipelines_test.moc"
