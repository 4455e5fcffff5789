#include "core/cost/floor.h"
#include "core/cost/floor/dealing.h"
#include "core/cost/floor/least_work.h"
#include "core/cost/tile_cost.h"
#include "core/plan/tiles.h"
#include "core/workload/fused_attention.h"
#include "tests/core/verify/draws.h"
#include "tests/support/paper_machines.h"
#include "tests/support/registry.h"
#include "tests/support/studies.h"

#include <QTest>

#include <limits>

namespace shardscape {

#define VERIFY_FLOOR(holds) QVERIFY2(holds, qPrintable(QString("with seed %1").arg(seed)))

class FloorTest : public QObject {
    Q_OBJECT

    using Paper = testing::PaperSystem;
    static constexpr double rounding = 1 + 1e-9;

    /// SHARDSCAPE_LAW_SEEDS=N tries N times as many cases.
    static int seeds(int usual) { return usual * std::max(1, qEnvironmentVariableIntValue("SHARDSCAPE_LAW_SEEDS")); }

    /// Convolutions of one pixel, from each number of channels to the next.
    static Network chainOf(const std::vector<std::int64_t>& channels, std::int64_t rows = 1)
    {
        testing::PaperNetwork paper;
        LayerId last = paper.input({channels.front(), rows, 1});
        for (std::size_t index = 1; index < channels.size(); ++index) {
            last = paper.conv(last, channels[index]);
        }
        paper.output(last);
        return *paper.build();
    }

    static DesignId addTiled(Paper& hardware, double outputs, double inputs)
    {
        return hardware.system.designs.add({.name = fmt::format("design{}", hardware.system.designs.size()),
                                            .engine = Engine("tiled", {outputs, inputs, 1, 1}),
                                            .clock = {1},
                                            .buffer = {1e9}});
    }

    static double latencyOf(const Network& network, const Fabric& fabric, const Plan& plan)
    {
        return findPlanFault(network, fabric.system(), plan)
                   ? std::numeric_limits<double>::infinity()
                   : evaluatePass(network, fabric, plan).metrics.latency.value;
    }

    /// Random plans are slow, so this climbs to a fast one, by taking one shard or one design from each of many.
    static double climbedLatency(const Network& network, const System& system, testing::Draws& draws, int steps)
    {
        const Fabric fabric(std::make_shared<const System>(system));
        Plan best = draws.plan(network, system);
        double least = latencyOf(network, fabric, best);
        for (int step = 0; step < steps; ++step) {
            const Plan other = draws.plan(network, system);
            Plan plan = best;
            const LayerId layer(draws.between(0, std::ssize(network.layers) - 1));
            plan.shards[layer] = step % 4 == 0 ? plan.shards[layer] : other.shards[layer];
            for (const NodeId device : other.shards[layer].devices) {
                if (step % 4 == 0 || !plan.configuration[device].valid()) {
                    plan.configuration.fit(device, other.configuration.fitting(device));
                }
            }
            if (const double latency = latencyOf(network, fabric, plan); latency <= least) {
                least = latency;
                best = plan;
            }
        }
        return least;
    }

    /// Every shard of a layer on two accelerators: each loop cut at each place, either way round, and each ring.
    static std::vector<Shard> everyShard(const Layer& layer, const System& system)
    {
        const std::vector<NodeId> pair = system.accelerators();
        std::vector<Shard> shards{{.devices = {pair[0]}}, {.devices = {pair[1]}}};
        for (const Loop loop : allLoops) {
            for (std::int64_t cut = 1; cut < layer.loops[loop]; ++cut) {
                for (const Sharing sharing : {Sharing::None, Sharing::Input, Sharing::Weights}) {
                    for (const std::vector<NodeId>& devices : {pair, {pair[1], pair[0]}}) {
                        shards.push_back(
                            {devices, testing::splitOf({{loop, 2}}), {0, cut, layer.loops[loop]}, sharing});
                    }
                }
            }
        }
        std::erase_if(shards, [&](const Shard& shard) { return findShardFault(layer, system, shard).has_value(); });
        return shards;
    }

