#include "core/base/knee.h"
#include "tests/support/registry.h"

#include <QTest>

namespace shardscape {

class KneeTest : public QObject {
    Q_OBJECT

    static std::optional<std::size_t> knee(const std::vector<CostPair>& points) { return kneeOf(points); }

private slots:
    void theFrontDropsBeatenAndRepeatedPoints()
    {
        const std::vector<CostPair> points{{4, 1}, {2, 3}, {2, 2}, {1, 5}, {2, 2}, {5, 1}};
        QCOMPARE(frontOf(points), (std::vector<std::size_t>{3, 2, 0}));
    }

    void liesFarthestBelowTheChord()
    {
        // Scaled, the inner points are (0.1, 0.6), (0.3, 0.2) and (0.7, 0.1): 1 - x - y is 0.3, 0.5 and 0.2.
        QVERIFY(knee({{0, 10}, {1, 6}, {3, 2}, {7, 1}, {10, 0}}) == 2U);
        QVERIFY(knee({{7, 1}, {10, 0}, {0, 10}, {1, 6}, {3, 2}}) == 4U);
    }

    void doesNotDependOnUnitsOrSigns()
    {
        // The same front, with x times 1000 and y less 20. Unscaled, the least x + y would be at the first point.
        QVERIFY(knee({{0, -10}, {1000, -14}, {3000, -18}, {7000, -19}, {10000, -20}}) == 2U);
    }

    void beatenPointsDoNotStretchTheScale()
    {
        // If x were scaled by 100, 1 - x - y would be 0.77 at (3, 2) and 0.83 at (7, 1).
        QVERIFY(knee({{0, 10}, {3, 2}, {7, 1}, {10, 0}, {100, 10}}) == 1U);
    }

    void needsThreePointsAndABend()
    {
        QVERIFY(!knee({}));
        QVERIFY(!knee({{0, 1}, {1, 0}}));
        QVERIFY(!knee({{0, 1}, {1, 0}, {1, 1}}));
        QVERIFY(!knee({{0, 0.3}, {0.1, 0.2}, {0.2, 0.1}, {0.3, 0}}));
        QVERIFY(!knee({{0, 10}, {5, 4.9}, {10, 0}}));
        QVERIFY(!knee({{0, 10}, {8, 8}, {10, 0}})); // It bends away from the origin.
    }
};

SHARDSCAPE_TEST(KneeTest)

} // namespace shardscape

#include "knee_test.moc"
