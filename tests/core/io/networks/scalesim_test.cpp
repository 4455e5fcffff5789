#include "core/base/file.h"
#include "core/base/text.h"
#include "core/io/networks/scalesim.h"
#include "core/workload/invariants.h"
#include "tests/support/errors.h"
#include "tests/support/paths.h"
#include "tests/support/registry.h"

#include <QTest>

namespace shardscape {
namespace {

const std::string topologyHeader =
    "Layer name, IFMAP Height, IFMAP Width, Filter Height, Filter Width, Channels, Num Filter, Strides,\n";

Network topologyOf(std::string_view text)
{
    return parseScaleSim(text, "t.csv");
}

} // namespace

class ScaleSimTest : public QObject {
    Q_OBJECT

private slots:
    void roundsTheOutputUp()
    {
        // (12 - 3 + 2) / 2 rounds up to 6 and (10 - 3 + 2) / 2 to 5: 6 x 5 x 9 x 4 x 8 = 8,640.
        // The depthwise row has 8 channels of 2 filters each, over 4 x 3 outputs: 12 x 9 x 8 x 2 = 1,728.
        const Network network =
            topologyOf(topologyHeader + "first, 12, 10, 3, 3, 4, 8, 2,\nsecond_DP, 6, 5, 3, 3, 8, 2, 1,\n");
        QCOMPARE(network.layers.at(1).macs(), 8640);
        QCOMPARE(network.layers.at(2).macs(), 1728);
        QCOMPARE(network.layers.at(2).loops[Loop::G], 8);
        QCOMPARE(network.weightBytes.value, 2.0 * (9 * 4 * 8 + 9 * 8 * 2));
        QVERIFY(network.warnings.empty());
        QCOMPARE(findNetworkFault(network), std::nullopt);
    }

    void chainsMatrixProductsWhoseShapesDoNotMeet()
    {
        const Network network =
            parseScaleSim("Layer, M, N, K,\nfc, 2, 3, 5,\nfc, 7, 11, 13,\ninput, 1, 1, 1,", "t.csv", {.batch = 2});
        QCOMPARE(network.macs(), 2 * (30 + 1001 + 1));
        QCOMPARE(network.layers.at(1).loops, (LoopSizes{{1, 2, 1, 2, 3, 5}}));
        QCOMPARE(network.layers.at(2).name, "fc_2");
        QCOMPARE(network.layers.at(3).name, "input");
        QCOMPARE(network.warnings.size(), 1U);
        QCOMPARE(findNetworkFault(network), std::nullopt);
    }

    void readsATableAsPeopleSaveIt()
    {
        const Network clean = topologyOf("Layer,M,N,K\na b,1024,8,16\nc,1024,4,8\n");
        for (const char* text :
             {"\uFEFFNet, 2024\r\n\r\nlayer name; m; n; k;\r\n;;;\r\nPart;;;\r\na b; 1024; 8; 16;\r\nc; 1024,0; 4; 8;",
              "L\tM\tN\tK\n\"a b\"\t1 024\t8\t16\t#note\nc\t1024\t4\t8\t\n",
              "sep=|\nLayer|M|N|K\n-|-|-|-\na b|1024|8|16\nc|1024|4|8\n",
              ",Layer,K,M,N\n,a b,16,\"1,024\",8\n,Layer,K,M,N\n,c,8,1024,4\n",
              "Layer,\u00A0M,\u00A0N,\u00A0K\na b,\t1024,\t8,\t16\n\tc,\t1024,\t4,\t8\nTotal,2048,12,24\n",
              "Layer  M     N  K\n\"a b\"  1024  8  16\nc      1024  4  8\n"}) {
            QVERIFY2(topologyOf(text).layers == clean.layers, text);
        }
    }

    void namesTheLineOfABadRow()
    {
        const auto withRow = [](const char* row) { return topologyOf(topologyHeader + "good,8,8,1,1,4,4,1\n" + row); };
        VERIFY_REFUSED(withRow("x,8,8,1,,4,4,1"), "t.csv: line 3: has no value for filter width");
        VERIFY_REFUSED(withRow("x,8,8,1,1,4"), "line 3");
        VERIFY_REFUSED(withRow("x 8 8 1 1 4 4 1"), "line 3");
        VERIFY_REFUSED(withRow("x,8,8,1,1,1 2,4,1"), "channels is '1 2'");
        VERIFY_REFUSED(withRow("x,8,8,1,1,4,4,0"), "stride is '0'");
        VERIFY_REFUSED(withRow("x,8,-8,1,1,4,4,1"), "IFMAP width is '-8'");
        VERIFY_REFUSED(withRow("x,8,B,1,1,4,4,1"), "--dim");
        VERIFY_REFUSED(withRow("x,2,2,3,3,4,4,1"), "larger than its 2 x 2 input");
        VERIFY_REFUSED(withRow("x,2e9,2e9,1,1,4,4,1"), "limit of 2^62");
        VERIFY_REFUSED(withRow("\"x,8,8"), "never closed");
        VERIFY_REFUSED(topologyOf("Layer;M;N;K\nx;1.024;1;1"), "could mean 1.024 or 1024");
        VERIFY_REFUSED(topologyOf("Layer,M,N,K,Batch Size\nx,1,1,1,4"), "Batch Size is '4'");
        VERIFY_REFUSED(topologyOf(topologyHeader), "has no layers");
    }

    void bindsNamedSizesAndWarnsOfSparsity()
    {
        const Network network = parseScaleSim("Layer,M,N,K,Sparsity\nx,B,3,5,2:4", "t.csv", {.dims = {{"B", 7}}});
        QCOMPARE(network.macs(), 105);
        VERIFY_CONTAINS(network.warnings.at(0).c_str(), "Sparsity");
    }

    void readsScaleSimsOwnTopologies()
    {
        SKIP_WITHOUT_SHARED();
        const std::string table = readFile(testing::sharedPath("public/scalesim/macs.tsv"));
        const auto lines = splitAt(trimmed(table), '\n');
        QVERIFY(lines.size() > 100);
        for (const std::string_view line : std::span(lines).subspan(1)) {
            const auto cells = splitAt(line, '\t');
            const std::string bytes = readFile(testing::sharedPath("public/scalesim/topologies") / cells[0]);
            if (cells[2] == "refuse") {
                VERIFY_REFUSED(topologyOf(bytes), ": line ");
                continue;
            }
            const Network network = topologyOf(bytes);
            QCOMPARE(std::to_string(network.layers.size() - 2), cells[1]);
            QCOMPARE(std::to_string(network.macs()), cells[2]);
            QCOMPARE(findNetworkFault(network), std::nullopt);
        }
    }
};

SHARDSCAPE_TEST(ScaleSimTest)

} // namespace shardscape

#include "scalesim_test.moc"
