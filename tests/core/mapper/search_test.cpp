#include "core/base/required.h"
#include "core/cost/step_model.h"
#include "core/io/networks/network_file.h"
#include "core/io/systems/system_file.h"
#include "core/mapper/improve/alternatives.h"
#include "tests/support/paper_models.h"
#include "tests/support/paths.h"
#include "tests/support/registry.h"
#include "tests/support/studies.h"

#include <QTest>

namespace shardscape::testing {

class SearchTest : public QObject {
    Q_OBJECT

    static Study example(const char* network, const char* system = "two-groups.json")
    {
        return {std::make_shared<const Network>(readNetwork(examplePath("networks") / network)),
                std::make_shared<const System>(readSystem(examplePath(system)).system)};
    }

    static std::vector<Plan> plansOf(const SearchResult& result)
    {
        std::vector<Plan> plans{result.best->plan};
        for (const SolutionPtr& point : result.front) {
            plans.push_back(point->plan);
        }
        return plans;
    }

    /// One layer of 4096 MACs, and four accelerators that each do one a second, at an area of 10 and a price of 5.
    static Study fourEqualAccelerators()
    {
        PaperNetwork paper;
        paper.output(paper.conv(paper.input({4, 1, 1}), 1024));
        PaperSystem hardware;
        hardware.group(4, {hardware.design(1)}, 1e12, 1e12);
        hardware.system.designs.front().area = {10};
        hardware.system.designs.front().price = {5};
        return {paper.build(), hardware.build()};
    }

private slots:
    void oneThreadAndTwoGiveTheSamePlans()
    {
        Study study = example("alexnet.onnx", "mixed-12.json");
        for (const Method method : {Method::Auto, Method::Exact, Method::Genetic, Method::WholeLayer}) {
            study.solver = {.method = method, .seed = 7, .threads = 1};
            const SearchResult alone = run(study);
            study.solver.threads = 2;
            QVERIFY(plansOf(run(study)) == plansOf(alone));
        }
    }

    void tablesKeptAcrossEditsChangeNoResult()
    {
        Study study = example("alexnet.onnx");
        const auto cache = makeSearchCache();
        const std::vector<void (*)(System&)> edits{[](System&) {},
                                                   [](System& system) { system.links[LinkId(0)].bandwidth = {1e8}; },
                                                   [](System& system) { system.designs[DesignId(1)].clock = {1e8}; }};
        for (const auto edit : edits) {
            System edited = *study.system;
            edit(edited);
            study.system = std::make_shared<const System>(edited);
            const SearchResult warm = run(study, {.cache = cache});
            QVERIFY(plansOf(warm) == plansOf(run(study)));
        }
    }

    void theFrontTradesAreaForLatency()
    {
        const SearchResult result = run(fourEqualAccelerators());
        QCOMPARE(result.front.size(), 4U);
        // 1024 channels of 4 MACs: 256, 342, 512 or 1024 on the busiest accelerator.
        const std::array latencies{1024.0, 1368.0, 2048.0, 4096.0};
        for (std::size_t point = 0; point < latencies.size(); ++point) {
            COMPARE_NEAR(result.front[point]->metrics.latency.value, latencies[point]);
            QCOMPARE(result.front[point]->metrics.area.value, 40 - 10 * static_cast<double>(point));
        }
    }

    void limitsAndObjectivesPickFromTheFront()
    {
        const Study study = fourEqualAccelerators();
        const auto acceleratorsWith = [&](std::string_view options) {
            return run(configured(study, typedOptions(options))).best->metrics.accelerators;
        };
        QCOMPARE(acceleratorsWith("max_area=30mm2"), 3);
        QCOMPARE(acceleratorsWith("max_price=14"), 2);
        QCOMPARE(acceleratorsWith("max_power=0.6W"), 1); // Each has 0.5 W of static power by default.
        QCOMPARE(acceleratorsWith("max_accelerators=3"), 3);
        QCOMPARE(acceleratorsWith("objective=price max_latency=3000s"), 2);

        const SearchResult refused = run(configured(study, typedOptions("objective=price max_area=4mm2")));
        QVERIFY(!refused.best);
        QCOMPARE(std::get<OverLimits>(required(refused.rejection)).breaches.at(0).reached, 10.0);
    }

    void aPinHoldsAndABadOneIsRefused()
    {
        Study study = fourEqualAccelerators();
        study.solver.pins["layer1"] = {{"n4", "n2"}, splitOf({{Loop::C, 2}})};
        const Shard shard = run(study).best->plan.shards[LayerId(1)];
        QCOMPARE(shard.devices, (std::vector{NodeId(4), NodeId(2)}));
        QCOMPARE(shard.split, splitOf({{Loop::C, 2}}));
        study.solver.pins["layer1"].split = splitOf({{Loop::H, 2}});
        QVERIFY_THROWS_EXCEPTION(InputError, std::ignore = run(study));
    }

