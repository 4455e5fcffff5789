#include "core/base/required.h"
#include "tests/support/paper_models.h"
#include "tests/support/registry.h"
#include "tests/support/studies.h"

#include <QTest>

namespace shardscape::testing {

class WidePlansTest : public QObject {
    Q_OBJECT

    static SolutionPtr bestBy(Method method, const PaperNetwork& paper, const PaperSystem& hardware)
    {
        return run({.network = paper.build(), .system = hardware.build(), .solver = {.method = method}}).best;
    }

    /// Products of a vector with square matrices.
    static PaperNetwork chainOf(int layers, std::int64_t width)
    {
        PaperNetwork paper;
        LayerId last = paper.input({width, 1, 1});
        for (int layer = 0; layer < layers; ++layer) {
            last = paper.conv(last, width);
        }
        paper.output(last);
        return paper;
    }

private slots:
    void aSharedShardHidesTheExchangeBehindCompute()
    {
        // Half a vector is 64 B, and takes 64 s to send. Half a layer is 2048 MACs, and takes 256 s. Exclusive shards
        // stop for one exchange per layer; a ring does it during the first 128 s. Half a vector also comes and goes.
        const PaperNetwork paper = chainOf(3, 64);
        PaperSystem hardware;
        hardware.group(2, {hardware.design(8)}, 1, 1);
        COMPARE_NEAR(bestBy(Method::Exact, paper, hardware)->metrics.latency.value, 64.0 + 3 * (256 + 64) + 64);
        const SolutionPtr best = bestBy(Method::Auto, paper, hardware);
        COMPARE_NEAR(best->metrics.latency.value, 64.0 + 3 * 256 + 64);
        QCOMPARE(best->plan.shards[LayerId(2)].sharing, Sharing::Input);
    }

    void unevenPartsLetUnlikeAcceleratorsFinishTogether()
    {
        // 4096 MACs at rates of 3 and 1: the fast one alone beats an even split, and parts of 3 : 1 beat both.
        const PaperNetwork paper = chainOf(1, 64);
        PaperSystem hardware;
        hardware.group(1, {hardware.design(3)}, 1e12, 1e12);
        hardware.group(1, {hardware.design(1)}, 1e12, 1e12);
        COMPARE_NEAR(bestBy(Method::Exact, paper, hardware)->metrics.latency.value, 4096.0 / 3);
        const SolutionPtr best = bestBy(Method::Auto, paper, hardware);
        COMPARE_NEAR(best->metrics.latency.value, 4096.0 / 4);
        const Shard& shard = best->plan.shards[LayerId(1)];
        const bool fastComesFirst = shard.devices.front() == NodeId(1);
        QCOMPARE(shard.cuts, (std::vector<std::int64_t>{0, fastComesFirst ? 48 : 16, 64}));
    }

    void branchesRunSideBySide()
    {
        // Two layers of 4096 MACs that cannot be split.
        PaperNetwork paper;
        const LayerId input = paper.input({64, 1, 1});
        const LayerId left = paper.conv(input, 64);
        const LayerId right = paper.conv(input, 64);
        paper[left].splittable = paper[right].splittable = PerLoop<bool>::filled(false);
        paper.output(paper.sum(left, right));
        PaperSystem hardware;
        hardware.group(2, {hardware.design(1)}, 1e12, 1e12);
        COMPARE_NEAR(bestBy(Method::Exact, paper, hardware)->metrics.latency.value, 8192.0);
        COMPARE_NEAR(bestBy(Method::Auto, paper, hardware)->metrics.latency.value, 4096.0);
    }

    void oneClusterCanMixDesigns()
    {
        // One layer has 64 output channels and the next 64 input channels, each in a shape that cannot be split.
        // The right design takes 1 cycle, and the wrong one 64.
        PaperNetwork paper;
        const LayerId widening = paper.conv(paper.input({1, 1, 1}), 64);
        const LayerId narrowing = paper.conv(widening, 1);
        paper[widening].splittable = PerLoop<bool>::filled(false);
        paper.output(narrowing);
        PaperSystem hardware;
        const DesignId wide = hardware.system.designs.add({"wide", Engine("tiled", {64, 1, 1, 1}), {1}, {4096}});
        const DesignId deep = hardware.system.designs.add({"deep", Engine("tiled", {1, 64, 1, 1}), {1}, {4096}});
        hardware.group(2, {wide, deep}, 1e12, 1e12);
        COMPARE_NEAR(bestBy(Method::Exact, paper, hardware)->metrics.latency.value, 65.0);
        COMPARE_NEAR(bestBy(Method::Auto, paper, hardware)->metrics.latency.value, 2.0);
    }

