#include "core/base/file.h"
#include "core/io/networks/gallery.h"
#include "tests/support/mac_tables.h"
#include "tests/support/networks.h"
#include "tests/support/paths.h"
#include "tests/support/registry.h"

#include <QTemporaryDir>

namespace shardscape {

class NetworkFileTest : public QObject {
    Q_OBJECT

    static Network example(const std::string& name, const NetworkOptions& options = {})
    {
        return testing::sound(readNetwork(testing::examplePath("networks/" + name), options));
    }

private slots:
    void countsTheMacsOfEveryReferenceNetwork()
    {
        SKIP_WITHOUT_SHARED()
        const std::vector<testing::MacRow> rows = testing::referenceMacRows();
        QVERIFY(rows.size() > 60);
        for (const testing::MacRow& row : rows) {
            const Network network = testing::sound(readNetwork(row.file, row.options));
            QVERIFY2(network.macs() == row.macs, row.file.c_str());
        }
    }

    void countsAlexNetLayerByLayer()
    {
        // Output pixels x filters x (channels x kernel), and then the three matrices.
        const std::int64_t convolutions =
            55 * 55 * 64 * 363 + 27 * 27 * 192 * 1600 + 169 * (384 * 1728 + 256 * 3456 + 256 * 2304);
        const Network network = example("alexnet.onnx");
        QCOMPARE(network.macs(), convolutions + 9216 * 4096 + 4096 * 4096 + 4096 * 1000);
        QCOMPARE(testing::outline(network), "Conv+Relu MaxPool Conv+Relu MaxPool Conv+Relu Conv+Relu Conv+Relu "
                                            "MaxPool+AveragePool Gemm+Relu Gemm+Relu Gemm");
    }

    void opensTheWholeGalleryAtAnyBatchSize()
    {
        QVERIFY(gallery().size() >= 12);
        for (const GalleryEntry& entry : gallery()) {
            const Network one = example(entry.fileName, entry.options);
            NetworkOptions options = entry.options;
            options.batch = 3;
            const Network three = example(entry.fileName, options);
            QVERIFY2(one.macs() > 0 && three.macs() == 3 * one.macs(), entry.title.c_str());
            QCOMPARE(three.weightBytes, one.weightBytes);
            QCOMPARE(three.batch, 3);
        }
    }

    void repeatedBlocksGiveEqualLayers()
    {
        const Network network = example("resnet50.onnx");
        const Layer& first = testing::layerNamed(network, "layer3.2.conv2");
        const Layer& second = testing::layerNamed(network, "layer3.4.conv2");
        QCOMPARE(first.loops, second.loops);
        QCOMPARE(first.operands[0].access, second.operands[0].access);
        QCOMPARE(first.operands[0].feeds[0].chains, std::vector<ViewChain>(1));
    }

    void headsSurviveAnExportedAttention()
    {
        // Heads 3 to 5 of the keys are columns 768 + 3 x 64 up to 768 + 6 x 64 of the joint projection.
        const Network network = example("gpt2_small.onnx");
        const Layer& scores = testing::layerNamed(network, "blocks.0.matmul");
        LoopBox part = scores.wholeLoops();
        part[Loop::G] = {3, 6};
        const Operand& keys = scores.operands[1];
        QCOMPARE(keys.feeds[0].producerBox(keys.access.touchedBy(part)), std::optional(Box{{0, 128}, {960, 1152}}));
    }

    void goesByContentBeforeExtension()
    {
        const std::string model = readFile(testing::examplePath("networks/alexnet.onnx"));
        QCOMPARE(parseNetwork(model, "model.bin").macs(), example("alexnet.onnx").macs());
        const std::string typed = readFile(testing::examplePath("networks/small_resnet.json"));
        QCOMPARE(parseNetwork(typed, "net.txt").macs(), example("small_resnet.json").macs());
        QCOMPARE(parseNetwork("Layer,M,N,K,\nfc,2,3,4,\n", "gemm.txt").macs(), 24);
    }

    void saysWhatAWrongFileIs()
    {
        VERIFY_REFUSED(readNetwork(testing::examplePath("two-groups.json")), "not a network");
        VERIFY_REFUSED(readNetwork(testing::examplePath("absent.onnx")), "absent.onnx");
        VERIFY_REFUSED(parseNetwork("", "a.onnx"), "is empty");
        VERIFY_REFUSED(parseNetwork("Hello, world.", "a.onnx"), "not an ONNX model");
        VERIFY_REFUSED(parseNetwork("version https://git-lfs.github.com/spec/v1\n", "a.onnx"), "Git LFS");
        VERIFY_REFUSED(parseNetwork("PK\x03\x04", "a.pt"), "export a model to ONNX");
        VERIFY_REFUSED(parseNetwork(R"({"nodes": [], "links": []})", "a.json"), "is a system");
        VERIFY_REFUSED(parseNetwork(R"({"colour": 1})", "a.json"), "is no network");
    }

    void refusesAnOversizedFileUnread()
    {
        const QTemporaryDir folder;
        const std::filesystem::path file = folder.filePath("huge.onnx").toStdString();
        writeFile(file, "\x08");
        std::filesystem::resize_file(file, (std::uintmax_t{2} << 30) + 1);
        VERIFY_REFUSED(readNetwork(file), "GiB");
    }
};

SHARDSCAPE_TEST(NetworkFileTest)

} // namespace shardscape

#include "network_file_test.moc"