    /// One random change that makes nothing worse.
    static void improve(System& system, testing::Draws& draws)
    {
        const auto anyOf = [&](auto& items) -> auto& { return items.at(draws.between(0, std::ssize(items) - 1)); };
        std::vector<NodeId> accelerators = system.accelerators();
        const NodeId chosen = anyOf(accelerators);
        Node& node = system.nodes[chosen];
        Link& link = anyOf(system.links);
        const double factor = draws.between(0, 1) == 0 ? 1.01 : 2;
        switch (draws.between(0, 5)) {
        case 0:
            system.links.add({{chosen, system.nodes.add(Node(node))}, link.bandwidth});
            break;
        case 1:
            (node.parts.empty() ? node : anyOf(system.parts))
                .designs.push_back(system.designs.add(draws.design("new")));
            break;
        case 2:
            anyOf(system.designs).clock.value *= factor;
            break;
        case 3:
            (node.parts.empty() ? node : anyOf(system.parts)).memoryBandwidth.value *= factor;
            break;
        case 4:
            link.bandwidth.value *= factor;
            break;
        default:
            link.latency.value /= factor;
        }
    }

private slots:
    void unlikeAcceleratorsAreAllBusy()
    {
        // 1024 MACs at 3 + 1 a second.
        Paper hardware;
        hardware.group(1, {hardware.design(3)}, 1, Paper::unlimited);
        hardware.group(1, {hardware.design(1)}, 1, Paper::unlimited);
        COMPARE_NEAR(latencyFloor(chainOf({32, 32}), hardware.system).value, 256.0);
    }

    void idlePartsOfAnEngineCount()
    {
        // 10 outputs take two passes of 8, and 3 inputs one pass of 4, for each of 6 rows.
        Paper one;
        one.group(2, {addTiled(one, 8, 4)}, Paper::unlimited, Paper::unlimited);
        COMPARE_NEAR(latencyFloor(chainOf({3, 10}, 6), one.system).value, 6.0);
        // Beside another design, the last two outputs could go there. The fourth input is still idle.
        Paper two;
        two.group(1, {addTiled(two, 8, 4)}, 1, Paper::unlimited);
        two.group(1, {addTiled(two, 2, 3)}, 1, Paper::unlimited);
        COMPARE_NEAR(latencyFloor(chainOf({3, 10}, 6), two.system).value, 180.0 / (8 * 3 + 2 * 3));
    }

    void oneConfigurationHoldsForTheWholeRun()
    {
        // Each design takes 8 s for one layer, and 64 s for the other. Changing designs, two would take 8 s in all. So
        // would one of each, if the layers ran side by side. In a chain each takes 1 / (1/8 + 1/64).
        Paper hardware;
        hardware.group(2, {addTiled(hardware, 8, 1), addTiled(hardware, 1, 8)}, Paper::unlimited, Paper::unlimited);
        const Network network = chainOf({1, 8, 1}, 8);
        COMPARE_NEAR(latencyFloor(network, hardware.system).value, 2 * 64.0 / 9);
        COMPARE_NEAR(busyFloor(network, hardware.system).value, 8.0);
    }

    void theWayInAndOutCounts()
    {
        // 128 B come in and 256 B go out at 64 B/s, each 3 s late, around a second of compute. The input is 10 s late.
        testing::PaperMachine machine;
        const NodeId first = machine.chip();
        machine.link(Paper::host, first, 64, 3);
        machine.system.inputs = {{"layer0", Paper::host, {10}}};
        COMPARE_NEAR(latencyFloor(machine.network, machine.system).value, 10 + 5 + 1 + 7.0);
        COMPARE_NEAR(machine.latencyOn({first}), 23.0);
        COMPARE_NEAR(busyFloor(machine.network, machine.system).value, 1.0);
        // A second link and accelerator halve all but the latencies.
        machine.link(Paper::host, machine.chip(), 64, 3);
        COMPARE_NEAR(latencyFloor(machine.network, machine.system).value, 10 + 4 + 0.5 + 5);
        // An input that arrives at an accelerator need not move.
        machine.system.inputs.front().node = first;
        COMPARE_NEAR(latencyFloor(machine.network, machine.system).value, 10 + 0.5 + 5);
    }

