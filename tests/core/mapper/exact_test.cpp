#include "core/base/random.h"
#include "core/cost/step_model.h"
#include "tests/support/paper_models.h"
#include "tests/support/registry.h"
#include "tests/support/studies.h"

#include <QTest>

namespace shardscape::testing {

class ExactSearchTest : public QObject {
    Q_OBJECT

    static std::shared_ptr<const Network> randomNetwork(Random& random)
    {
        const auto size = [&](std::size_t most) { return static_cast<std::int64_t>(2 + random.below(most)); };
        const auto kernel = [&] { return random.chance(0.5) ? 1 : 3; };
        PaperNetwork paper;
        const std::int64_t channels = size(30);
        const LayerId first = paper.conv(paper.input({size(30), size(12), size(12)}), channels, kernel(), size(2) - 1);
        const LayerId second = paper.conv(first, channels, kernel());
        paper.output(random.chance(0.5) ? paper.sum(first, second) : paper.conv(second, size(30), kernel()));
        return paper.build();
    }

    static std::vector<Shard> everyShard(const Layer& layer, const System& system,
                                         const std::vector<std::vector<NodeId>>& sets)
    {
        std::vector<Shard> shards;
        for (const auto& devices : sets) {
            for (int code = 0; code < 81; ++code) {
                const auto factor = [&](int place) { return 1 << (code / place % 3); };
                const Shard shard{
                    .devices = devices,
                    .split = splitOf(
                        {{Loop::H, factor(1)}, {Loop::W, factor(3)}, {Loop::K, factor(9)}, {Loop::C, factor(27)}})};
                if (!findShardFault(layer, system, shard)) {
                    shards.push_back(shard);
                }
            }
        }
        return shards;
    }

    /// Tries every shard for `layer` and those after it.
    static double leastFrom(int layer, const std::vector<std::vector<Shard>>& options, const Network& network,
                            const Fabric& fabric, Plan& plan)
    {
        if (layer > std::ssize(options)) {
            return stepCost(network, fabric, plan).time.value;
        }
        double least = PaperSystem::unlimited;
        for (const Shard& shard : options[layer - 1]) {
            plan.shards[LayerId(layer)] = shard;
            least = std::min(least, leastFrom(layer + 1, options, network, fabric, plan));
        }
        return least;
    }

private slots:
    void equalsBruteForceOverTheCoreSpace()
    {
        for (std::uint64_t seed = 0; seed < 10; ++seed) {
            Random random(seed);
            const auto network = randomNetwork(random);
            PaperSystem hardware;
            const std::vector designs{
                hardware.system.designs.add({"tiled", Engine("tiled", {8, 3, 2, 2}), {1}, {2000}, 4}),
                hardware.system.designs.add({"winograd", Engine("winograd", {4, 2, 1}), {1}, {2000}, 4})};
            const double peer = random.between(1, 20);
            const double toHost = peer * random.between(0.1, 0.9);
            const auto a = hardware.group(2, designs, peer, toHost);
            const auto b = hardware.group(2, designs, peer, toHost);
            const std::vector<std::vector<NodeId>> sets{{a[0]}, a, {b[0]}, b, {a[0], a[1], b[0], b[1]}};
            std::vector<std::vector<Shard>> options;
            for (int layer = 1; layer <= 3; ++layer) {
                options.push_back(everyShard(network->layers[LayerId(layer)], hardware.system, sets));
            }
            const Fabric fabric(hardware.build());
            Plan plan = planOf(*network, hardware.system, {options[0][0], options[1][0], options[2][0]});
            double least = PaperSystem::unlimited;
            for (std::size_t code = 0; code < 4; ++code) {
                plan.configuration = {DesignId(), designs[code % 2], designs[code % 2], designs[code / 2],
                                      designs[code / 2]};
                least = std::min(least, leastFrom(1, options, *network, fabric, plan));
            }
            const SearchResult result = search(network, hardware.build(), "method=exact");
            QVERIFY(result.provenOptimal);
            QVERIFY(isNear(result.best->stepLatency.value, least));
        }
    }

    void aSystemTooLargeToProveStillGetsAGoodPlan()
    {
        // Compute dwarfs traffic, so the best plan spreads each layer's 2^30 MACs evenly over all 256.
        PaperNetwork paper;
        paper.output(paper.conv(paper.conv(paper.input({512, 64, 64}), 512), 512));
        PaperSystem hardware;
        hardware.mesh(16, 16, {hardware.design(1)}, 1e9);
        const SearchResult result = search(paper.build(), hardware.build(), "method=exact");
        QVERIFY(!result.provenOptimal);
        COMPARE_NEAR(result.best->metrics.latency.value, 2.0 * (1 << 30) / 256);
    }
};

SHARDSCAPE_TEST(ExactSearchTest)

} // namespace shardscape::testing

#include "exact_test.moc"
