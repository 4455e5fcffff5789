#include "core/base/required.h"
#include "core/drivers/batch/batch_search.h"
#include "core/study/trade_off.h"
#include "tests/support/paper_models.h"
#include "tests/support/registry.h"
#include "tests/support/studies.h"

#include <QTest>

namespace shardscape::testing {

class OpenBatchTest : public QObject {
    Q_OBJECT

    /// A sample is 16 MACs, at 16 a second, after a launch of `launch` seconds. So a batch of b takes b + launch
    /// seconds.
    static Study oneChip(double launch, const std::string& options)
    {
        PaperNetwork paper;
        paper.output(paper.conv(paper.input({4, 1, 1}), 4));
        PaperSystem hardware;
        const DesignId design = hardware.system.designs.add(
            {.name = "d", .engine = Engine("roofline", {16, PaperSystem::unlimited, launch})});
        hardware.group(1, {design}, 1, PaperSystem::unlimited);
        return ask(paper.build(), hardware.build(), "regime=single " + options);
    }

private slots:
    void theLargestBatchWithinALatencyIsFoundInFewTries_data()
    {
        QTest::addColumn<int>("batch");
        for (const int batch : {1, 2, 37, 64, 191}) {
            QTest::addRow("%d", batch) << batch;
        }
    }

    void theLargestBatchWithinALatencyIsFoundInFewTries()
    {
        QFETCH(int, batch);
        const Study study = oneChip(500, fmt::format("maximise=throughput_per_s max_latency={}.5s", 500 + batch));
        const SearchResult result = run(study);
        QCOMPARE(result.best->metrics.batch, batch);
        COMPARE_NEAR(result.best->metrics.throughput, batch / (500.0 + batch));
        QVERIFY(result.batches.size() < 20 && !result.cutShort && !findBatchDoubt(study, result));
        QVERIFY(marginsOf(study, result, *result.best).at(0).ifEased);
    }

    void theSmallestBatchThatMeetsARateIsFound()
    {
        // b / (b + 100) passes 0.429 between 75 and 76.
        const SearchResult result = run(oneChip(100, "minimise=latency_s limit=throughput_per_s>=0.429"));
        QCOMPARE(result.best->metrics.batch, 76);
    }

    void hardwareThatWillDoOnlyBetweenTwoDoublesIsFound()
    {
        // The cheap chip takes b + 100 s, so it keeps both limits only from 76 to 90. The dear one keeps them at any
        // batch.
        Study study = oneChip(100, "minimise=area_mm2 limit=throughput_per_s>=0.429 max_latency=190.5s");
        PaperSystem hardware;
        for (const auto& [engine, area] : {std::pair(Engine("roofline", {1e4}), 9.0),
                                           {Engine("roofline", {16, PaperSystem::unlimited, 100}), 1.0}}) {
            const DesignId design = hardware.system.designs.add(
                {.name = fmt::format("d{}", area), .engine = engine, .area = SquareMillimetres{area}});
            hardware.group(1, {design}, 1, PaperSystem::unlimited);
        }
        study.system = hardware.build();
        const Metrics best = run(study).best->metrics;
        QCOMPARE(best.area.value, 1.0);
        QVERIFY(best.batch >= 76 && best.batch <= 90);
    }

    void aBestBatchAtTheEndOfTheRangeIsInDoubt()
    {
        const Study study = oneChip(1e5, "maximise=throughput_per_s");
        const SearchResult result = run(study);
        QCOMPARE(result.best->metrics.batch, 4096);
        QVERIFY(required(findBatchDoubt(study, result)).find("--max-batch") != std::string::npos);
    }

    void aTimeLimitLeavesAPlanThatIsMarkedAsCutShort()
    {
        const SearchResult result = run(oneChip(500, "maximise=throughput_per_s time_limit=1e-9"));
        QVERIFY(result.best && result.cutShort);
    }
};

SHARDSCAPE_TEST(OpenBatchTest)

} // namespace shardscape::testing

#include "batch_test.moc"