    void threeOfFourSuitThreeChannels()
    {
        PaperNetwork paper;
        paper.output(paper.conv(paper.input({1, 1, 1}), 3));
        PaperSystem hardware;
        hardware.group(4, {hardware.design(1)}, 1e12, 1e12);
        COMPARE_NEAR(bestBy(Method::Exact, paper, hardware)->metrics.latency.value, 2.0);
        COMPARE_NEAR(bestBy(Method::Auto, paper, hardware)->metrics.latency.value, 1.0);
    }

    void partialSumsTakeTheCheapestWay()
    {
        // Along a line of eight, direct sends put 16 sums on the middle link, and a ring 7.
        PaperSystem hardware;
        hardware.mesh(1, 8, {hardware.design(1)}, 1);
        const SearchResult result =
            search(chainOf(1, 8).build(), hardware.build(), "method=exact pin=layer1=n1,n2,n3,n4,n5,n6,n7,n8:C8");
        QCOMPARE(result.best->plan.shards[LayerId(1)].reduction, Reduction::Ring);
    }

    void layersAreDealtOutWhenOneAcceleratorCannotHoldThem()
    {
        // Four layers of 8 KiB against 20 KiB of memory. Compute is free and links are slow, so the best plan runs two
        // layers on each accelerator, and sends the 128 B vector in, across and out.
        PaperNetwork paper = chainOf(4, 64);
        for (int layer = 1; layer <= 4; ++layer) {
            paper[LayerId(layer)].splittable = PerLoop<bool>::filled(false);
        }
        PaperSystem hardware;
        hardware.group(2, {hardware.design(1e15)}, 1, 1, 20480);
        const SolutionPtr best = bestBy(Method::Auto, paper, hardware);
        COMPARE_NEAR(best->metrics.latency.value, 3 * 128.0);
        QVERIFY(best->metrics.peakMemory.value <= 20480);
    }

    void weightsAreCutUpWhenCopiesDoNotFit()
    {
        // 8 KiB of weights meet 8 KiB of memory, so tiles can't each have a copy. Sharding or sharing them uses the
        // fast links between the accelerators; streaming would cross the slow ones.
        PaperNetwork paper;
        const LayerId conv = paper.conv(paper.input({64, 4, 1}), 64);
        paper.output(conv);
        PaperSystem hardware;
        hardware.group(4, {hardware.design(1e15)}, 1e12, 1, 8192);
        const SolutionPtr best = bestBy(Method::Auto, paper, hardware);
        // Each host link brings one row of 128 B, and takes one back.
        COMPARE_NEAR(best->metrics.latency.value, 256.0);
        QVERIFY(!best->plan.shards[conv].streamed);
        QVERIFY(best->metrics.peakMemory.value <= 8192);
    }

    void onlyTheWeightsThatDoNotFitAreStreamed()
    {
        PaperSystem hardware;
        hardware.group(1, {hardware.design(1e15)}, 1, 1, 29000);
        for (const Method method :
             {Method::Auto, Method::Exact, Method::Baseline, Method::WholeLayer, Method::Genetic}) {
            // Three layers of 8192 B stay, with room for the vectors and two pieces of at most 29000 / 16 B.
            QCOMPARE(std::ranges::count(bestBy(method, chainOf(4, 64), hardware)->plan.shards, true, &Shard::streamed),
                     1);
        }
    }

    void severalSmallLayersStreamRatherThanOneLargeOne()
    {
        // Four layers of 8 KiB and one of 128 KiB meet 152 KiB. Streaming small ones makes room, buffers included.
        PaperNetwork paper;
        LayerId last = paper.input({64, 1, 1});
        for (int layer = 0; layer < 4; ++layer) {
            last = paper.conv(last, 64);
        }
        const LayerId large = paper.conv(last, 1024);
        paper.output(large);
        PaperSystem hardware;
        hardware.group(1, {hardware.design(1e15)}, 1, 1, 152 * 1024);
        QVERIFY(!bestBy(Method::Auto, paper, hardware)->plan.shards[large].streamed);
    }

    void whenNothingFitsTheShortfallIsNamed()
    {
        // Even with its weights streamed, the layer needs its input, its output and two pieces of 128 B each.
        PaperSystem hardware;
        hardware.group(1, {hardware.design(1)}, 1, 1, 200);
        const SearchResult result = search(chainOf(1, 64).build(), hardware.build());
        QVERIFY(!result.best);
        QCOMPARE(
            toText(hardware.system, required(result.rejection)),
            "No plan found fits in memory: in the closest, 'n1' needs 512 B and has 200 B, so it is short by 312 B.");
    }
};

SHARDSCAPE_TEST(WidePlansTest)

} // namespace shardscape::testing

#include "wide_plans_test.moc"
