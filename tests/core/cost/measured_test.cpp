#include "core/cost/floor.h"
#include "core/cost/tile_cost.h"
#include "core/io/networks/scalesim.h"
#include "core/io/systems/system_file.h"
#include "tests/support/paths.h"
#include "tests/support/registry.h"

#include <QTest>

#include <cmath>
#include <fmt/core.h>

namespace shardscape {
namespace {

Network matricesOf(int m, int n, int k)
{
    return parseScaleSim(fmt::format("Layer,M,N,K\nx,{},{},{}", m, n, k), "");
}

double timeOfMatrices(const Design& design, int m, int n, int k)
{
    const Layer layer = matricesOf(m, n, k).layers.at(1);
    return tileCost(layer, layer.wholeLoops(), {.memoryBandwidth = {1e12}}, design).time.value;
}

} // namespace

class MeasuredTest : public QObject {
    Q_OBJECT

private slots:
    void aMeasuredShapeTakesItsMeasuredTime()
    {
        const Design file = readSystem(testing::sourcePath("tests/fixtures/version-1.json")).system.designs.at(5);
        QCOMPARE(timeOfMatrices(file, 100, 200, 300), 12e-6);
        const Design clocked{.engine = Engine("tiled", {4, 4, 2, 2}),
                             .clock = {1e12},
                             .buffer = {512},
                             .measurements = {{64, 32, 48, {0.25}}, {70, 32, 48, {0.5}}}};
        QCOMPARE(timeOfMatrices(clocked, 64, 32, 48), 0.25);
    }

    void interpolatesTheRatioToTheFallback()
    {
        // At 1 GMAC/s the fallback takes m ms. The measurements take 2 and 8 times that, so half way it is 4 times.
        const Design design{.engine = Engine("roofline", {1e9}),
                            .measurements = {{100, 1000, 1000, {0.2}}, {400, 1000, 1000, {3.2}}}};
        QCOMPARE(timeOfMatrices(design, 200, 1000, 1000), 0.8);
    }

    void fadesIntoTheFallback()
    {
        // The ratio of 4 holds for two octaves, is its own root after three, and is gone after four.
        const Design design{.engine = Engine("roofline", {1e9}), .measurements = {{100, 1000, 1000, {0.4}}}};
        QCOMPARE(timeOfMatrices(design, 400, 1000, 1000), 4 * 0.4);
        QCOMPARE(timeOfMatrices(design, 800, 1000, 1000), 2 * 0.8);
        QCOMPARE(timeOfMatrices(design, 1600, 1000, 1000), 1.6);
    }

    void theFloorAllowsForTimesThatBeatTheFallback()
    {
        const Design design{.engine = Engine("roofline", {1e9}), .measurements = {{100, 1000, 1000, {0.01}}}};
        const System system{.designs = {design}, .nodes = {{.designs = {DesignId(0)}, .memoryBandwidth = {1e10}}}};
        QVERIFY(std::abs(latencyFloor(matricesOf(100, 1000, 1000), system).value - 0.01) < 1e-9);
    }
};

SHARDSCAPE_TEST(MeasuredTest)

} // namespace shardscape

#include "measured_test.moc"
