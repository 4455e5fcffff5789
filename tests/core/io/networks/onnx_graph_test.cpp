#include "tests/support/onnx_text.h"
#include "tests/support/registry.h"

namespace shardscape {

using testing::OnnxText;

class OnnxGraphTest : public QObject {
    Q_OBJECT

    /// A loop around a product of 2 x 4 x 4 = 32 MACs.
    static OnnxText loop(const std::string& inputs, const std::string& constants, const std::string& goesOn)
    {
        return {inputs, "float[4,4] w, " + constants,
                "y, all = Loop<body = b (int64 i, bool c, float[2,4] h) => (bool d, float[2,4] n, float[2,4] n) {"
                "n = MatMul(h, w) " +
                    goesOn + "}>(count, go, x)"};
    }

    static onnx::ModelProto nestedIfs(int depth)
    {
        onnx::ModelProto model = OnnxText{"float[2,4] x", "float[4,4] w, bool c = {1}", "y = MatMul(x, w)"}.model();
        onnx::NodeProto* node = model.mutable_graph()->mutable_node(0);
        for (int level = 0; level < depth; ++level) {
            onnx::NodeProto inner = *node;
            node->set_op_type("If");
            node->clear_input();
            node->add_input("c");
            onnx::AttributeProto& branch = *node->add_attribute();
            branch.set_name("then_branch");
            branch.mutable_g()->add_output()->set_name("y");
            node = branch.mutable_g()->add_node();
            *node = inner;
        }
        return model;
    }

private slots:
    void bindsSizesByNameOrByShape()
    {
        const OnnxText text{"float[batch,seq,4] x", "float[4,5] w", "y = MatMul(x, w)"};
        QCOMPARE(text.read({.dims = {{"batch", 2}, {"seq", 3}}}).macs(), 2 * 3 * 20);
        QCOMPARE(text.read({.shapes = {{"x", {7, 3, 4}}}}).batch, 7);
        QCOMPARE(text.read({.dims = {{"batch", 2}, {"seq", 3}}, .batch = 5}).macs(), 5 * 3 * 20);
        QVERIFY(testing::warnsOf(text.read({.dims = {{"seq", 3}}}), "batch of 1"));
        QVERIFY(testing::warnsOf(text.read({.dims = {{"seq", 3}, {"sec", 3}}}), "'sec'"));
        VERIFY_REFUSED(text.read({.shapes = {{"z", {1}}}}), "no input 'z' to give a shape; it has 'x'");
        VERIFY_REFUSED(text.read({.shapes = {{"x", {1, 4}}}}), "has 3 axes");
        VERIFY_REFUSED(text.read({.dims = {{"seq", 0}}}), "empty tensor");
        VERIFY_REFUSED(text.read({.dims = {{"seq", -2}}}), "'seq' must be from 0");
    }

    void listsWhatIsLeftOpen()
    {
        try {
            std::ignore = OnnxText{"float[n,rows,cols] x, float[1,?] z", "", "y = Add(x, z)"}.read();
            QFAIL("It was accepted.");
        } catch (const UnboundSizesError& error) {
            QCOMPARE(error.dims, (std::vector<std::string>{"rows", "cols"}));
            QCOMPARE(error.inputs.size(), 1);
            QCOMPARE(error.inputs[0].shape, (Shape{1, -1}));
            QVERIFY(QString(error.what()).contains("--dim rows=N"));
        }
    }

    void changesABatchSizeThatIsBakedIn()
    {
        const OnnxText tokensFirst{"float[1,6,4] x", "float[4,5] w, int64[3] s = {6, 1, 4}",
                                   "r = Reshape(x, s) y = MatMul(r, w)"};
        const Network three = tokensFirst.read({.batch = 3});
        QCOMPARE(three.macs(), 3 * 6 * 20);
        QCOMPARE(three.batch, 3);
        QCOMPARE(three.weightBytes, Bytes{40});
        const OnnxText four{"float[4,2,2] x", "float[4,5] w, int64[2] s = {4, -1}",
                            "r = Reshape(x, s) y = MatMul(r, w)"};
        QCOMPARE(four.read({.batch = 3}).macs(), 3 * 20);
        QCOMPARE(four.read({.batch = 8}).macs(), 8 * 20);
    }

