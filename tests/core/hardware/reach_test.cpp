#include "core/hardware/reach.h"
#include "tests/support/registry.h"

#include <QTest>

#include <random>

namespace shardscape {

class ReachTest : public QObject {
    Q_OBJECT

private slots:
    void agreesWithTheTransitiveClosure()
    {
        constexpr int count = 9;
        for (unsigned seed = 0; seed < 200; ++seed) {
            std::mt19937 random(seed);
            System system;
            std::array<std::array<bool, count>, count> joined{};
            for (int a = 0; a < count; ++a) {
                system.nodes.add({.forwards = random() % 2 == 0});
                joined.at(a).at(a) = true;
                for (int b = 0; b < a; ++b) {
                    if (random() % 4 == 0) {
                        system.links.add({{NodeId(a), NodeId(b)}});
                        joined.at(a).at(b) = joined.at(b).at(a) = true;
                    }
                }
            }
            // Warshall's algorithm, through the nodes that forward.
            for (int via = 0; via < count; ++via) {
                for (int pair = 0; system.nodes[NodeId(via)].forwards && pair < count * count; ++pair) {
                    auto& from = joined.at(pair / count);
                    from.at(pair % count) = from.at(pair % count) || (from.at(via) && joined.at(via).at(pair % count));
                }
            }
            const Reach reach(system);
            for (int pair = 0; pair < count * count; ++pair) {
                QCOMPARE(reach.connects(NodeId(pair / count), NodeId(pair % count)),
                         joined.at(pair / count).at(pair % count));
            }
        }
    }
};

SHARDSCAPE_TEST(ReachTest)

} // namespace shardscape

#include "reach_test.moc"
