#include "core/base/random.h"
#include "core/simulate/critical_path.h"
#include "core/simulate/evaluation.h"
#include "tests/support/paper_models.h"
#include "tests/support/registry.h"

#include <QTest>

namespace shardscape::testing {

class SimulatorTest : public QObject {
    Q_OBJECT

    static void addTransfer(TaskGraph& graph, NodeId source, NodeId target, double bytes, TaskId after = {})
    {
        graph.tasks.push_back({.kind = TaskKind::Activations, .source = source, .target = target, .bytes = {bytes}});
        if (after.valid()) {
            graph.waits.push_back(after);
        }
        graph.firstWait.push_back(graph.waits.size());
    }

    /// Max-min rates by the textbook: raise all open flows together, and close those on a full link.
    static std::vector<double> fairRates(const Fabric& fabric, const TaskGraph& graph, std::vector<TaskId> open)
    {
        std::vector<double> rates(graph.tasks.size());
        auto spare = fabric.capacities();
        const auto linksOf = [&](TaskId task) {
            return fabric.route(graph.tasks[task].source, graph.tasks[task].target).resources;
        };
        while (!open.empty()) {
            IdVector<ResourceId, int> users(spare.size());
            for (const TaskId task : open) {
                std::ranges::for_each(linksOf(task), [&](ResourceId link) { ++users[link]; });
            }
            double rise = PaperSystem::unlimited;
            for (const ResourceId link : spare.ids()) {
                rise = users[link] > 0 ? std::min(rise, spare[link].value / users[link]) : rise;
            }
            for (const TaskId task : open) {
                rates[task.index()] += rise;
                std::ranges::for_each(linksOf(task), [&](ResourceId link) { spare[link].value -= rise; });
            }
            std::erase_if(open, [&](TaskId task) {
                return std::ranges::any_of(linksOf(task), [&](ResourceId link) { return spare[link].value < 1e-12; });
            });
        }
        return rates;
    }

    /// Steps from one end of a transfer to the next, with all rates worked out afresh.
    static std::vector<double> plainEnds(const Fabric& fabric, const TaskGraph& graph)
    {
        std::vector<double> sent(graph.tasks.size());
        std::vector<double> ends(graph.tasks.size());
        for (double now = 0; std::ranges::count(ends, 0) > 0;) {
            std::vector<TaskId> running;
            for (const TaskId task : graph.tasks.ids()) {
                if (ends[task.index()] == 0 && (graph.after(task).empty() || ends[graph.after(task)[0].index()] > 0)) {
                    running.push_back(task);
                }
            }
            const std::vector<double> rates = fairRates(fabric, graph, running);
            const auto timeLeft = [&](TaskId task) {
                return (graph.tasks[task].bytes.value - sent[task.index()]) / rates[task.index()];
            };
            const double step = timeLeft(std::ranges::min(running, {}, timeLeft));
            now += step;
            for (const TaskId task : running) {
                sent[task.index()] += rates[task.index()] * step;
                ends[task.index()] = timeLeft(task) < 1e-9 ? now : 0;
            }
        }
        return ends;
    }

private slots:
    void aFlowSpeedsUpWhenItsRivalEnds()
    {
        // 10 B and 30 B share 2 B/s until 10 s; the 20 B left then take 10 s. Each arrives 1 s later.
        PaperSystem hardware;
        const NodeId node = hardware.accelerator({hardware.design(1)});
        hardware.link(PaperSystem::host, node, 2, 1);
        TaskGraph graph;
        addTransfer(graph, PaperSystem::host, node, 10);
        addTransfer(graph, PaperSystem::host, node, 30);
        addTransfer(graph, node, PaperSystem::host, 10); // The other direction is its own.
        const Timeline timeline = simulate(graph, Fabric(hardware.build()));
        QCOMPARE(timeline[TaskId(0)].end.value, 11.0);
        QCOMPARE(timeline[TaskId(1)].end.value, 21.0);
        QCOMPARE(timeline[TaskId(2)].end.value, 6.0);
    }