    void findsWeightsWhereverTheyAre()
    {
        const Network asInputs =
            OnnxText{"float[1,3,8,8] x, float[4,3,3,3] f, float[4] b", "", "g = Identity(f) y = Conv(x, g, b)"}.read();
        QCOMPARE(asInputs.weightBytes, Bytes{2 * (108 + 4)});
        QCOMPARE(asInputs.layers.size(), 3);
        const Network tied =
            OnnxText{"int64[1,3] i", "float[9,4] w", "e = Gather(w, i) t = Transpose(w) y = MatMul(e, t)"}.read();
        QCOMPARE(tied.weightBytes, Bytes{2 * 36});
        const OnnxText filled{"float[1,4] x", "int64[2] s = {4, 5}", "f = ConstantOfShape(s) y = MatMul(x, f)"};
        QCOMPARE(filled.read({.bits = 32}).weightBytes, Bytes{4 * 20});
    }

    void quantisedTensorsKeepTheirWidth()
    {
        const Network network = OnnxText{"float[1,4] x", "int8[4,4] w, float s = {0.5}",
                                         "d = DequantizeLinear(w, s) a = MatMul(x, d) q = QuantizeLinear(a, s) r = "
                                         "DequantizeLinear(q, s) y = MatMul(r, d)"}
                                    .read({.bits = 32});
        const Layer& first = testing::layerNamed(network, "a");
        const Layer& second = testing::layerNamed(network, "y");
        QCOMPARE(first.operands[1].access.bits, 8);
        QCOMPARE(first.output.bits, 8);
        QCOMPARE(second.operands[0].access.bits, 8);
        QCOMPARE(second.output.bits, 32);
        QCOMPARE(network.weightBytes, Bytes{16});
    }

    void aRepeatedCacheCountsOnce()
    {
        const Network network =
            OnnxText{"float[1,6,1,8] q, float[1,2,1,8] k, float[1,2,9,8] past_k",
                     "int64[1] a = {2}, int64[5] e = {1, 2, 3, 10, 8}, int64[4] s = {1, 6, 10, 8}",
                     "c = Concat<axis=2>(past_k, k) u = Unsqueeze(c, a) x = Expand(u, e) r = Reshape(x, s) "
                     "t = Transpose<perm=[0,1,3,2]>(r) y = MatMul(q, t)"}
                .read();
        const Operand& cache = testing::layerNamed(network, "y").operands[1];
        QCOMPARE(cache.role, Role::State);
        QCOMPARE(elementCount(cache.access.shape), 2 * 10 * 8);
        QCOMPARE(network.macs(), 6 * 10 * 8);
    }

    void countsTheBranchThatRunsOrTheLargerOne()
    {
        const std::string weights = "float[4,2] w2, float[4,9] w9";
        const std::string nodes = "y = If<then_branch = a () => (float[] p) { p = MatMul(x, w2) },"
                                  "else_branch = b () => (float[] q) { q = MatMul(x, w9) }>(c)";
        QCOMPARE((OnnxText{"float[1,4] x", weights + ", bool c = {1}", nodes}.read().macs()), 8);
        const Network open = OnnxText{"float[1,4] x, bool c", weights, nodes}.read();
        QCOMPARE(open.macs(), 36);
        QCOMPARE(open.weightBytes, Bytes{72});
        QVERIFY(testing::warnsOf(open, "else_branch"));
    }

