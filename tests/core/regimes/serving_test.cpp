#include "core/base/required.h"
#include "core/cost/floor.h"
#include "core/io/networks/network_file.h"
#include "core/io/sessions/session.h"
#include "core/plan/decoding.h"
#include "core/plan/phases.h"
#include "core/regimes/regimes.h"
#include "core/workload/invariants.h"
#include "tests/support/errors.h"
#include "tests/support/paper_machines.h"
#include "tests/support/paths.h"
#include "tests/support/registry.h"
#include "tests/support/studies.h"

#include <QTest>

namespace shardscape {
namespace {

/// Its one block has 4 x 64 + 3 x 128 = 640 MACs a token, and 16 more for each key. Its head has 256.
Network tinyDecoder(const NetworkOptions& options)
{
    return parseNetwork(R"({"model_type": "llama", "hidden_size": 8, "intermediate_size": 16, "num_hidden_layers": 1,
        "num_attention_heads": 4, "num_key_value_heads": 4, "vocab_size": 32, "tie_word_embeddings": false})",
                        "tiny.json", options);
}

Network servedBy(std::int64_t requests)
{
    return tinyDecoder({.batch = requests, .requests = RequestLengths{4, 5}});
}

Evaluation aloneOn(const testing::PaperSystem& paper, const Network& network)
{
    const std::vector<Shard> shards(network.layers.size(), {.devices = {NodeId(1)}});
    const Regime& regime = network.decoding ? servingRegime() : singleRegime();
    return regime.evaluate(network, Fabric(paper.build()), testing::planOf(network, paper.system, shards), {});
}

double figureOf(const Evaluation& run, std::string_view key)
{
    return testing::metricWithKey(key).value(run.metrics);
}

testing::PaperSystem oneChip(double memory, double dramRate = testing::PaperSystem::unlimited)
{
    testing::PaperSystem paper;
    paper.system.nodes[paper.group(1, {paper.design(1)}, 1, testing::PaperSystem::unlimited, memory)[0]]
        .memoryBandwidth = {dramRate};
    return paper;
}

const Layer& layerNamed(const Network& network, std::string_view name)
{
    return network.layers[required(network.findLayer(name))];
}

/// Whether each accelerator that decodes has, from the prefill, the weights and the heads and samples that it needs.
bool sharesItsPlacement(const Network& network, const Plan& plan)
{
    const Plan decoding = decodingPlan(network, plan);
    for (const LayerId id : network.layers.ids()) {
        const Layer& layer = network.layers[id];
        const Tiling before(layer, plan.shards[id]);
        const Tiling after(required(network.decoding).decode->layers[id], decoding.shards[id]);
        for (int tile = 0; tile < after.count(); ++tile) {
            const auto& devices = plan.shards[id].devices;
            const auto same = static_cast<int>(std::ranges::find(devices, after.deviceOf(tile)) - devices.begin());
            for (std::size_t operand = 0; operand < layer.operands.size(); ++operand) {
                const Role role = layer.operands[operand].role;
                Box held = neededBy(before, same, operand);
                const Box needed = neededBy(after, tile, operand);
                if (role == Role::State) {
                    held[2] = needed[2]; // The tokens, of which there are more by then.
                }
                if (role != Role::Activation && held != needed) {
                    return false;
                }
            }
        }
    }
    return true;
}

} // namespace

class ServingTest : public QObject {
    Q_OBJECT

private slots:
    void eachKindOfTensorHasItsOwnWidth()
    {
        const Network network = tinyDecoder(
            {.dims = {{"past", 3}}, .activationBits = 12, .weightBits = 4, .partialSumBits = 32, .cacheBits = 8});
        const Layer& projection = layerNamed(network, "layers.0.self_attn.q_proj");
        QCOMPARE(projection.operands[0].access.bits, 12);
        QCOMPARE(projection.operands[1].access.bits, 4);
        QCOMPARE(projection.output.bits, 12);
        QCOMPARE(projection.partialSumBits, 32);
        QCOMPARE(layerNamed(network, "layers.0.self_attn.scores").operands[1].access.bits, 8);
        // The block, two tables of 256, and three norms of 8.
        QCOMPARE(network.weightBytes.value, (640 + 2 * 256 + 3 * 8) / 2.0);
    }

