#include "core/io/networks/network_file.h"
#include "core/mapper/space/shard_space.h"
#include "core/regimes/regimes.h"
#include "core/simulate/folding.h"
#include "tests/core/verify/draws.h"
#include "tests/support/large_machines.h"
#include "tests/support/paths.h"
#include "tests/support/registry.h"
#include "tests/support/studies.h"

#include <QTest>

namespace shardscape::testing {

/// The flat simulator, which runs every task, is the oracle.
class FoldingTest : public QObject {
    Q_OBJECT

    /// Counts what became of the cases, so that a test can't pass by never folding.
    struct Tally {
        int folded = 0;
        int estimated = 0;
        int withCollectives = 0;
        std::string faults;

        void compare(const Network& network, const System& system, const Plan& plan, int seed)
        {
            const Regime& regime = network.decoding ? servingRegime() : singleRegime();
            const Fabric fabric(std::make_shared<const System>(system));
            const Structure structure(network);
            const Evaluation flat = regime.evaluate(network, fabric, plan, {});
            for (const bool mayEstimate : {false, true}) {
                const Evaluation run =
                    regime.evaluateFolded(network, fabric, plan, {structure.repeats, mayEstimate}, {});
                for (const Metric* metric : {&metric::latency, &metric::energy, &metric::memory, &metric::area}) {
                    if (!isNear(metric->value(run.metrics), metric->value(flat.metrics),
                                run.isEstimate ? 0.01 : 1e-6) ||
                        (run.isEstimate && !mayEstimate)) {
                        faults += fmt::format("seed {}, {}: {} for {}, estimate {}\n", seed, metric->key,
                                              metric->value(run.metrics), metric->value(flat.metrics), run.isEstimate);
                    }
                }
                folded += mayEstimate && !run.graph.copies.empty() ? 1 : 0;
                estimated += run.isEstimate ? 1 : 0;
                withCollectives += run.graph.collectives.empty() ? 0 : 1;
            }
        }
    };

    static Network residualBlocks(Draws& draws)
    {
        PaperNetwork paper;
        const std::int64_t side = draws.between(2, 12);
        const std::int64_t channels = draws.between(4, 16);
        const std::int64_t inner = draws.between(4, 16);
        const std::int64_t kernel = 2 * draws.between(0, 1) + 1;
        const bool isResidual = draws.between(0, 2) > 0;
        LayerId last = paper.conv(paper.input({3, side, side}), channels);
        for (std::int64_t block = draws.between(8, 30); block > 0; --block) {
            const LayerId branch = paper.conv(paper.conv(last, inner, kernel), channels);
            last = isResidual ? paper.sum(last, branch) : branch;
        }
        paper.output(paper.conv(last, 5));
        return *paper.build();
    }

    static void repeatFirstBlock(const Network& network, Plan& plan)
    {
        for (const Blocks& blocks : Structure(network).repeats) {
            for (LayerId layer = blocks.startOf(1); layer < blocks.end(); ++layer.value) {
                plan.shards[layer] = plan.shards[LayerId(layer.value - blocks.length)];
            }
        }
    }

private slots:
    void findsTheBlocksOfAConfigAndOfAnExport()
    {
        const auto countsIn = [](const Network& network) {
            std::vector<int> counts;
            std::ranges::transform(Structure(network).repeats, std::back_inserter(counts), &Blocks::count);
            return counts;
        };
        QCOMPARE(countsIn(*servedLlama(llama8B, 1)), std::vector{32});
        // Its stages have 3, 4, 23 and 3 blocks, and the first of each is unlike the others.
        QCOMPARE(countsIn(readNetwork(examplePath("networks/resnet101.onnx"))), (std::vector{3, 22}));
    }

    void blocksThatSomethingLaterReadsAreNoRepeat()
    {
        PaperNetwork paper;
        std::vector layers{paper.conv(paper.input({4, 2, 2}), 8)};
        for (int block = 0; block < 9; ++block) {
            layers.push_back(paper.conv(layers.back(), 8));
        }
        paper.output(paper.sum(layers[5], layers.back()));
        QCOMPARE(Structure(*paper.build()).repeats, (std::vector<Blocks>{{layers[1], 1, 5}, {layers[6], 1, 4}}));
    }

    void foldedAndFlatAgreeOnRandomPlans()
    {
        constexpr int seeds = 600;
        Tally tally;
        for (int seed = 0; seed < seeds; ++seed) {
            Draws draws(seed);
            const Network network = residualBlocks(draws);
            System system = draws.machine(6);
            system.inputs.clear();
            system.outputs.clear();
            Plan plan = draws.plan(network, system);
            repeatFirstBlock(network, plan);
            if (!findPlanFault(network, system, plan)) {
                tally.compare(network, system, plan, seed);
            }
        }
        QVERIFY2(tally.faults.empty(), tally.faults.c_str());
        QVERIFY2(tally.folded > seeds / 3 && tally.estimated > 0, qPrintable(QString::number(tally.folded)));
    }

    void collectivesAgreeWithTheirMessages()
    {
        constexpr int seeds = 20;
        Tally tally;
        for (int seed = 0; seed < seeds; ++seed) {
            Random random(seed);
            const int gpus = random.pick<int>({16, 32});
            const LlamaSizes sizes{
                .blocks = 8, .width = 4096, .mlpWidth = 8192, .heads = 32, .keyHeads = 32, .vocabulary = 4096};
            const auto network = servedLlama(sizes, 32);
            const System system = *gpuServers(gpus);
            Plan plan = planOf(*network, system,
                               std::vector<Shard>(network->layers.size(), {.devices = system.accelerators()}));
            for (const LayerId layer : network->layers.ids()) {
                std::vector<Split> splits = splitsOf(network->layers[layer], gpus);
                // Mostly along one loop, as real plans are.
                std::erase_if(splits, [&](const Split& split) {
                    return split[Loop::H] * split[Loop::W] > 1 ||
                           (std::ranges::max(split.values) < gpus && seed % 4 > 0);
                });
                if (splits.empty()) {
                    plan.shards[layer].devices.resize(1);
                } else if (!network->layers[layer].isBoundary()) {
                    plan.shards[layer].split = random.pick(splits);
                }
            }
            repeatFirstBlock(*network, plan);
            QCOMPARE(findPlanFault(*network, system, plan).value_or(""), "");
            tally.compare(*network, system, plan, seed);
        }
        // Few random plans keep all their accelerators in step, as conventional ones do.
        for (const int requests : {1, 4, 32}) {
            const auto network =
                servedLlama({.blocks = 8, .width = 16384, .mlpWidth = 32768, .heads = 64, .keyHeads = 32}, requests);
            const auto system = gpuServers(32);
            for (const SolutionPtr& found :
                 search(network, system, fmt::format("concurrency={} method=conventional", requests)).front) {
                tally.compare(*network, *system, found->plan, requests);
            }
        }
        QVERIFY2(tally.faults.empty(), tally.faults.c_str());
        QVERIFY2(tally.withCollectives >= 3, qPrintable(QString::number(tally.withCollectives)));
    }
};

SHARDSCAPE_TEST(FoldingTest)

} // namespace shardscape::testing

#include "folding_test.moc"