    void unrollsLoops()
    {
        const Network five = loop("float[2,4] x", "int64 count = {5}, bool go = {1}", "d = Identity(c)").read();
        QCOMPARE(five.macs(), 5 * 32);
        QCOMPARE(five.weightBytes, Bytes{32});
        // It goes on while i < 2, so iterations 0, 1 and 2 run.
        QCOMPARE(
            loop("float[2,4] x", "int64 count = {9}, bool go = {1}, int64 two = {2}", "d = Less(i, two)").read().macs(),
            3 * 32);
        const Network early = loop("float[2,4] x, bool go", "int64 count = {4}", "d = Identity(c)").read();
        QCOMPARE(early.macs(), 4 * 32);
        QVERIFY(testing::warnsOf(early, "may end early"));
        VERIFY_REFUSED(loop("float[2,4] x, int64 count", "bool go = {1}", "d = Identity(c)").read(),
                       "can't be counted");
        VERIFY_REFUSED(loop("float[2,4] x", "int64 count = {1000000000}, bool go = {1}", "d = Identity(c)").read(),
                       "200,000");
    }

    void unrollsScans()
    {
        const Network network =
            OnnxText{"float[4] h, float[6,4] x", "float[4,4] w",
                     "last, y = Scan<num_scan_inputs=1, body = b (float[4] s, float[4] e) => (float[4] n, float[4] n) {"
                     "a = Add(s, e) n = MatMul(a, w) }>(h, x)"}
                .read();
        QCOMPARE(network.macs(), 6 * 16);
        QCOMPARE(network.layers.back().output.shape, (Shape{6, 4}));
    }

    void inlinesFunctionsWithTheirAttributes()
    {
        OnnxText text{"float[1,1,8] x", "float[1,1,2] w", "h = local.Down<by=[2]>(x, w) y = local.Down<by=[1]>(h, w)"};
        text.functions = R"(<domain: "local"> Down <by> (a, f) => (r) { r = Conv<strides: ints = @by>(a, f) })";
        // 8 positions become 4, and those 3.
        QCOMPARE(text.read().macs(), 2 * (4 + 3));
        text.functions = R"(<domain: "local"> Down <by> (a, f) => (r) { r = local.Down(a, f) })";
        VERIFY_REFUSED(text.read(), "32 deep");
    }

    void costsAnUnknownOperatorOnlyIfItsShapeIsSure()
    {
        const std::string nodes = "m = acme.Mystery(x) y = MatMul(m, w)";
        const Network network = OnnxText{"float[2,8] x", "float[2,4] m, float[4,5] w", nodes}.read();
        QCOMPARE(testing::outline(network), "Mystery MatMul+Relu");
        QVERIFY(testing::warnsOf(network, "'acme.Mystery'"));
        const NetworkOptions three{.dims = {{"n", 3}}};
        QCOMPARE((OnnxText{"float[n,8] x", "float[n,4] m, float[4,5] w", nodes}.read(three).macs()), 60);
        VERIFY_REFUSED((OnnxText{"float[n,8] x", "float[2,4] m, float[4,5] w", nodes}.read(three)),
                       "'acme.Mystery' is unknown");
    }

    void namesLayersAsTheirAuthorsDid()
    {
        onnx::ModelProto model =
            OnnxText{"float[1,2,4] x", "float[2,2,1] w", "a = Conv(x, w) b = Conv(a, w) c = Add(a, b) y = Conv(c, w)"}
                .model();
        auto& nodes = *model.mutable_graph()->mutable_node();
        nodes[0].set_name("/layer2/layer2.1/conv1/Conv");
        nodes[1].set_name("/layer2/layer2.1/conv1/Conv");
        nodes[2].set_name("/layer2/layer2.1/Add_3");
        nodes[3].set_name("caf\xe9");
        const Network network = OnnxText::read(model);
        for (const char* name : {"layer2.1.conv1", "layer2.1.conv1_2", "layer2.1.add", "café"}) {
            QVERIFY2(network.findLayer(name), name);
        }
    }

    void sortsNodesThatAreOutOfOrder()
    {
        QCOMPARE((OnnxText{"float[1,4] x", "float[4,4] w", "y = MatMul(a, w) a = MatMul(x, w)"}.read().macs()), 32);
    }

