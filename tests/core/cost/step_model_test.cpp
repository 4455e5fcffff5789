#include "core/cost/step_model.h"
#include "core/cost/tile_cost.h"
#include "tests/support/paper_models.h"
#include "tests/support/registry.h"

#include <QTest>

namespace shardscape::testing {

class StepModelTest : public QObject {
    Q_OBJECT

private slots:
    void aTileRereadsWhatDoesNotStayInTheBuffer()
    {
        // Input 16 x 4 x 4 x 2 = 512 B, weights 32 x 16 x 2 = 1024 B, output 1024 B. With b = 256:
        // min(1024 + 512 x 4, 512 + 1024 x 2) = 2560 B of reads. The 8192 MACs take 8192 s / 8, DRAM 3584 s.
        PaperNetwork paper;
        const Layer& conv = paper[paper.conv(paper.input({16, 4, 4}), 32)];
        const Design design{.engine = Engine("tiled", {4, 2, 4, 4}), .clock = {1}, .buffer = {512}};
        const TileCost cost = tileCost(conv, conv.wholeLoops(), {.memoryBandwidth = {1}}, design);
        QCOMPARE(cost.engineTime.value, 1024.0);
        QCOMPARE(cost.dramBytes.value, 3584.0);
        QCOMPARE(cost.time.value, 3584.0);
    }

    void aRooflineReadsOnceAndPaysItsLaunch()
    {
        // 512 + 1024 + 1024 B at the attained 2 B/s is 1280 s, above the 8192 / 8 s of compute.
        PaperNetwork paper;
        const Layer& conv = paper[paper.conv(paper.input({16, 4, 4}), 32)];
        const Design design{.engine = Engine("roofline", {8, 2, 5})};
        QCOMPARE(tileCost(conv, conv.wholeLoops(), {.memoryBandwidth = {4}}, design).time.value, 1285.0);
    }

    void aRowSplitExchangesOnlyItsHalo()
    {
        PaperNetwork paper;
        paper.output(paper.conv(paper.conv(paper.input({1, 8, 8}), 4), 4, 3));
        PaperSystem hardware;
        const auto nodes = hardware.group(2, {hardware.design(1)}, 2, 1);
        const Shard rows{.devices = nodes, .split = splitOf({{Loop::H, 2}})};
        const auto network = paper.build();
        // In: 4 x 8 x 2 B. First layer: 4 x 32 MACs. Halo: 4 x 8 x 2 B at 2 B/s. Second: 4 x 4 x 32 x 9. Out: 4 x 32 x
        // 2 B.
        const StepCost cost =
            stepCost(*network, Fabric(hardware.build()), planOf(*network, hardware.system, {rows, rows}));
        COMPARE_NEAR(cost.time.value, 64.0 + 128 + 32 + 4608 + 256);
    }

    void aRingSumsFasterThanDirectSendsAlongALine()
    {
        // Eight in a line keep one 2-byte sum each. Directly, 4 x 4 cross the middle link; a ring takes 7 rounds of
        // one.
        PaperNetwork paper;
        const LayerId conv = paper.conv(paper.input({8, 1, 1}), 8);
        PaperSystem hardware;
        Shard shard{.devices = hardware.mesh(1, 8, {hardware.design(1)}, 1), .split = splitOf({{Loop::C, 8}})};
        const Fabric fabric(hardware.build());
        Traffic traffic(fabric);
        QCOMPARE(reductionCost(Tiling(paper[conv], shard), traffic).time.value, 32.0);
        shard.reduction = Reduction::Ring;
        QCOMPARE(reductionCost(Tiling(paper[conv], shard), traffic).time.value, 14.0);
    }
};

SHARDSCAPE_TEST(StepModelTest)

} // namespace shardscape::testing

#include "step_model_test.moc"
