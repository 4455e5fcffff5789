#include "core/base/input_error.h"
#include "core/base/required.h"
#include "core/drivers/sweep/point_search.h"
#include "tests/support/paper_machines.h"
#include "tests/support/registry.h"
#include "tests/support/studies.h"

#include <QTest>

#include <atomic>
#include <chrono>
#include <stdexcept>
#include <thread>

namespace shardscape {

class PointSearchTest : public QObject {
    Q_OBJECT

    /// The 128 B of input and 256 B of output cross a link of `point + 1` bytes a second, around a second of compute.
    static Study studyOfLink(std::int64_t point)
    {
        testing::PaperMachine machine;
        machine.link(testing::PaperSystem::host, machine.chip(), static_cast<double>(point + 1));
        return testing::ask(std::make_shared<const Network>(machine.network), machine.build(), "method=exact");
    }

    static double latencyOfLink(std::size_t point) { return 1 + 384.0 / static_cast<double>(point + 1); }

    static std::vector<PointResult> resultsOf(PointSearch search, const PointSearch::Ask& ask)
    {
        std::vector<PointResult> all;
        search.makeAsk = [&] { return ask; };
        search.onResults = [&](std::span<const PointResult> next) { all.insert(all.end(), next.begin(), next.end()); };
        searchPoints(search);
        return all;
    }

    /// False if it has not come true in a time that no machine needs.
    static bool waitUntil(const std::function<bool()>& isDone)
    {
        const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
        while (!isDone() && std::chrono::steady_clock::now() < deadline) {
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
        }
        return isDone();
    }

private slots:
    void resultsComeInOrderOnAnyNumberOfThreads()
    {
        const auto ask = [](std::int64_t point) {
            return point == 7 ? throw InputError("", "", "no such link") : studyOfLink(point);
        };
        for (const int threads : {1, 2, 5, 64}) {
            const std::vector<PointResult> results = resultsOf({.count = 40, .threads = threads}, ask);
            QCOMPARE(results.size(), 40U);
            QVERIFY(!results[7].point.metrics && results[7].point.note == "no such link");
            for (std::size_t point = 0; point < results.size(); point += point == 6 ? 2 : 1) {
                COMPARE_NEAR(required(results[point].point.metrics).latency.value, latencyOfLink(point));
            }
        }
        QVERIFY(resultsOf({.count = 0, .threads = 4}, ask).empty());
    }

    void thirtyTwoPointsRunAtOnce()
    {
        std::atomic<int> begun = 0;
        std::atomic<int> met = 0;
        resultsOf({.count = 32, .threads = 32}, [&](std::int64_t point) {
            ++begun;
            met += waitUntil([&] { return begun == 32; }) ? 1 : 0;
            return studyOfLink(point);
        });
        QCOMPARE(met.load(), 32);
    }

    void pointsWithATimeLimitTakeTurns()
    {
        std::atomic<int> askers = 0;
        searchPoints({.count = 8,
                      .threads = 8,
                      .oneAtATime = true,
                      .makeAsk =
                          [&] {
                              ++askers;
                              return studyOfLink;
                          },
                      .onResults = [](std::span<const PointResult>) {}});
        QCOMPARE(askers.load(), 1);
    }

    void aSlowPointHoldsTheOthersBackAndAStopEndsThem()
    {
        std::stop_source stop;
        std::atomic<int> begun = 0;
        const auto ask = [&](std::int64_t point) {
            ++begun;
            if (point == 3) {
                // Two threads may run 32 points ahead of the three that were passed on.
                waitUntil([&] { return begun >= 35; });
                std::this_thread::sleep_for(std::chrono::milliseconds(100));
                stop.request_stop();
            }
            return studyOfLink(point);
        };
        const auto results = resultsOf({.count = 1'000'000, .threads = 2, .stop = stop.get_token()}, ask);
        QCOMPARE(begun.load(), 35);
        QCOMPARE(results.size(), 3U);
    }

    void aFailureOnEitherSideEndsAllThreads()
    {
        const auto failing = [](std::int64_t point) {
            return point == 5 ? throw std::runtime_error("out of memory") : studyOfLink(point);
        };
        QVERIFY_THROWS_EXCEPTION(std::runtime_error, resultsOf({.count = 1'000'000, .threads = 4}, failing));
        const PointSearch fullDisk{.count = 1'000'000,
                                   .threads = 4,
                                   .makeAsk = [] { return studyOfLink; },
                                   .onResults = [](std::span<const PointResult>) { throw InputError("", "", "full"); }};
        QVERIFY_THROWS_EXCEPTION(InputError, searchPoints(fullDisk));
    }
};

SHARDSCAPE_TEST(PointSearchTest)

} // namespace shardscape

#include "point_search_test.moc"
