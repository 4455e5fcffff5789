#include "core/cost/floor.h"
#include "core/cost/step_model.h"
#include "core/hardware/templates.h"
#include "core/study/regime.h"
#include "tests/support/paper_machines.h"
#include "tests/support/parameters.h"
#include "tests/support/registry.h"

#include <QTest>

namespace shardscape {

class ChipFieldsTest : public QObject {
    Q_OBJECT
    using Machine = testing::PaperMachine;
    static constexpr double free = Machine::unlimited;

    /// Two accelerators that share some memories of 32 B/s. All links are free.
    static Machine backedBy(int memories)
    {
        Machine machine;
        const std::vector chips = machine.group(2, {machine.engine}, free, free);
        for (int count = 0; count < memories; ++count) {
            const NodeId memory = machine.memory(32);
            for (const NodeId chip : chips) {
                machine.link(memory, chip, free);
                machine.system.nodes[chip].backing.push_back(memory);
            }
        }
        return machine;
    }

    /// One accelerator with 32 B/s of its own DRAM.
    static Machine withBuffer(double bytes)
    {
        Machine machine;
        machine.system.nodes[machine.group(1, {machine.engine}, free, free)[0]].memoryBandwidth = {32};
        machine.system.designs[machine.engine].buffer = {bytes};
        machine.system.designs[machine.engine].keepOnChip = true;
        return machine;
    }

    static constexpr NodeId first{1};
    static constexpr NodeId second{2};
    static constexpr NodeId firstMemory{3};

private slots:
    void aTileWaitsForItsBacking()
    {
        // It reads 128 + 64 B and writes 256 B.
        const Machine machine = backedBy(1);
        const Evaluation run = machine.run(machine.planOn({first}));
        COMPARE_NEAR(run.metrics.latency.value, 448.0 / 32);
        COMPARE_NEAR(run.busyTime[first].value, 448.0 / 32);
        QCOMPARE(run.traffic[Fabric(machine.build()).memoryPortOf(firstMemory)].value, 448.0);
        QCOMPARE(run.peakMemory[firstMemory].value, 448.0);
        QCOMPARE(run.peakMemory[first].value, 0.0);
        COMPARE_NEAR(backedBy(2).latencyOn({first}), 448.0 / 64);
    }

    void tilesContendForASharedMemory()
    {
        // Each reads 128 + 32 B and writes 128 B.
        const Machine machine = backedBy(1);
        COMPARE_NEAR(machine.latencyOn({first, second}), 2 * 288.0 / 32);
        COMPARE_NEAR(stepCost(machine.network, Fabric(machine.build()), machine.planOn({first, second})).time.value,
                     18.0);
    }

    void trafficToAMemoryIsRouted()
    {
        // Reads and writes each have one direction of the link, so the 256 B set the time.
        Machine machine;
        const NodeId chip = machine.group(1, {machine.engine}, free, free)[0];
        const NodeId memory = machine.memory(free, 400);
        machine.link(chip, memory, 8, 3);
        machine.system.nodes[chip].backing = {memory};
        COMPARE_NEAR(machine.latencyOn({chip}), 256.0 / 8 + 3);
        QCOMPARE(defaultRegime().verify(machine.network, Fabric(machine.build()), machine.planOn({chip})).fault,
                 "'n2' needs 448 B of memory, but has 400 B");
    }

    void tensorsOnChipCostNoDramTraffic()
    {
        Machine machine = withBuffer(448);
        Plan plan = machine.planOn({first});
        COMPARE_NEAR(machine.run(plan).metrics.latency.value, 448.0 / 32);
        plan.shards[Machine::convolution].weightsOnChip = true;
        COMPARE_NEAR(machine.run(plan).metrics.latency.value, 384.0 / 32);
        plan.shards[Machine::convolution].outputOnChip = true;
        COMPARE_NEAR(machine.run(plan).metrics.latency.value, 128.0 / 32);
        plan.shards[Machine::input].outputOnChip = true;
        const Evaluation run = machine.run(plan);
        COMPARE_NEAR(run.metrics.latency.value, 1.0);
        QCOMPARE(run.peakBuffer[first].value, 448.0);
        QCOMPARE(run.peakMemory[first].value, 0.0);
        QVERIFY(latencyFloor(machine.network, machine.system).value <= 1);
        QCOMPARE(defaultRegime().verify(machine.network, Fabric(machine.build()), plan).fault, std::nullopt);
        QCOMPARE(defaultRegime().verify(machine.network, Fabric(withBuffer(447).build()), plan).fault,
                 "'n1' needs 448 B of buffer, but has 447 B");

        machine.system.designs[machine.engine].keepOnChip = false;
        COMPARE_NEAR(machine.run(plan).metrics.latency.value, 448.0 / 32);
    }

