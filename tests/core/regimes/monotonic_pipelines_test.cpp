#include "tests/support/registry.h"
#include "tests/support/small_machines.h"
#include "tests/support/studies.h"

#include <QTest>

#include <map>

namespace shardscape::testing {

/// Better hardware can run the plans of worse hardware, so the search must find ones that are as good.
class MonotonicPipelinesTest : public QObject {
    Q_OBJECT

private slots:
    void betterHardwareCostsNoThroughput_data()
    {
        QTest::addColumn<bool>("trains");
        QTest::newRow("stream") << false;
        QTest::newRow("training") << true;
    }

    void betterHardwareCostsNoThroughput()
    {
        QFETCH(bool, trains);
        // After the first few come cases whose forecasts mislead, or that need an unusual size of group.
        const std::vector<int> seeds =
            trains ? std::vector{0, 1, 2, 3, 35, 47, 66, 80, 108} : std::vector{0, 1, 2, 3, 4, 5, 68, 149};
        int withPlan = 0;
        std::string losses;
        for (const int seed : seeds) {
            Random random(seed);
            const auto network = drawSmallNetwork(random);
            const SmallMachine machine = drawSmallMachine(random, *network, trains);
            const std::string options = trains ? fmt::format("train global_batch={}", random.pick<int>({8, 13, 24, 64}))
                                               : "objective=throughput";
            const auto rateOn = [&](const SmallMachine& hardware) {
                const SolutionPtr best = search(network, hardware.build(), options).best;
                return best ? best->metrics.throughput : 0;
            };
            std::map<std::string, SmallMachine> better{
                {"more accelerators", machine}, {"more memory", machine}, {"faster links", machine}};
            better.at("more accelerators").accelerators += 1 + static_cast<int>(random.below(2));
            better.at("more memory").memory *= magnitudeBetween(random, 1.1, 4);
            const double speedUp = magnitudeBetween(random, 1.02, 4);
            better.at("faster links").peerRate *= speedUp;
            better.at("faster links").hostRate *= speedUp;

            const double before = rateOn(machine);
            withPlan += before > 0 ? 1 : 0;
            for (const auto& [change, hardware] : better) {
                if (const double after = rateOn(hardware); after < 0.98 * before) {
                    losses += fmt::format("seed {}, {}: {:.4g} /s falls to {:.4g}\n", seed, change, before, after);
                }
            }
        }
        QVERIFY2(losses.empty(), losses.c_str());
        QVERIFY(4 * withPlan >= 3 * std::ssize(seeds));
    }
};

SHARDSCAPE_TEST(MonotonicPipelinesTest)

} // namespace shardscape::testing

#include "monotonic_pipelines_test.moc"