    void refusesBrokenGraphs()
    {
        const auto read = [](const char* inputs, const char* constants, const char* nodes) {
            return OnnxText{inputs, constants, nodes}.read();
        };
        VERIFY_REFUSED(read("float[4] x", "", "a = Add(x, y) y = Relu(a)"), "cycle");
        VERIFY_REFUSED(read("float[4] x", "", "y = Add(x, ghost)"), "'ghost' is missing");
        VERIFY_REFUSED(read("float[4] x", "", "y = Relu(x) y = Tanh(x)"), "already written");
        VERIFY_REFUSED(read("float[4,-3] x", "", "y = Relu(x)"), "negative size -3");
        VERIFY_REFUSED(read("float[4294967296,4294967296] x", "", "y = Relu(x)"), "2^62");
        VERIFY_REFUSED(read("float[2097152,2097152] x", "float[2097152,2097152] w", "y = MatMul(x, w)"), "2^62");
        VERIFY_REFUSED(read("float[2,4] x", "float[5,4] w", "y = MatMul(x, w)"), "2x4 can't be multiplied by 5x4");
        VERIFY_REFUSED(read("float[1,3,8,8] x", "float[4,2,3,3] w", "y = Conv(x, w)"), "3 channels");
        VERIFY_REFUSED(read("float[1,3,2,2] x", "float[4,3,3,3] w", "y = Conv(x, w)"), "window is larger");
        VERIFY_REFUSED(read("float[1,3,8,8] x", "float[4,3,3,3] w", "y = Conv<strides=[0,1]>(x, w)"), "stride of 0");
        VERIFY_REFUSED(read("float[1,3,8,8] x", "float[4,3,3,3] w", "y = Conv<group=0>(x, w)"), "0 groups");
        VERIFY_REFUSED(read("float[2,4] x, int64[2] s", "", "y = Reshape(x, s)"), "only a run can give");
        VERIFY_REFUSED(read("float[4] x", "float[4] w", "y = Relu(w)"), "no layers");
        VERIFY_REFUSED(read("float[4] x", "", "y = Not()"), "has no inputs");
        VERIFY_REFUSED(read("float[4611686018427387903] x, float[1] z", "", "y = Concat<axis=0>(x, z)"), "2^62");
    }

    void refusesEveryTruncation()
    {
        onnx::ModelProto model = OnnxText{"float[1,3,8,8] x", "float[4,3,3,3] w", "y = Conv(x, w)"}.model();
        model.clear_opset_import(); // It comes last, and the graph is whole without it.
        QVERIFY(testing::warnsOf(OnnxText::read(model), "no opset"));
        const std::string bytes = model.SerializeAsString();
        for (std::size_t size = 0; size < bytes.size(); ++size) {
            VERIFY_REFUSED(parseNetwork(bytes.substr(0, size), "cut.onnx"), "cut.onnx: ");
        }
    }

    void keepsToItsLimits()
    {
        QCOMPARE(OnnxText::read(nestedIfs(32)).macs(), 32);
        VERIFY_REFUSED(OnnxText::read(nestedIfs(33)), "32 deep");

        onnx::ModelProto crowded = OnnxText{"float[4] x", "", "y = Relu(x)"}.model();
        while (crowded.graph().node_size() <= 200'000) {
            crowded.mutable_graph()->add_node();
        }
        VERIFY_REFUSED(OnnxText::read(crowded), "200,000 nodes");
    }

    void doublingATensorAgainAndAgainStaysSmall()
    {
        std::string nodes = "t0 = Relu(x) ";
        for (int step = 0; step < 40; ++step) {
            nodes += fmt::format("t{1} = Concat<axis=0>(t{0}, t{0}) ", step, step + 1);
        }
        const Network network = OnnxText{"float[1] x", "", nodes + "y = Tanh(t40)"}.read();
        QCOMPARE(network.layers.back().output.shape, (Shape{std::int64_t{1} << 40}));
    }
};

SHARDSCAPE_TEST(OnnxGraphTest)

} // namespace shardscape

#include "onnx_graph_test.moc"