    void aStoppedSearchReturnsItsFirstPlan()
    {
        std::stop_source stop;
        stop.request_stop();
        const SearchResult result = run(fourEqualAccelerators(), {.cancellation = {.stop = stop.get_token()}});
        COMPARE_NEAR(result.best->metrics.latency.value, 4096.0);
        QVERIFY(!result.provenOptimal);
    }

    void alternativesCostWhatSwappingThemInDoes()
    {
        Study study = example("alexnet.onnx");
        study.solver.method = Method::Exact;
        const SolutionPtr best = run(study).best;
        const Fabric fabric(study.system);
        const auto found = alternatives(*study.network, fabric, best->plan, LayerId(3), 5);
        QCOMPARE(found.size(), 5U);
        for (const Alternative& alternative : found) {
            Plan plan = best->plan;
            plan.shards[LayerId(3)] = alternative.shard;
            COMPARE_NEAR(stepCost(*study.network, fabric, plan).time.value,
                         (best->stepLatency + alternative.extra).value);
        }
    }

    void tensorParallelDecodingEmergesUnprompted()
    {
        // A decoding step reads every weight once, so they are best spread, and the cache with its heads. Splitting a
        // product by columns and the next by rows then needs no traffic between the two.
        PaperSystem hardware;
        for (const NodeId gpu : hardware.group(8, {hardware.design(1e14)}, 3e11, 3e10)) {
            hardware.system.nodes[gpu].memoryBandwidth = {2e12};
        }
        for (Link& link : hardware.system.links) {
            link.latency = {1e-6};
        }
        Study study{.system = hardware.build()};
        study.network = std::make_shared<const Network>(parseNetwork(
            R"({"model_type": "llama", "hidden_size": 8192, "intermediate_size": 28672, "num_hidden_layers": 2,
                "num_attention_heads": 64, "num_key_value_heads": 8, "vocab_size": 1024})",
            "config.json", {.dims = {{"past", 8192}, {"batch", 1}}}));
        study.solver.method = Method::Exact;
        const Plan plan = run(study).best->plan;
        const auto splitOfLayer = [&](std::string_view ending) {
            const auto& layers = study.network->layers;
            const auto found = std::ranges::find_if(layers.rbegin(), layers.rend(),
                                                    [&](const Layer& layer) { return layer.name.ends_with(ending); });
            return QString::fromStdString(found == layers.rend()
                                              ? "no such layer"
                                              : toText(plan.shards[*study.network->findLayer(found->name)].split));
        };
        QCOMPARE(splitOfLayer("q_proj"), "K8");
        QCOMPARE(splitOfLayer("scores"), "G8");
        QCOMPARE(splitOfLayer("up_proj"), "K8");
        QCOMPARE(splitOfLayer("down_proj"), "C8");
    }

    void theBaselineSplitsTheTwoLongestLoopsOnEachClusterInTurn()
    {
        PaperNetwork paper;
        paper.output(paper.conv(paper.conv(paper.conv(paper.input({3, 16, 16}), 8), 32), 64));
        PaperSystem hardware;
        const std::vector designs{hardware.design(1), hardware.design(2)};
        const auto a = hardware.group(4, designs, 2, 1);
        const auto b = hardware.group(4, designs, 2, 1);
        const Plan plan = search(paper.build(), hardware.build(), "method=baseline").best->plan;
        QVERIFY((plan.shards[LayerId(1)] == Shard{.devices = a, .split = splitOf({{Loop::H, 2}, {Loop::W, 2}})}));
        QVERIFY((plan.shards[LayerId(2)] == Shard{.devices = a, .split = splitOf({{Loop::H, 2}, {Loop::K, 2}})}));
        QVERIFY((plan.shards[LayerId(3)] == Shard{.devices = b, .split = splitOf({{Loop::K, 2}, {Loop::C, 2}})}));
        QCOMPARE(plan.configuration[b[0]], designs[1]);
    }

    void wholeLayerPutsBranchesOnSeparateAccelerators()
    {
        PaperNetwork paper;
        const LayerId input = paper.input({64, 1, 1});
        const LayerId left = paper.conv(input, 64);
        paper.output(paper.sum(left, paper.conv(input, 64)));
        PaperSystem hardware;
        hardware.group(4, {hardware.design(1)}, 1e12, 1e12);
        const SolutionPtr best = search(paper.build(), hardware.build(), "method=whole-layer").best;
        COMPARE_NEAR(best->metrics.latency.value, 4096.0);
        QCOMPARE(best->metrics.accelerators, 2);
    }
};

SHARDSCAPE_TEST(SearchTest)

} // namespace shardscape::testing

#include "search_test.moc"
