#include "core/base/required.h"
#include "tests/support/errors.h"
#include "tests/support/paper_machines.h"
#include "tests/support/registry.h"
#include "tests/support/studies.h"

#include <QTest>

namespace shardscape {

class MachinesSearchTest : public QObject {
    Q_OBJECT
    using Machine = testing::PaperMachine;
    static constexpr double free = Machine::unlimited;

    static SearchResult searchOn(const Machine& machine, const std::string& options = "")
    {
        return testing::search(std::make_shared<const Network>(machine.network), machine.build(),
                               "threads=1 " + options);
    }

    /// Sockets for a card of 10 that takes 1 s for the layer, or one of 25 that is three times as fast.
    static Machine withSockets(int count)
    {
        Machine machine;
        const auto card = [&](const char* name, DesignId design, double price) {
            return machine.system.parts.add(
                {.name = name, .designs = {design}, .memory = {1e6}, .memoryBandwidth = {free}, .price = Money{price}});
        };
        const std::vector parts{card("slow", machine.engine, 10), card("fast", machine.design(1536), 25)};
        for (const NodeId socket : machine.group(count, {}, free, free)) {
            machine.system.nodes[socket].parts = parts;
        }
        return machine;
    }

    static double cheapest(const Machine& machine, double limit)
    {
        const SearchResult result = searchOn(machine, fmt::format("objective=price max_latency={}s", limit));
        return result.best ? result.best->metrics.price.value : -1;
    }

private slots:
    void moreBufferKeepsMoreOnChip_data()
    {
        QTest::addColumn<double>("buffer");
        QTest::addColumn<double>("dramBytes");
        QTest::newRow("nothing fits") << 63.0 << 448.0;
        QTest::newRow("the weights") << 100.0 << 384.0;
        QTest::newRow("and the input") << 200.0 << 256.0;
        QTest::newRow("input and output") << 400.0 << 64.0;
        QTest::newRow("all") << 448.0 << 0.0;
    }

    void moreBufferKeepsMoreOnChip()
    {
        QFETCH(double, buffer);
        QFETCH(double, dramBytes);
        Machine machine;
        machine.system.nodes[machine.group(1, {machine.engine}, free, free)[0]].memoryBandwidth = {32};
        machine.system.designs[machine.engine].buffer = {buffer};
        machine.system.designs[machine.engine].keepOnChip = true;
        const SearchResult result = searchOn(machine);
        COMPARE_NEAR(result.best->metrics.latency.value, std::max(1.0, dramBytes / 32));
        COMPARE_NEAR(result.best->stepLatency.value, std::max(1.0, dramBytes / 32));
        QVERIFY(!result.provenOptimal);
    }

    void messagesMakeSmallPiecesNotWorthSending()
    {
        Machine machine;
        machine.group(4, {machine.engine}, free, free);
        COMPARE_NEAR(searchOn(machine).best->metrics.latency.value, 0.25);
        machine.system.nodes[Machine::host].messageOverhead = {1};
        COMPARE_NEAR(searchOn(machine).best->metrics.latency.value, 1 + 1);
        machine.system.nodes[Machine::host].multicast = true;
        COMPARE_NEAR(searchOn(machine).best->metrics.latency.value, 1 + 0.25);
    }

    void acceleratorsThatCannotReachEachOtherAreNotCombined()
    {
        Machine machine;
        machine.group(2, {machine.engine}, free, free);
        machine.group(2, {machine.engine}, free, free);
        COMPARE_NEAR(searchOn(machine).best->metrics.latency.value, 0.25);
        machine.system.nodes[Machine::host].forwards = false;
        COMPARE_NEAR(searchOn(machine).best->metrics.latency.value, 0.5);
    }

    void saysWhichNodesHaveNoRoute()
    {
        Machine machine;
        const std::vector chips{machine.chip(), machine.chip()};
        machine.link(Machine::host, chips[0], 1);
        machine.link(Machine::host, chips[1], 1);
        machine.system.nodes[Machine::host].forwards = false;
        machine.system.inputs = {{"layer0", chips[0]}};
        machine.system.outputs = {{"layer2", chips[1]}};
        const SearchResult result = searchOn(machine);
        QVERIFY(!result.best);
        VERIFY_CONTAINS(QString::fromStdString(toText(machine.system, required(result.rejection))),
                        "'n1' cannot reach 'n2'");
    }

    void refusesAnInputThatTheNetworkLacks()
    {
        Machine machine;
        machine.system.inputs = {{"depth", machine.group(1, {machine.engine}, 1, 1)[0]}};
        VERIFY_REFUSED(searchOn(machine), "inputs.depth: the network has no input 'depth'; it has 'layer0'");
    }

    void buysTheCheapestCardsThatMeetTheLimit()
    {
        // The eight channels take 1/8 s each on a slow card, and 1/24 s on a fast one.
        const Machine machine = withSockets(2);
        QCOMPARE(cheapest(machine, 1.01), 10.0);
        QCOMPARE(cheapest(machine, 0.51), 20.0);
        QCOMPARE(cheapest(machine, 0.34), 25.0);
        QCOMPARE(cheapest(machine, 0.26), 35.0);
        QCOMPARE(cheapest(machine, 0.17), 50.0);
        QCOMPARE(cheapest(machine, 0.16), -1.0);
    }

    void aCameraNeedsItsCard()
    {
        Machine machine = withSockets(3);
        machine.system.inputs = {{"layer0", NodeId(3)}};
        machine.system.outputs = {{"layer2", NodeId(2)}};
        QCOMPARE(cheapest(machine, 1.01), 20.0);
        QCOMPARE(cheapest(machine, 0.26), 35.0);
    }
};

SHARDSCAPE_TEST(MachinesSearchTest)

} // namespace shardscape

#include "machines_test.moc"