    void eachLayerOfAChainPaysALaunch()
    {
        // Three layers of 64 MACs, on four accelerators that do 16 a second.
        Paper hardware;
        const DesignId design = hardware.system.designs.add({.engine = Engine("roofline", {16, std::nullopt, 5})});
        hardware.group(4, {design}, Paper::unlimited, Paper::unlimited);
        COMPARE_NEAR(latencyFloor(chainOf({1, 1, 1, 1}, 64), hardware.system).value, 3 * (5 + 1.0));
    }

    void aRingMayOverlapLayers()
    {
        // The layers take 16 s and 64 s on one accelerator, and 32 s and 1024 s on the other. Balanced, they add up to
        // 32/3 + 1024/17 = 70.9 s. But the fast one can start on its own half of the channels at 8 s, and end at 70 s.
        Paper hardware;
        hardware.group(1, {addTiled(hardware, 1, 8)}, 1, Paper::unlimited);
        hardware.group(1, {addTiled(hardware, 1, 1)}, 1, Paper::unlimited);
        hardware.system.designs.back().clock = {0.5};
        const std::vector<NodeId> pair = hardware.system.accelerators();
        hardware.link(pair[0], pair[1], Paper::unlimited);
        const Network network = chainOf({1, 16, 32});
        const Split halves = testing::splitOf({{Loop::K, 2}});
        const Plan plan =
            testing::planOf(network, hardware.system, {{pair, halves}, {pair, halves, {0, 31, 32}, Sharing::Input}});
        COMPARE_NEAR(latencyOf(network, Fabric(hardware.build()), plan), 70.0);
        // The slow one does all of the first layer, and what it can of the second: T/64 + (T - 32)/1024 = 1.
        COMPARE_NEAR(latencyFloor(network, hardware.system).value, 1056.0 / 17);
    }

    void jobsAreDealtOutAtTheOptimum()
    {
        // Each crew does the job that suits it, and the first also a third of the last: 1 + 6/3 = 3 = 1 + 3 x 2/3.
        const std::array<Seconds, 3> first{{{1}, {9}, {6}}};
        const std::array<Seconds, 3> second{{{18}, {2}, {6}}};
        COMPARE_NEAR(leastDealtTime(std::array{Crew{1, first}, Crew{2, second}}).value, 3.0);
        // With the time of job j for crew c at least a(j) b(c), and just that for a set that keeps each busy for 1 s.
        for (int seed = 0; seed < seeds(30); ++seed) {
            testing::Draws draws(seed);
            const auto size = static_cast<std::size_t>(draws.between(2, 36));
            std::vector<double> prices(size);
            std::ranges::generate(prices, [&] { return static_cast<double>(draws.between(1, 1000)); });
            std::vector<std::vector<Seconds>> times(size);
            std::vector<Crew> crews;
            for (std::size_t crew = 0; crew < size; ++crew) {
                for (std::size_t job = 0; job < 2 * size; ++job) {
                    const double waste = job / 2 == crew ? 1 : static_cast<double>(draws.between(100, 400)) / 100;
                    times[crew].push_back({0.5 * waste * prices[job / 2] / prices[crew]});
                }
                crews.push_back({1, times[crew]});
            }
            VERIFY_FLOOR(testing::isNear(leastDealtTime(crews).value, 1));
        }
    }

    void noTileBeatsItsShare()
    {
        for (int seed = 0; seed < seeds(150); ++seed) {
            testing::Draws draws(seed);
            const Network network = seed % 2 == 0 ? draws.network(3) : withFusedAttention(draws.network(3));
            const System system = draws.machine(8);
            const Plan plan = draws.plan(network, system);
            for (const LayerId id : network.layers.ids()) {
                const Layer& layer = network.layers[id];
                for (const Tile& tile : layer.isBoundary() ? std::vector<Tile>() : tilesOf(layer, plan.shards[id])) {
                    double share = 1;
                    for (const Loop loop : allLoops) {
                        share *= static_cast<double>(tile.loops[loop].size()) / static_cast<double>(layer.loops[loop]);
                    }
                    const Node& chip = chipOf(system, plan.configuration, tile.device);
                    const Design& design = system.designs[plan.configuration[tile.device]];
                    const LeastTileTime least = LeastWork(layer).tileTime(chip, design);
                    const TileCost cost = tileCost(layer, tile.loops, chip, design, false, homesOf(network, plan, id));
                    VERIFY_FLOOR(least.whole * share + least.overhead <= cost.time * rounding);
                }
            }
        }
    }

