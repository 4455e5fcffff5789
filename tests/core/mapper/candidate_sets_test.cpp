#include "core/hardware/clusters.h"
#include "core/mapper/space/candidate_sets.h"
#include "core/mapper/space/forks.h"
#include "tests/support/paper_models.h"
#include "tests/support/registry.h"

#include <QTest>

namespace shardscape::testing {

class CandidateSetsTest : public QObject {
    Q_OBJECT

    static std::vector<std::vector<NodeId>> coreSets(const PaperSystem& hardware)
    {
        DeviceSetPool pool;
        std::vector<std::vector<NodeId>> sets;
        for (const DeviceSet* set : findCandidateSets(Fabric(hardware.build()), pool).core) {
            sets.push_back(set->devices());
        }
        return sets;
    }

private slots:
    void slowLinksPartClusters()
    {
        PaperSystem hardware;
        const DesignId design = hardware.design(1);
        const auto a = hardware.group(2, {design}, 4, 1);
        const auto b = hardware.group(3, {design}, 4, 1);
        QCOMPARE(findClusters(hardware.system), (std::vector{a, b}));
    }

    void withOneClassOfLinksOnlyDesignsPartClusters()
    {
        PaperSystem hardware;
        const DesignId design = hardware.design(1);
        const NodeId first = hardware.group(1, {design}, 1, 1)[0];
        const NodeId other = hardware.group(1, {hardware.design(2)}, 1, 1)[0];
        const NodeId second = hardware.group(1, {design}, 1, 1)[0];
        QCOMPARE(findClusters(hardware.system), (std::vector<std::vector<NodeId>>{{first, second}, {other}}));
    }

    void aMeshHalvesIntoRectanglesTowardTheHost()
    {
        PaperSystem hardware;
        const auto at = hardware.mesh(4, 4, {hardware.design(1)}, 1);
        const auto sets = coreSets(hardware);
        QCOMPARE(sets.size(), 5U);
        QCOMPARE(sets[0], std::vector{at[0]});
        QCOMPARE(sets[2], (std::vector{at[0], at[1], at[4], at[5]}));
    }

    void unlikeHalvesAreBothKept()
    {
        PaperSystem hardware;
        const auto nodes = hardware.group(2, {hardware.design(1)}, 4, 1);
        hardware.system.nodes[nodes[1]].memory = {1};
        QCOMPARE(coreSets(hardware), (std::vector<std::vector<NodeId>>{{nodes[0]}, {nodes[1]}, nodes}));
    }

    void forksAreBranchesWithNoPathBetweenThem()
    {
        PaperNetwork paper;
        const LayerId stem = paper.conv(paper.input({2, 2, 2}), 2);
        const LayerId residual = paper.sum(stem, paper.conv(stem, 2)); // A skip connection is no branch.
        const LayerId left = paper.conv(residual, 2);
        const LayerId right = paper.conv(residual, 2);
        const LayerId leftAgain = paper.conv(left, 2);
        paper.output(paper.sum(leftAgain, right));
        const auto network = paper.build();
        const std::vector<Fork> forks = findForks(*network, LayerGraph(*network));
        QCOMPARE(forks.size(), 1U);
        QCOMPARE(forks[0].branches, (std::vector<std::vector<LayerId>>{{left, leftAgain}, {right}}));
    }
};

SHARDSCAPE_TEST(CandidateSetsTest)

} // namespace shardscape::testing

#include "candidate_sets_test.moc"
