#include "core/editing/pins.h"
#include "tests/support/paper_machines.h"
#include "tests/support/registry.h"

#include <QTest>

namespace shardscape {

class PinsTest : public QObject {
    Q_OBJECT

private slots:
    void aPinGoesOnceItsAcceleratorsCannotReachEachOther()
    {
        testing::PaperMachine machine;
        const std::vector<NodeId> chips{machine.chip(), machine.chip()};
        std::ranges::for_each(chips, [&](NodeId chip) { machine.link(testing::PaperSystem::host, chip, 1); });
        const Pin pin = pinOf(machine.system, machine.planOn(chips).shards[testing::PaperMachine::convolution]);
        const auto survives = [&] {
            std::map<std::string, Pin> pins{{"layer1", pin}};
            dropBrokenPins(pins, machine.network, machine.system);
            return !pins.empty();
        };
        QVERIFY(survives());
        machine.system.nodes[testing::PaperSystem::host].forwards = false;
        QVERIFY(!survives());
        machine.link(chips[0], chips[1], 1);
        QVERIFY(survives());
    }
};

SHARDSCAPE_TEST(PinsTest)

} // namespace shardscape

#include "pins_test.moc"
