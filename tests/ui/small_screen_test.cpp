#include "tests/support/clusters.h"
#include "tests/support/registry.h"
#include "tests/ui/driver.h"
#include "ui/look/legend.h"
#include "ui/look/painting.h"
#include "ui/look/theme.h"

#include <QHeaderView>
#include <QTreeWidget>

namespace shardscape::ui {

/// The driver's window has 1366 x 768 pixels.
class SmallScreenTest : public QObject {
    Q_OBJECT

    /// The first that is wider than its column, or out of view. Empty if there is none.
    static QString cutCell(const QTreeWidget& table)
    {
        for (int row = 0; row < table.topLevelItemCount(); ++row) {
            for (int column = 0; column < table.columnCount(); ++column) {
                QString text = table.topLevelItem(row)->text(column);
                if (textWidth(text, uiFont()) + 10 > table.columnWidth(column) ||
                    table.columnViewportPosition(column) + table.columnWidth(column) > table.viewport()->width()) {
                    return text;
                }
            }
        }
        return table.topLevelItemCount() > 0 ? "" : "the table is empty";
    }

private slots:
    void theTimelinesLegendKeepsEveryKey()
    {
        Driver user;
        user.train();
        auto* legend = user.open("Timeline")->findChild<Legend*>();
        QVERIFY(legend->isVisible() && legend->keys().size() >= 6);
        for (const int width : {legend->width(), 150}) {
            legend->setFixedWidth(width);
            QTest::qWait(1);
            QCOMPARE(legend->keyAreas().size(), legend->keys().size());
            for (const QRectF& area : legend->keyAreas()) {
                QVERIFY(QRectF(legend->rect()).contains(area));
            }
        }
    }

    void compareCutsOffNoCell()
    {
        Driver user;
        user.workspace.snapshots.keep();
        user.dropFile(user.writeFile("cluster.json", QByteArray::fromStdString(testing::clusterText(1))));
        user.waitFor([&] { return user.system().name == "Cluster"; }, "the cluster");
        user.settle();
        user.open("Compare");
        QTest::qWait(1);
        QCOMPARE(cutCell(*user.find<QTreeWidget>("compared totals")), "");
        user.click("other table");
        QTest::qWait(1);
        QCOMPARE(cutCell(*user.find<QTreeWidget>("changed layers")), "");

        user.window.resize(1920, 1080);
        QTest::qWait(1);
        QCOMPARE(cutCell(*user.find<QTreeWidget>("compared totals")), "");
        QCOMPARE(cutCell(*user.find<QTreeWidget>("changed layers")), "");
    }
};

SHARDSCAPE_TEST(SmallScreenTest)

} // namespace shardscape::ui

#include "small_screen_test.moc"