    void aReplayMissesNoTrafficWithAMemory()
    {
        const Machine machine = backedBy(2);
        const Plan plan = machine.planOn({first, second});
        const TaskGraph sound = buildTaskGraph(machine.network, Fabric(machine.build()), plan, Details::Keep);
        QCOMPARE(replay(machine.network, machine.system, plan, sound, ReplayMode::Values), std::nullopt);
        int riders = 0;
        for (const TaskId id : sound.tasks.ids()) {
            if (sound.tasks[id].ridesWith > 0) {
                TaskGraph shrunk = sound;
                shrunk.tasks[id].bytes -= {1};
                QVERIFY(replay(machine.network, machine.system, plan, shrunk, ReplayMode::Regions));
                ++riders;
            }
        }
        QCOMPARE(riders, 8);
    }

    void aReplayRefusesAFalseMulticastAndAnEarlyStart()
    {
        Machine machine;
        const std::vector chips = machine.group(2, {machine.engine}, 1, 1);
        machine.system.inputs = {{"layer0", Machine::host, {5}}};
        const Plan byRows = testing::planOf(machine.network, machine.system,
                                            {{.devices = chips, .split = testing::splitOf({{Loop::H, 2}})}});
        const TaskGraph sound = buildTaskGraph(machine.network, Fabric(machine.build()), byRows, Details::Keep);
        QCOMPARE(replay(machine.network, machine.system, byRows, sound, ReplayMode::Regions), std::nullopt);
        TaskGraph merged = sound;
        merged.tasks[TaskId(1)].ridesWith = 1;
        QVERIFY(replay(machine.network, machine.system, byRows, merged, ReplayMode::Regions));
        TaskGraph early = sound;
        early.tasks[TaskId(1)].notBefore = {4};
        QVERIFY(replay(machine.network, machine.system, byRows, early, ReplayMode::Regions));
    }

    void aProductRunsAtTheSpeedOfItsWiderOperand()
    {
        Machine machine;
        machine.group(1, {machine.engine}, free, free);
        machine.system.designs[machine.engine].rateByBits = {{4, 8}, {8, 2}, {32, 0.25}};
        const auto latencyAt = [&](int dataBits, int weightBits) {
            machine.network.layers[Machine::convolution].operands[0].access.bits = dataBits;
            machine.network.layers[Machine::convolution].operands[1].access.bits = weightBits;
            return machine.latencyOn({first});
        };
        COMPARE_NEAR(latencyAt(16, 4), 1.0);
        COMPARE_NEAR(latencyAt(4, 8), 0.5);
        COMPARE_NEAR(latencyAt(6, 6), 0.5);
        COMPARE_NEAR(latencyAt(64, 16), 4.0);
        COMPARE_NEAR(latencyAt(4, 4), 0.125);
        COMPARE_NEAR(latencyFloor(machine.network, machine.system).value, 0.125);
        QCOMPARE(speedAt({.rateByBits = {{8, 2}}}, 32), 1.0);
    }

    void onlyTheFirstKernelPaysAWholeLaunch()
    {
        // Three layers of 4 x 4 x 16 MACs, half a second each.
        testing::PaperNetwork paper;
        paper.output(paper.conv(paper.conv(paper.conv(paper.input({4, 4, 4}), 4), 4), 4));
        Machine machine;
        machine.network = *paper.build();
        machine.group(1, {machine.engine}, free, free);
        const Shard whole{.devices = {first}};
        const Plan plan = testing::planOf(machine.network, machine.system, {whole, whole, whole});
        Design& design = machine.system.designs[machine.engine];
        setValues(design, testing::parameterWithKey("launch_overhead"), {30});
        COMPARE_NEAR(machine.run(plan).metrics.latency.value, 1.5 + 3 * 30);
        setValues(design, testing::parameterWithKey("queued_overhead"), {2});
        COMPARE_NEAR(machine.run(plan).metrics.latency.value, 1.5 + 30 + 2 * 2);
    }

    void aPartBringsItsMemoryAndItsPrice()
    {
        Machine machine;
        machine.group(1, {machine.engine}, free, free);
        Plan plan = machine.planOn({first});
        const PartId card = machine.system.parts.add({.name = "card",
                                                      .designs = {machine.engine},
                                                      .memory = {400},
                                                      .memoryBandwidth = {64},
                                                      .price = Money{70}});
        machine.system.nodes[first] = {.name = "socket", .price = Money{5}, .parts = {card}};
        QCOMPARE(findPlanFault(machine.network, machine.system, plan),
                 "'socket' takes a part or a design that it does not offer");
        plan.configuration.fit(first, {machine.engine, card});
        QCOMPARE(findPlanFault(machine.network, machine.system, plan), std::nullopt);
        COMPARE_NEAR(machine.run(plan).metrics.latency.value, 448.0 / 64);
        QCOMPARE(machine.run(plan).metrics.price.value, 75.0);
        QCOMPARE(defaultRegime().verify(machine.network, Fabric(machine.build()), plan).fault,
                 "'socket' needs 448 B of memory, but has 400 B");
    }
};

SHARDSCAPE_TEST(ChipFieldsTest)

} // namespace shardscape

#include "chip_fields_test.moc"