    void quantisedWeightsKeepTheirWidth()
    {
        const Network network = parseNetwork(R"({"inputs": [{"name": "x", "shape": [1, 8]}], "layers": [
            {"name": "a", "op": "linear", "features": 8, "weight_bits": 8}, {"name": "b", "op": "linear", "features": 8}]})",
                                             "n.json", {.activationBits = 8, .weightBits = 4});
        QCOMPARE(layerNamed(network, "a").operands[1].access.bits, 8);
        QCOMPARE(layerNamed(network, "b").operands[1].access.bits, 4);
    }

    void fusedScoresNeverReachDram()
    {
        // Queries, keys, values and context take 6 x 8 x 2 B each. The 4 x 6 x 6 x 2 B of scores would be written and
        // read twice.
        const auto dramTrafficOf = [](const Network& network) {
            Bytes total;
            for (const Task& task : aloneOn(oneChip(1e6), network).graph.tasks) {
                total += task.isTransfer() ? Bytes{} : task.bytes;
            }
            return total.value;
        };
        const Network apart = tinyDecoder({.dims = {{"seq", 6}}});
        const Network fused = tinyDecoder({.dims = {{"seq", 6}}, .fuseAttention = true});
        QCOMPARE(findNetworkFault(fused), std::nullopt);
        QCOMPARE(fused.layers.size() + 2, apart.layers.size());
        QCOMPARE(layerNamed(fused, "layers.0.self_attn").macs(), 6 * 6 * 16);
        QCOMPARE(fused.macs(), apart.macs());
        QCOMPARE(dramTrafficOf(apart) - dramTrafficOf(fused), 4 * 288.0);
        COMPARE_NEAR(aloneOn(oneChip(1e6), fused).metrics.latency.value, 6 * (640 + 6 * 16 + 256));
    }

    void fusesTheAttentionOfExportedModels()
    {
        for (const char* file : {"bert_base.onnx", "gpt2_small.onnx", "vit_b_16.onnx"}) {
            const auto path = testing::examplePath("networks") / file;
            const Network fused = readNetwork(path, {.fuseAttention = true});
            QCOMPARE(findNetworkFault(fused), std::nullopt);
            QCOMPARE(std::ranges::count(fused.layers, "Attention", &Layer::op), 12);
            QCOMPARE(std::ranges::count(fused.layers, "Softmax", &Layer::op), 0);
            QCOMPARE(fused.macs(), readNetwork(path).macs());
        }
    }

    void reportsTokensAsOnPaper()
    {
        // The four steps after the first token see 5, 6, 7 and 8 keys. The one that stands for them sees 6.
        constexpr double prefill = 2 * (4 * (640 + 4 * 16) + 256);
        constexpr double step = 2 * (640 + 6 * 16 + 256);
        const Network network = servedBy(2);
        const Evaluation run = aloneOn(oneChip(1e6), network);
        COMPARE_NEAR(figureOf(run, "time_to_first_token_s"), prefill);
        COMPARE_NEAR(figureOf(run, "time_per_token_s"), step);
        COMPARE_NEAR(run.metrics.latency.value, prefill + 4 * step);
        COMPARE_NEAR(figureOf(run, "tokens_per_s"), 10 / (prefill + 4 * step));
        COMPARE_NEAR(run.span.value, prefill + step);
        COMPARE_NEAR(latencyFloor(network, oneChip(1e6).system).value, prefill + 4 * step);
        Bytes cache;
        for (const Allocation& allocation : run.graph.allocations) {
            cache += allocation.kind == MemoryKind::State ? allocation.bytes : Bytes{};
        }
        QCOMPARE(cache.value, 2 * 2 * 9 * 8 * 2.0);
    }

    void theLargestBatchIsTheLastThatFits()
    {
        const testing::PaperSystem paper = oneChip(20000);
        const auto largest = static_cast<std::int64_t>(figureOf(aloneOn(paper, servedBy(2)), "largest_batch"));
        QVERIFY(aloneOn(paper, servedBy(largest)).metrics.peakMemory.value <= 20000);
        QVERIFY(aloneOn(paper, servedBy(largest + 1)).metrics.peakMemory.value > 20000);
    }

    void bothPassesShareOnePlacement()
    {
        for (const std::int64_t requests : {1, 2}) {
            testing::PaperSystem paper;
            paper.group(4, {paper.design(1)}, 4, 4);
            const auto network = std::make_shared<const Network>(servedBy(requests));
            Session session{
                testing::ask(network, paper.build(),
                             fmt::format("prompt_tokens=4 output_tokens=5 concurrency={} threads=1", requests))};
            session.result = run(session.study);
            QVERIFY(session.result.best->metrics.accelerators == 4);
            for (const SolutionPtr& solution : session.result.front) {
                QCOMPARE(findPlanFault(*network, paper.system, solution->plan), std::nullopt);
                QVERIFY(sharesItsPlacement(*network, solution->plan));
                QCOMPARE(servingRegime()
                             .verify(*network, Fabric(session.study.system), solution->plan, ReplayMode::Values)
                             .fault,
                         std::nullopt);
            }
            const Session opened = parseSession(sessionToText(session), "s.shardscape").session;
            QVERIFY(*opened.study.network == *network);
            QVERIFY(opened.result.best->metrics == session.result.best->metrics);
        }
    }

    void splitsWeightsWhereCopiesOfThemWouldNotFit()
    {
        // Slow links favour a copy of the weights on each accelerator, and a long prompt makes each layer's activations
        // larger than its weights. There is room for half of the 200 x 1.3 kB of weights and 2 x 200 x 1.1 kB of cache.
        const Network network = parseNetwork(R"({"model_type": "llama", "hidden_size": 8, "intermediate_size": 16,
            "num_hidden_layers": 200, "num_attention_heads": 4, "num_key_value_heads": 4, "vocab_size": 32})",
                                             "deep.json", {.batch = 2, .requests = RequestLengths{32, 2}});
        testing::PaperSystem paper;
        paper.group(2, {paper.design(1)}, 1, 1e-3, 380e3);
        const auto shared = std::make_shared<const Network>(network);
        const SearchResult result = testing::search(
            shared, paper.build(), "prompt_tokens=32 output_tokens=2 concurrency=2 method=exact threads=1");
        QVERIFY(std::ranges::none_of(result.best->plan.shards, &Shard::streamed));
        QVERIFY(std::ranges::all_of(result.best->plan.shards, [&](const Shard& shard) {
            const Layer& layer = network.layers[LayerId(&shard - result.best->plan.shards.data())];
            return layer.op != "Attention" || shard.devices.size() == 2;
        }));
    }

    void onlyADecoderServes()
    {
        VERIFY_REFUSED(readNetwork(testing::examplePath("networks/alexnet.onnx"), {.requests = RequestLengths()}),
                       "alexnet.onnx: cannot serve requests");
    }
};

SHARDSCAPE_TEST(ServingTest)

} // namespace shardscape

#include "serving_test.moc"
