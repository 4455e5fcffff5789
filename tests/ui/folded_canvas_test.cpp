#include "core/base/file.h"
#include "tests/support/clusters.h"
#include "tests/support/errors.h"
#include "tests/support/registry.h"
#include "tests/ui/driver.h"
#include "ui/look/text.h"

namespace shardscape::ui {

class FoldedCanvasTest : public QObject {
    Q_OBJECT

    static void openCluster(Driver& user, int servers)
    {
        user.dropFile(user.writeFile("cluster.json", QByteArray::fromStdString(testing::clusterText(servers))));
        user.waitFor([&] { return user.system().name == "Cluster"; }, "the cluster");
        user.settle();
    }

private slots:
    void theLargestSystemIsFourBoxesThatEditAllTheirCopies()
    {
        Driver user(Driver::Start::Blank);
        openCluster(user, 8192);
        QCOMPARE(user.canvas()->scene().shownNodes.size(), 4U);
        QCOMPARE(user.canvas()->scene().frames.at(0).title, "server × 8,192");
        QVERIFY(!user.find<QPushButton>("fold groups")->isEnabled());

        user.clickNode("server0.gpu0");
        user.type("Memory", "3 GB");
        QCOMPARE(std::ranges::count(user.system().nodes, Bytes{3e9}, &Node::memory), 65'536);
        user.clickLink("spine", "server0.nic");
        user.type("Latency", "7 us");
        QCOMPARE(std::ranges::count(user.system().links, Seconds{7e-6}, &Link::latency), 8192);

        user.dropKit("Systolic array", {40, 40});
        QCOMPARE(user.system().accelerators().size(), 65'536U);
        VERIFY_CONTAINS(qt(user.workspace.document.warnings().at(0)), "limit of 65,536 accelerators");

        const std::string saved = readFile(nativePath(user.saveAs("cluster")));
        QVERIFY(saved.size() < 4000);
        QVERIFY(*parseSession(saved, "").session.study.system == user.system());
    }

    void aStackShowsThePlanAndUnfolds()
    {
        Driver user;
        openCluster(user, 5);
        const SystemScene& scene = user.canvas()->scene();
        const SystemScene::NodeShape& gpus = scene.nodes[required(user.system().findNode("server0.gpu0"))];
        QCOMPARE(gpus.copies, 40U);
        QCOMPARE(static_cast<int>(gpus.used), user.schedule().metrics().accelerators);

        user.click("fold groups");
        QCOMPARE(scene.shownNodes.size(), 47U);
        QVERIFY(scene.frames.empty() && user.workspace.explorer.state() != Explorer::State::Searching);
        user.click("fold groups");
        const QRect box = user.boxOf("server0.gpu0");
        Driver::drag(user.canvas(), {box.right(), box.center().y()}, user.boxOf("host").center());
        QCOMPARE(user.system().links.size(), 46U + 40);
    }
};

SHARDSCAPE_TEST(FoldedCanvasTest)

} // namespace shardscape::ui

#include "folded_canvas_test.moc"
