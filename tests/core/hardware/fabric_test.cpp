#include "core/hardware/clusters.h"
#include "core/hardware/fabric.h"
#include "core/hardware/node_order.h"
#include "tests/support/large_machines.h"
#include "tests/support/paper_models.h"
#include "tests/support/registry.h"

#include <QTest>

#include <set>

namespace shardscape::testing {

class FabricTest : public QObject {
    Q_OBJECT

private slots:
    void takesTheWidestPathBeforeTheShortest()
    {
        PaperSystem paper;
        const auto nodes = paper.group(2, {paper.design(1)}, 1, 10);
        const Fabric fabric(paper.build());
        QCOMPARE(fabric.path(nodes[0], nodes[1]), (std::vector{nodes[0], PaperSystem::host, nodes[1]}));
    }

    void takesTheFewestHopsAmongEquallyWidePaths()
    {
        // The host's links bound both ways to the second accelerator, so the fast link between the two is no help.
        PaperSystem paper;
        const auto nodes = paper.group(2, {paper.design(1)}, 10, 1);
        const Fabric fabric(paper.build());
        QCOMPARE(fabric.path(PaperSystem::host, nodes[1]), (std::vector{PaperSystem::host, nodes[1]}));
    }

    void crossesAMeshAlongTheRowFirst()
    {
        PaperSystem paper;
        const auto at = paper.mesh(3, 3, {paper.design(1)}, 1);
        const Fabric fabric(paper.build());
        QCOMPARE(fabric.path(at[0], at[8]), (std::vector{at[0], at[1], at[2], at[5], at[8]}));
        QCOMPARE(fabric.path(at[8], at[0]), (std::vector{at[8], at[7], at[6], at[3], at[0]}));
    }

    void oneFasterLinkDoesNotDrawTheTrafficOfMany()
    {
        // Three links of 2 carry 6 between them. A way round them must offer more than that.
        for (const auto& [faster, isTaken] : {std::pair(4.0, false), std::pair(8.0, true)}) {
            PaperSystem paper;
            const auto nodes = paper.group(3, {paper.design(1)}, 32, 2);
            paper.system.links.front().bandwidth = {faster};
            const Fabric fabric(paper.build());
            QCOMPARE(fabric.path(PaperSystem::host, nodes[2]).size(), isTaken ? 3U : 2U);
        }
    }

    void routesRestOnNeitherTheOrderNorTwoPercent()
    {
        const auto pathsIn = [](const System& system) {
            const Fabric fabric(std::make_shared<const System>(system));
            std::set<std::vector<std::string>> paths;
            for (const NodeId source : system.nodes.ids()) {
                for (const NodeId target : system.nodes.ids()) {
                    std::vector<std::string> names;
                    std::ranges::for_each(fabric.path(source, target),
                                          [&](NodeId node) { names.push_back(system.nodes[node].name); });
                    paths.insert(names);
                }
            }
            return paths;
        };
        const System mesh = chipletMesh(4, 5);
        for (int seed = 0; seed < 10; ++seed) {
            Random random(seed);
            System other = reordered(mesh, random);
            std::ranges::for_each(other.links, [&](Link& link) { link.bandwidth.value *= random.between(1, 1.02); });
            QVERIFY(pathsIn(other) == pathsIn(mesh));
            QCOMPARE(findClusters(other).size(), 1U);
        }
    }

    void aMeshWithScatteredNamesIsStillTakenRowByRow()
    {
        constexpr int side = 6;
        for (int seed = 0; seed < 10; ++seed) {
            Random random(seed);
            System mesh = chipletMesh(side, side);
            for (const NodeId node : mesh.accelerators()) {
                mesh.nodes[node].name = fmt::format("c{}", random.next());
            }
            const std::vector<NodeId> order = nodesInOrder(mesh);
            // The host's corner comes first. Whichever way the rows run, a step along one is a fixed step in the ids.
            const int along = order[2].value - order[1].value;
            QVERIFY(along == 1 || along == side);
            for (int place = 0; place < side * side; ++place) {
                QCOMPARE(order[place + 1].value - 1, place % side * along + place / side * (side + 1 - along));
            }
        }
    }

    void addsUpLatenciesAlongTheRoute()
    {
        PaperSystem paper;
        const DesignId design = paper.design(1);
        const NodeId near = paper.accelerator({design});
        const NodeId far = paper.accelerator({design});
        paper.link(PaperSystem::host, near, 1, 2);
        paper.link(near, far, 1, 3);
        QCOMPARE(Fabric(paper.build()).route(far, PaperSystem::host).latency.value, 5.0);
    }
};

SHARDSCAPE_TEST(FabricTest)

} // namespace shardscape::testing

#include "fabric_test.moc"
