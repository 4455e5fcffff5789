#include "core/base/file.h"
#include "core/base/required.h"
#include "tests/support/networks.h"
#include "tests/support/paths.h"
#include "tests/support/registry.h"

namespace shardscape {

class TypedNetworkTest : public QObject {
    Q_OBJECT

    static Network read(const std::string& shape, const std::string& layers, const NetworkOptions& options = {})
    {
        const std::string text =
            R"({"inputs": [{"name": "x", "shape": )" + shape + R"(}], "layers": [)" + layers + "]}";
        return testing::sound(parseNetwork(text, "net.json", options));
    }

    static std::string example() { return readFile(testing::examplePath("networks/small_resnet.json")); }

private slots:
    void readsTheExample()
    {
        const Network network = testing::sound(parseNetwork(example(), "net.json"));
        QCOMPARE(network.macs(), 64 * 64 * 64 * 27 + 6 * 32 * 32 * 64 * 576 + 640);
        QCOMPARE(network.weightBytes, Bytes{2 * (64 * 28 + 6 * 64 * 577 + 650)});
        QVERIFY(network.warnings.empty());
        const Layer& join = testing::layerNamed(network, "block.2.add");
        QCOMPARE(join.operands[1].feeds[0].producer, required(network.findLayer("block.1.add")));
    }

    void readsItHoweverItWasSaved()
    {
        const Network clean = parseNetwork(example(), "net.json");
        const QString text = QString::fromStdString(example());
        const QString windows = QChar(0xfeff) + QString(text).replace("\n", "\r\n");
        QCOMPARE(parseNetwork(windows.toStdString(), "net.json"), clean);
        QCOMPARE(
            parseNetwork({reinterpret_cast<const char*>(windows.utf16()), 2 * static_cast<std::size_t>(windows.size())},
                         "net.json"),
            clean);
        QCOMPARE(parseNetwork("// Mine.\n" + example(), "net.json"), clean);
        QCOMPARE(parseNetwork(text.toUpper().toStdString(), "net.json").macs(), clean.macs());
    }

    void buildsImageLayers()
    {
        const Network network = read("[1, 4, 8, 8]", R"(
            {"name": "a", "op": "conv", "channels": 8, "kernel": [3, 1], "stride": 2, "padding": "same", "groups": 2},
            {"op": "batch_norm", "activation": "silu"},
            {"name": "up", "op": "conv_transpose", "channels": 2, "kernel": 2, "stride": 2},
            {"name": "near", "op": "upsample", "input": "a", "scale": 2},
            {"op": "concat", "inputs": ["up", "near"]},
            {"op": "slice", "start": 1, "size": 6},
            {"op": "average_pool", "kernel": 3, "round_up": true})");
        QCOMPARE(network.macs(), 16 * 8 * 2 * 3 + 16 * 8 * 2 * 4);
        QCOMPARE(network.layers.back().output.shape, (Shape{1, 6, 3, 3}));
    }

    void buildsSequenceLayers()
    {
        const Network network = read(R"(["batch", "seq"])", R"(
            {"op": "embedding", "rows": 50, "features": 16},
            {"op": "attention", "heads": 4, "kv_heads": 1, "past": "past"},
            {"op": "rms_norm"},
            {"name": "h", "op": "lstm", "features": 3, "bidirectional": true},
            {"op": "matmul", "inputs": ["h", "h"], "transpose": true},
            {"op": "softmax"},
            {"op": "reshape", "shape": [-1, 1]},
            {"op": "transpose", "order": [0, 2, 1]})",
                                     {.dims = {{"seq", 5}, {"past", 2}}, .batch = 2});
        const std::int64_t attention = 2 * 16 * 16 + 2 * 16 * 4 + 2 * 7 * 16;
        QCOMPARE(network.macs(), 2 * 5 * (attention + 2 * 12 * (16 + 3) + 5 * 6));
        QCOMPARE(network.layers.back().output.shape, (Shape{2, 1, 25}));
    }

    void takesWidthsInBits()
    {
        const Network network = read(
            "[1, 8]", R"({"name": "fc", "op": "linear", "features": 4, "bias": false, "weight_bits": 4, "bits": 8})");
        QCOMPARE(network.weightBytes, Bytes{16});
        QCOMPARE(testing::layerNamed(network, "fc").output.bytes(), Bytes{4});
    }

    void warnsOnceOfAMistypedKey()
    {
        const Network network =
            read("[1, 1, 8]",
                 R"({"op": "repeat", "count": 3, "layers": [{"op": "conv", "channels": 1, "kernel": 1, "strid": 2}]})");
        QCOMPARE(network.warnings.size(), 1);
        QVERIFY(testing::warnsOf(network, "stride"));
    }

    void refusesMistakesByTheirPlace()
    {
        QVERIFY_THROWS_EXCEPTION(UnboundSizesError, read(R"([1, "n"])", R"({"op": "relu"})"));
        VERIFY_REFUSED(read("[1, 8]", R"({"op": "linar"})"), "layers[0].op");
        VERIFY_REFUSED(read("[1, 8]", R"({"op": "linear"})"), "features");
        VERIFY_REFUSED(read("[1, 8]", R"({"op": "linear", "features": 0})"), "layers[0].features");
        VERIFY_REFUSED(read("[1, -8]", R"({"op": "relu"})"), "inputs[0].shape[1]");
        VERIFY_REFUSED(read("[1, 8]", R"({"op": "conv", "channels": 1, "kernel": 1})"),
                       "[batch, channels, positions...]");
        VERIFY_REFUSED(read("[1, 8]", R"({"name": "a", "op": "relu", "input": "a"})"),
                       "no input or earlier layer is named 'a'");
        VERIFY_REFUSED(read("[1, 8]", R"({"name": "x", "op": "relu"})"), "already taken");
        VERIFY_REFUSED(read("[1, 8]", R"({"op": "add"})"), "needs two");
        VERIFY_REFUSED(
            read("[1, 8]", R"({"name": "a", "op": "linear", "features": 3}, {"op": "add", "inputs": ["a", "x"]})"),
            "1x3 and 1x8");
        VERIFY_REFUSED(read("[1, 8]", R"({"op": "linear", "features": 4611686018427387904})"), "2^62");
        VERIFY_REFUSED(read("[1, 8]", R"({"op": "repeat", "count": 999999, "layers": [{"op": "relu"}]})"), "200,000");
        VERIFY_REFUSED(
            read("[1, 8, 8]", R"({"op": "repeat", "count": 30000, "layers": [{"op": "attention", "heads": 2}]})"),
            "30000 rounds");
        VERIFY_REFUSED(
            read(
                "[1, 8]",
                R"({"op": "repeat", "count": 9999, "layers": [{"op": "repeat", "count": 9999, "layers": [{"op": "relu"}]}]})"),
            "200,000");
    }
};

SHARDSCAPE_TEST(TypedNetworkTest)

} // namespace shardscape

#include "typed_network_test.moc"