    void noPlanOfATinyCaseBeatsIt()
    {
        double tightest = 0;
        for (int seed = 0; seed < seeds(40); ++seed) {
            testing::Draws draws(seed);
            const Network network =
                chainOf({draws.between(1, 4), draws.between(2, 6), draws.between(2, 6)}, draws.between(1, 3));
            Paper hardware;
            const auto engine = [&] { return addTiled(hardware, draws.between(1, 4), draws.between(1, 4)); };
            const std::vector designs{engine(), engine()};
            const auto rate = [&] { return static_cast<double>(1 << (3 * draws.between(0, 6))); };
            const std::vector<NodeId> pair = hardware.group(2, designs, rate(), rate());
            const Fabric fabric(hardware.build());
            const double floor = latencyFloor(network, hardware.system).value;
            for (const Shard& first : everyShard(network.layers[LayerId(1)], hardware.system)) {
                for (const Shard& second : everyShard(network.layers[LayerId(2)], hardware.system)) {
                    Plan plan = testing::planOf(network, hardware.system, {first, second});
                    for (int choice = 0; choice < 3; ++choice) {
                        plan.configuration[pair[0]] = designs[choice / 2];
                        plan.configuration[pair[1]] = designs[(choice + 1) / 2];
                        tightest = std::max(tightest, floor / latencyOf(network, fabric, plan));
                    }
                }
            }
            VERIFY_FLOOR(tightest <= 1);
        }
        QVERIFY(tightest > 0.99);
    }

    void noPlanThatWasClimbedToBeatsIt()
    {
        double tightest = 0;
        for (int seed = 0; seed < seeds(60); ++seed) {
            testing::Draws draws(seed);
            const Network network = withFusedAttention(draws.network(static_cast<int>(draws.between(1, 3))));
            System system = seed % 2 == 0 ? draws.system(4) : draws.machine(4);
            for (Link& link : system.links) {
                link.bandwidth.value *= seed % 3 == 0 ? 1000 : 1;
            }
            tightest =
                std::max(tightest, latencyFloor(network, system).value / climbedLatency(network, system, draws, 150));
            VERIFY_FLOOR(tightest <= 1);
        }
        QVERIFY(tightest > 0.9);
    }

    void noStreamOrTrainingBeatsIt()
    {
        int plans = 0;
        for (int seed = 0; seed < seeds(12); ++seed) {
            testing::Draws draws(seed);
            Network drawn =
                chainOf({draws.between(2, 9), draws.between(2, 9), draws.between(2, 9), draws.between(2, 9)}, 8);
            for (const Layer& layer : drawn.layers) {
                drawn.weightBytes += layer.isBoundary() ? Bytes{} : layer.operands[1].access.bytes();
            }
            const auto network = std::make_shared<const Network>(drawn);
            const auto system = std::make_shared<const System>(draws.system(4));
            const SearchResult result =
                testing::search(network, system, seed % 2 == 0 ? "objective=throughput" : "train global_batch=8");
            for (const SolutionPtr& solution : result.front) {
                VERIFY_FLOOR(result.floor.value > 0 && result.floor <= solution->metrics.latency);
                ++plans;
            }
        }
        QVERIFY(plans >= 12);
    }

    void itNeverRisesOnBetterHardware()
    {
        int falls = 0;
        for (int seed = 0; seed < seeds(150); ++seed) {
            testing::Draws draws(seed);
            const Network network = withFusedAttention(draws.network(4));
            System system = seed % 2 == 0 ? draws.system(6) : draws.machine(6);
            for (int step = 0; step < 12; ++step) {
                // A measured time stays as it is, whatever the clock or the DRAM is said to be.
                std::ranges::for_each(system.designs, [](Design& design) { design.measurements.clear(); });
                const std::array before{latencyFloor(network, system), busyFloor(network, system)};
                improve(system, draws);
                VERIFY_FLOOR(latencyFloor(network, system) <= before[0] * rounding);
                VERIFY_FLOOR(busyFloor(network, system) <= before[1] * rounding);
                falls += latencyFloor(network, system) < before[0] ? 1 : 0;
            }
        }
        QVERIFY(falls > 300);
    }
};

SHARDSCAPE_TEST(FloorTest)

} // namespace shardscape

#include "floor_test.moc"