    void incrementalSharingMatchesRecomputingEverything()
    {
        for (std::uint64_t seed = 0; seed < 30; ++seed) {
            Random random(seed);
            PaperSystem hardware;
            const auto nodes = hardware.mesh(3, 3, {hardware.design(1)}, 1);
            for (Link& link : hardware.system.links) {
                link.bandwidth.value = static_cast<double>(1 + random.below(3));
            }
            TaskGraph graph;
            for (std::size_t flow = 0; flow < 40; ++flow) {
                const std::size_t source = random.below(9);
                addTransfer(graph, nodes[source], nodes[(source + 1 + random.below(8)) % 9],
                            static_cast<double>(1 + random.below(6)),
                            flow > 10 ? TaskId(random.below(flow)) : TaskId());
            }
            const Fabric fabric(hardware.build());
            const Timeline timeline = simulate(graph, fabric);
            const std::vector<double> expected = plainEnds(fabric, graph);
            for (const TaskId task : timeline.ids()) {
                COMPARE_NEAR(timeline[task].end.value, expected[task.index()]);
            }
        }
    }

    void totalsOfOneLayerOnOneAccelerator()
    {
        PaperNetwork paper;
        paper.output(paper.conv(paper.input({4, 1, 1}), 8));
        PaperSystem hardware;
        const auto nodes = hardware.group(2, {hardware.design(2)}, 1, 1);
        Design& design = hardware.system.designs.front();
        design.area = {10};
        design.price = {7};
        design.staticPower = {3};
        design.energyPerMac = {1};
        hardware.system.nodes[nodes[0]].memoryEnergyPerByte = {2};
        hardware.system.links.front().energyPerBit = {0.5};
        const auto network = paper.build();
        const Evaluation result = evaluatePass(*network, Fabric(hardware.build()),
                                               planOf(*network, hardware.system, {{.devices = {nodes[0]}}}));
        // 8 B in, 32 MACs at 2 a second, 16 B out. It holds 64 B of weights, the input and the output.
        COMPARE_NEAR(result.metrics.latency.value, 40.0);
        QCOMPARE(result.metrics.peakMemory.value, 88.0);
        COMPARE_NEAR(result.metrics.energy.value, 32 * 1 + 88 * 2 + 24 * 8 * 0.5 + 3 * 40);
        QCOMPARE(result.metrics.area.value, 10.0); // The unused accelerator costs nothing.
        QCOMPARE(result.metrics.price.value, 7.0);
        QCOMPARE(criticalPath(result.graph, result.timeline), (std::vector{TaskId(0), TaskId(1), TaskId(2)}));
    }

    void aSecondReaderReusesTheDeliveryAndWaitsForTheDevice()
    {
        PaperNetwork paper;
        const LayerId input = paper.input({4, 1, 1});
        const LayerId left = paper.conv(input, 4);
        paper.output(paper.sum(left, paper.conv(input, 4)));
        PaperSystem hardware;
        const Shard alone{.devices = hardware.group(1, {hardware.design(1)}, 1, 1)};
        const auto network = paper.build();
        const Evaluation result =
            evaluatePass(*network, Fabric(hardware.build()), planOf(*network, hardware.system, {alone, alone, alone}));
        // 8 B in once, 16 MACs twice, 8 B out.
        QCOMPARE(std::ranges::count_if(result.graph.tasks, &Task::isTransfer), 2);
        COMPARE_NEAR(result.metrics.latency.value, 48.0);
        QCOMPARE(criticalPath(result.graph, result.timeline).size(), 5U);
    }

    void weightsLargerThanTheMemoryStreamThroughIt()
    {
        // 64 x 64 x 2 = 8192 B pass through 2048 B in 64 pieces of 128 B. The link carries them and the 128 B input,
        // and 128 B go back. Of the 64 phases of 1 s, at least the last overlaps no transfer.
        PaperNetwork paper;
        paper.output(paper.conv(paper.input({64, 1, 1}), 64));
        PaperSystem hardware;
        const Shard streamed{.devices = hardware.group(1, {hardware.design(64)}, 1, 1, 2048), .streamed = true};
        const auto network = paper.build();
        const Evaluation result =
            evaluatePass(*network, Fabric(hardware.build()), planOf(*network, hardware.system, {streamed}));
        QCOMPARE(result.metrics.peakMemory.value, 4 * 128.0); // Input, output and two pieces.
        COMPARE_NEAR(result.traffic[ResourceId(0)].value, 8192.0 + 128);
        QVERIFY(result.metrics.latency.value >= 8192 + 128 + 1 + 128);
        QVERIFY(result.metrics.latency.value <= 8192 + 128 + 64 + 128);
    }
};

SHARDSCAPE_TEST(SimulatorTest)

} // namespace shardscape::testing

#include "simulator_test.moc"
