#include "core/base/file.h"
#include "core/io/systems/system_file.h"
#include "tests/support/errors.h"
#include "tests/support/paths.h"
#include "tests/support/registry.h"

#include <QTest>

namespace shardscape {
namespace {

std::string versionOneSystem()
{
    return readFile(testing::sourcePath("tests/fixtures/version-1.json"));
}

} // namespace

class SystemFileTest : public QObject {
    Q_OBJECT

private slots:
    void readsEveryFieldOfVersion1()
    {
        const auto [system, warnings] = parseSystem(versionOneSystem(), "s.json");
        QVERIFY(warnings.empty());
        const Design tiled{.name = "tiled",
                           .engine = Engine("tiled", {64, 7, 7, 14}),
                           .clock = {2e8},
                           .buffer = {4194304},
                           .vectorLanes = 32,
                           .area = SquareMillimetres{12.5},
                           .staticPower = Watts{0.3},
                           .energyPerMac = Joules{0.5e-12},
                           .price = Money{40},
                           .source = "An assumption"};
        QCOMPARE(system.designs.at(0), tiled);
        QCOMPARE(system.designs.at(1).engine, Engine("systolic", {11, 13, 8}));
        QCOMPARE(system.designs.at(2).engine, Engine("winograd", {6, 8, 2}));
        QCOMPARE(system.designs.at(3).engine, Engine("array", {32, 16, 1}));
        QCOMPARE(system.designs.at(4).engine, Engine("roofline", {156e12, 1.5e12, 5e-6}));
        const Node socket{.name = "a0",
                          .designs = {DesignId(0), DesignId(1)},
                          .memory = {1073741824},
                          .memoryBandwidth = {16e9},
                          .memoryEnergyPerByte = Joules{40e-12},
                          .area = SquareMillimetres{2},
                          .staticPower = Watts{1},
                          .price = Money{100},
                          .position = Position{120, -40.5}};
        QCOMPARE(system.nodes.at(2), socket);
        QCOMPARE(system.nodes.at(1).kind, NodeKind::Switch);
        QCOMPARE(system.links.at(0), (Link{{NodeId(0), NodeId(1)}, {1e9}, {2e-6}, Joules{5e-12}, Money{7}}));
    }

    void writesWhatItReads()
    {
        for (const char* file : {"tests/fixtures/version-1.json", "examples/two-groups.json", "examples/mixed-12.json",
                                 "examples/mesh-64.json"}) {
            const System system = readSystem(testing::sourcePath(file)).system;
            const SystemFile again = parseSystem(systemToText(system), file);
            QCOMPARE(again.system, system);
            QVERIFY(again.warnings.empty());
            QVERIFY(looksLikeSystem(systemToText(system)));
        }
        QVERIFY(!looksLikeSystem("{\"model_type\": \"bert\"}"));
    }

    void readsAFileAsPeopleSaveIt()
    {
        QString text = QString::fromStdString(versionOneSystem());
        text.replace("\"memory_bandwidth\"", "\" Memory Bandwidth\"").replace("\"accelerator\"", "\"ACCELERATOR \"");
        text.replace("[\"host\", ", "[\" Host\", ")
            .replace(" us\"", "µs\"")
            .replace("}\n  ]", "}, // the last\n  ]")
            .replace("\n", "\r\n");
        text.prepend(QChar(0xFEFF));
        const SystemFile saved = parseSystem(
            {reinterpret_cast<const char*>(text.utf16()), 2 * static_cast<std::size_t>(text.size())}, "s.json");
        QCOMPARE(saved.system, parseSystem(versionOneSystem(), "s.json").system);
        QVERIFY(saved.warnings.empty());
    }

    void refuses_data()
    {
        QTest::addColumn<QString>("from");
        QTest::addColumn<QString>("to");
        QTest::addColumn<QString>("message");
        const auto row = [](const char* from, const char* to, const char* message) {
            QTest::newRow(message) << from << to << message;
        };
        row("[\"tiled\", ", "[\"tilde\", ",
            "nodes[2].designs[0]: unknown design 'tilde'; the nearest known one is 'tiled'");
        row("\"switch\", \"a1\"]", "\"switch\", \"a7\"]", "links[2].between[1]: unknown node 'a7'");
        row("\"switch\", \"a1\"]", "\"host\", \"a0\"]", "nodes[3]: accelerator 'a1' is cut off from the host");
        row("\"host\", \"switch\"]", "\"host\"]", "expected the ids of two nodes");
        row("\"8 Gb/s\"", "\"0 Gb/s\"", "links[0]: the link between 'host' and 'switch' has a bandwidth of zero");
        row("\"8 Gb/s\"", "8", "links[0].bandwidth: '8' needs a unit");
        row("\"8 Gb/s\"", "\"1e30 Gb/s\"", "bandwidth out of range");
        row("\"200 MHz\"", "\"0 Hz\"", "designs.tiled: design 'tiled' has a clock of zero");
        row("\"tm\": 64", "\"tm\": 0", "designs.tiled.tm: expected a whole number from 1");
        row("\"tile\": 6", "\"tile\": 2", "from 3 to 64");
        row("\"template\": \"array\"", "\"template\": \"grid\"", "but found 'grid'");
        row("\"kind\": \"switch\"", "\"kind\": \"host\"", "second host");
        row("\"kind\": \"host\"", "\"kind\": \"switch\"", "has no host");
        row("\"nodes\": [", "\"nodes\": [{\"id\": \"host\", \"kind\": \"switch\"},", "has the name of another node");
        row("\"links\": [", "\"links\": [{\"between\": [\"a0\", \"a0\"], \"bandwidth\": \"1 GB/s\"},",
            "joins a node to itself");
        row("\"links\": [", "\"links\": [{\"between\": [\"a0\", \"switch\"], \"bandwidth\": \"1 GB/s\"},",
            "repeats another");
        row("[\"tiled\", \"systolic\"]", "[]", "offers no design");
        row("\"version\": 1", "\"version\": 2", "use a newer Shardscape");
        row("shardscape-system", "shardscape-session", "is not a system");
    }

    void refuses()
    {
        QFETCH(QString, from);
        QFETCH(QString, to);
        QFETCH(QString, message);
        VERIFY_REFUSED(
            parseSystem(QString::fromStdString(versionOneSystem()).replace(from, to).toStdString(), "s.json"), message);
    }

    void refusesEveryTruncation()
    {
        const std::string text = versionOneSystem();
        for (std::size_t size = 0; size + 2 < text.size(); size += 7) {
            VERIFY_REFUSED(parseSystem(text.substr(0, size), "s.json"), "s.json: ");
        }
    }

    void takesUpTo4096Nodes()
    {
        System system = parseSystem(versionOneSystem(), "s.json").system;
        while (system.nodes.size() < 4096) {
            system.nodes.add({"s" + std::to_string(system.nodes.size()), NodeKind::Switch});
        }
        QCOMPARE(parseSystem(systemToText(system), "s.json").system, system);
        system.nodes.add({"one more", NodeKind::Switch});
        VERIFY_REFUSED(parseSystem(systemToText(system), "s.json"), "limit of 4,096");
    }
};

SHARDSCAPE_TEST(SystemFileTest)

} // namespace shardscape

#include "system_file_test.moc"
