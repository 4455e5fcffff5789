#include "core/base/required.h"
#include "core/io/networks/network_file.h"
#include "core/io/sessions/session.h"
#include "core/io/systems/system_file.h"
#include "core/regimes/pipelined/pipeline_rules.h"
#include "core/regimes/regimes.h"
#include "core/regimes/training/training_run.h"
#include "tests/support/errors.h"
#include "tests/support/paper_models.h"
#include "tests/support/paths.h"
#include "tests/support/registry.h"
#include "tests/support/studies.h"

namespace shardscape {
namespace {

/// A chain of equal layers. Each has 10 x 10 x 1000 MACs, which take 1 s, 200 B of weights and 20,000 B of output.
/// The input has a bias, so that the first layer too needs the gradient of its input.
struct UniformChain {
    static constexpr double weights = 200;
    static constexpr double output = 20'000;

    UniformChain(int layers, int accelerators, double linkRate = 1e15, double memory = 1e12)
    {
        testing::PaperNetwork paper;
        LayerId last = paper.input({10, 10, 100});
        paper[last].sideWeights = {1};
        for (int layer = 0; layer < layers; ++layer) {
            last = paper.conv(last, 10);
        }
        paper.output(last);
        Network whole = *paper.build();
        whole.weightBytes = {weights * layers};
        network = std::make_shared<const Network>(whole);
        testing::PaperSystem machine;
        devices = machine.group(accelerators, {machine.design(1e5)}, linkRate, 1e15, memory);
        machine.system.nodes[machine.host].forwards = false;
        system = machine.build();
    }

    /// A stage for each layer.
    [[nodiscard]] Plan staged(int width) const
    {
        Pipeline pipeline;
        std::vector<Shard> shards;
        for (const Layer& layer : network->layers) {
            pipeline.stageOf.push_back(layer.isBoundary() ? -1 : static_cast<int>(shards.size()));
            if (!layer.isBoundary()) {
                Stage& stage = pipeline.stages.emplace_back();
                for (int replica = 0; replica < width; ++replica) {
                    stage.replicas.push_back({devices[shards.size() * width + replica]});
                }
                shards.push_back({.devices = stage.replicas.front()});
            }
        }
        Plan plan = testing::planOf(*network, *system, shards);
        std::ranges::for_each(devices, [&](NodeId device) { plan.configuration[device] = DesignId(0); });
        plan.pipeline = pipeline;
        return plan;
    }

    [[nodiscard]] Evaluation run(const Plan& plan) const
    {
        const Regime& regime = required(plan.pipeline).training ? trainingRegime() : streamRegime();
        return regime.evaluate(*network, Fabric(system), plan, {});
    }

    std::shared_ptr<const Network> network;
    std::shared_ptr<const System> system;
    std::vector<NodeId> devices;
};

Session pipelinedSession(const char* network, const char* system, std::string_view options)
{
    Session session{
        testing::ask(std::make_shared<const Network>(readNetwork(testing::examplePath("networks") / network)),
                     std::make_shared<const System>(readSystem(testing::examplePath(system)).system), options)};
    session.result = run(session.study);
    session.selected = session.result.best;
    return session;
}

double simulatedOverPlanned(const Network& network, const Solution& solution)
{
    const Pipeline& pipeline = required(solution.plan.pipeline);
    return solution.metrics.throughput * pipeline.plannedPeriod.value /
           static_cast<double>(samplesPerRun(network, pipeline));
}

} // namespace

class PipelineSearchTest : public QObject {
    Q_OBJECT

private slots:
    void uniformStagesGiveTheTextbookFigures()
    {
        for (const auto& [s, m] : {std::pair(4, 8), {3, 3}, {2, 5}, {5, 12}}) {
            const UniformChain chain(s, s);
            for (const PassOrder order :
                 {PassOrder::GPipe, PassOrder::OneForwardOneBackward, PassOrder::DoubleBuffered}) {
                Plan plan = chain.staged(1);
                required(plan.pipeline).training = {order, Optimizer::Adam, m, m};
                const Evaluation run = chain.run(plan);
                const PipelineSummary summary = summariseTraining(*chain.network, plan, run);
                const bool flushes = order != PassOrder::DoubleBuffered;
                // A forward pass takes 1 s, and a backward pass 2 s.
                COMPARE_NEAR(run.metrics.latency.value, 3.0 * (m + (flushes ? s - 1 : 0)));
                COMPARE_NEAR(1 + summary.idleShare, 1 + (flushes ? (s - 1.0) / m : 0));
                for (int stage = 0; stage < s; ++stage) {
                    QCOMPARE(summary.stages[stage].weightCopies, flushes ? 1 : 2);
                    QCOMPARE(summary.stages[stage].microbatchesKept, order == PassOrder::GPipe ? m : s - stage);
                }
            }
        }
    }

    void memoryHoldsTheOptimiserAndWhatIsKept()
    {
        const UniformChain chain(2, 2);
        Plan plan = chain.staged(1);
        required(plan.pipeline).training = {PassOrder::GPipe, Optimizer::Adam, 6, 6};
        // Weights, gradients and 12 B of state for each 2 B weight. Six inputs, and two gradients of scratch.
        const double fixed = 8 * UniformChain::weights + (6 + 2) * UniformChain::output;
        COMPARE_NEAR(chain.run(plan).peakMemory[chain.devices[1]].value, fixed + 6 * UniformChain::output);

        // It now holds one output at a time, and each of the 7 backward slots takes 1 s more.
        required(plan.pipeline).stages[0].recomputes = required(plan.pipeline).stages[1].recomputes = true;
        COMPARE_NEAR(chain.run(plan).peakMemory[chain.devices[1]].value, fixed + UniformChain::output);
        COMPARE_NEAR(chain.run(plan).metrics.latency.value, 7 * 4.0);
    }

    void replicasSumTheirGradientsAroundARing()
    {
        // Each of 4 sends 2 x 3/4 of 200 B at 100 B/s, after its 2 microbatches of 3 s.
        const UniformChain chain(1, 4, 100);
        Plan plan = chain.staged(4);
        required(plan.pipeline).training = {PassOrder::OneForwardOneBackward, Optimizer::Sgd, 2, 2};
        COMPARE_NEAR(chain.run(plan).metrics.throughput, 8 / (6.0 + 3));
    }

    void aLongBatchIsExtrapolatedExactly()
    {
        const UniformChain chain(3, 3, 1e6);
        for (const PassOrder order : {PassOrder::GPipe, PassOrder::OneForwardOneBackward, PassOrder::DoubleBuffered}) {
            Plan plan = chain.staged(1);
            required(plan.pipeline).training = {order, Optimizer::Adam, 48, 48};
            const Metrics whole = chain.run(plan).metrics;
            required(required(plan.pipeline).training).simulated = 12;
            const Metrics part = chain.run(plan).metrics;
            COMPARE_NEAR(part.latency.value, whole.latency.value);
            COMPARE_NEAR(part.energy.value, whole.energy.value);
            COMPARE_NEAR(part.peakMemory.value, whole.peakMemory.value);
        }
    }

    void aStreamKeepsThePaceOfItsSlowestStage()
    {
        const UniformChain chain(3, 6);
        Plan plan = chain.staged(2);
        required(plan.pipeline).leadIn = 8;
        required(plan.pipeline).interval = {0.5};
        COMPARE_NEAR(chain.run(plan).metrics.throughput, 2.0);
        COMPARE_NEAR(chain.run(plan).metrics.latency.value, 3.0);
        required(plan.pipeline).interval = {0.1}; // Inputs that come faster only queue up.
        COMPARE_NEAR(chain.run(plan).metrics.throughput, 2.0);
        QVERIFY(chain.run(plan).metrics.latency.value > 6);
    }

    void aSharedLinkLimitsTheStream()
    {
        // Four accelerators could take 4 inputs a second, but the link into their chain carries 20,000 B in 0.5 s.
        const UniformChain chain(1, 1);
        testing::PaperSystem machine;
        machine.mesh(1, 4, {machine.design(1e5)}, 40'000);
        const SearchResult result = testing::search(chain.network, machine.build(), "objective=throughput");
        QVERIFY(testing::isNear(result.best->metrics.throughput, 2.0, 0.01));
    }

    void searchesAgreeWithTheSimulatorAndSurviveSaving_data()
    {
        QTest::addColumn<QString>("network");
        QTest::addColumn<QString>("system");
        QTest::addColumn<bool>("trains");
        for (const bool trains : {false, true}) {
            QTest::addRow("alexnet %d", trains) << "alexnet.onnx"
                                                << "two-groups.json" << trains;
            QTest::addRow("resnet18 %d", trains) << "resnet18.onnx"
                                                 << "mixed-12.json" << trains;
        }
    }

    void searchesAgreeWithTheSimulatorAndSurviveSaving()
    {
        QFETCH(QString, network);
        QFETCH(QString, system);
        QFETCH(bool, trains);
        const Session session =
            pipelinedSession(qPrintable(network), qPrintable(system),
                             trains ? "train global_batch=48 threads=2" : "objective=throughput threads=2");
        const Study& study = session.study;
        const double ratio = simulatedOverPlanned(*study.network, *session.selected);
        QVERIFY2(std::abs(ratio - 1) < 0.05, qPrintable(QString::number(ratio)));
        QVERIFY(!study.regime->verify(*study.network, Fabric(study.system), session.selected->plan, ReplayMode::Regions)
                     .fault);
        const std::string text = sessionToText(session);
        const Session again = parseSession(text, "saved").session;
        QVERIFY(again.selected->plan == session.selected->plan);
        QVERIFY(again.study.regime == study.regime && again.study.options == study.options);
        VERIFY_REFUSED(
            parseSession(
                QByteArray(text.c_str()).replace("\"stage_of_layer\": [-1", "\"stage_of_layer\": [0").toStdString(),
                "saved"),
            "is not a valid pipeline");
        QVERIFY(run(withOptions(study, {{"threads", {"1"}}})).best->plan == session.selected->plan);
    }

    void aTimeLimitLeavesAPlan()
    {
        for (const std::string method : {"auto", "baseline"}) {
            const SolutionPtr best = pipelinedSession("alexnet.onnx", "two-groups.json",
                                                      "objective=throughput time_limit=1us method=" + method)
                                         .selected;
            QVERIFY(best && best->plan.pipeline);
        }
    }

    void aLatencyLimitCostsThroughput()
    {
        const Session free = pipelinedSession("alexnet.onnx", "two-groups.json", "objective=throughput max_batch=4");
        // The dense layers read their weights once for a whole batch.
        QCOMPARE(required(free.selected->plan.pipeline).copies, 4);
        Study study = free.study;
        const Seconds most = free.selected->metrics.latency / 4;
        study.goal.setLimit({&metric::latency, Relation::AtMost, most.value});
        const Metrics limited = run(study).best->metrics;
        QVERIFY(limited.latency <= most && limited.throughput < free.selected->metrics.throughput);
        QVERIFY(free.result.front.front()->metrics.latency < limited.latency);
    }

    void aBatchThatNothingDividesIsPadded()
    {
        // A sample takes 3 s. With a layer that can't be split, the busiest of four accelerators has 4 of the 13.
        UniformChain chain(1, 4);
        Network whole = *chain.network;
        whole.layers[LayerId(1)].splittable = PerLoop<bool>::filled(false);
        Plan plan = chain.staged(4);
        required(plan.pipeline).training = {PassOrder::OneForwardOneBackward, Optimizer::Adam, 4, 4, 3};
        COMPARE_NEAR(chain.run(plan).metrics.throughput, 13 / (4 * 3.0));
        required(required(plan.pipeline).training).padding = 4;
        QVERIFY(findPipelineFault(*chain.network, *chain.system, plan));

        chain.network = std::make_shared<const Network>(whole);
        for (const std::string_view options : {"", " microbatch=1"}) {
            const SolutionPtr best =
                testing::search(chain.network, chain.system, fmt::format("train global_batch=13{}", options)).best;
            COMPARE_NEAR(best->metrics.throughput, 13 / (4 * 3.0));
            QCOMPARE(samplesPerRun(whole, required(best->plan.pipeline)), 13);
        }
    }

    void aPaddedBatchComesNearTheEvenOneAndSurvivesSaving()
    {
        const Session even = pipelinedSession("resnet18.onnx", "gpus-nvswitch.json", "train global_batch=64");
        const Session odd = pipelinedSession("resnet18.onnx", "gpus-nvswitch.json", "train global_batch=61");
        QVERIFY(odd.selected->metrics.latency <= even.selected->metrics.latency * 1.001);
        COMPARE_NEAR(odd.selected->metrics.throughput * odd.selected->metrics.latency.value, 61.0);
        QVERIFY(parseSession(sessionToText(odd), "saved").session.selected->plan == odd.selected->plan);

        const Study& study = odd.study;
        const Fabric fabric(study.system);
        const Plan& plan = odd.selected->plan;
        const Evaluation evaluation = study.regime->evaluate(*study.network, fabric, plan, {});
        const auto facts = study.regime->summarise(*study.network, fabric, plan, evaluation, {}).facts;
        QCOMPARE(std::ranges::count(facts, "Padding", &std::pair<std::string, std::string>::first), 1);
    }

    void theBestSynchronousPlanStaysOnTheFront()
    {
        const auto bestSynchronous = [](const SearchResult& result) {
            double most = 0;
            for (const SolutionPtr& plan : result.front) {
                most = std::max(most, isSynchronous(required(plan->plan.pipeline)) ? plan->metrics.throughput : 0);
            }
            return most;
        };
        for (const auto& [network, system] :
             {std::pair("resnet18.onnx", "two-groups.json"), {"bert_base.onnx", "gpu-servers-16.json"}}) {
            const Session session = pipelinedSession(network, system, "train");
            QVERIFY(!isSynchronous(required(session.selected->plan.pipeline)));
            const double alone = run(withOptions(session.study, {{"schedule", {"1f1b"}}})).best->metrics.throughput;
            QVERIFY(bestSynchronous(session.result) >= alone * 0.999);
            QCOMPARE(bestSynchronous(parseSession(sessionToText(session), "saved").session.result),
                     bestSynchronous(session.result));
        }
    }

    void noGivenMicrobatchBeatsTheSearch()
    {
        const Session session = pipelinedSession("resnet18.onnx", "two-groups.json", "train");
        for (int microbatch = 1; microbatch <= 256; microbatch *= 2) {
            const SolutionPtr given =
                run(withOptions(session.study, {{"microbatch", {std::to_string(microbatch)}}})).best;
            QVERIFY(!given || given->metrics.throughput * 0.99 <= session.selected->metrics.throughput);
        }
    }

    void weightsAreShardedWhereMemoryBinds()
    {
        // Adam takes 16 B for each of the 12 x 512 x 512 weights of a block: 48 MiB. Eight blocks fill 16 accelerators
        // to 24 MiB, so four stages fit only if their four shards hold no weight twice.
        const auto network = std::make_shared<const Network>(parseNetwork(
            R"({"model_type": "gpt2", "n_embd": 512, "n_layer": 8, "n_head": 8, "vocab_size": 64, "n_positions": 64})",
            "tiny.json", {.dims = {{"seq", 64}}}));
        testing::PaperSystem machine;
        const DesignId design = machine.design(1e12);
        for (int server = 0; server < 4; ++server) {
            machine.group(4, {design}, 1e10, 1e9, 27 << 20);
        }
        for (const std::string_view limit : {"", " time_limit=1us"}) {
            const SolutionPtr best =
                testing::search(network, machine.build(),
                                fmt::format("train global_batch=32 microbatch=1 schedule=1f1b max_stages=4{}", limit))
                    .best;
            QVERIFY(best && best->metrics.accelerators == 16 && best->metrics.peakMemory.value >= 24 << 20);
        }
    }

    void theFirstPlanIsOneThatAnEngineerWouldTry()
    {
        // One sample leaves only tensor parallelism, which over free links halves each layer's 3 s.
        const UniformChain chain(4, 2);
        const SearchResult result = testing::search(chain.network, chain.system, "train global_batch=1 time_limit=1us");
        QVERIFY(result.cutShort);
        COMPARE_NEAR(result.best->metrics.latency.value, 4 * 3.0 / 2);
    }

    void verifyFindsFaultsInTheRunThatWasTimed_data()
    {
        QTest::addColumn<bool>("trains");
        QTest::newRow("stream") << false;
        QTest::newRow("training") << true;
    }

    void verifyFindsFaultsInTheRunThatWasTimed()
    {
        QFETCH(bool, trains);
        const UniformChain chain(2, 4, 1e5);
        Plan plan = chain.staged(2);
        required(plan.pipeline).interval = {0.5};
        required(plan.pipeline).training =
            trains ? std::optional(Training{PassOrder::GPipe, Optimizer::Adam, 3, 3}) : std::nullopt;
        const Evaluation sound = chain.run(plan);
        const Regime& regime = trains ? trainingRegime() : streamRegime();
        const Network& network = *chain.network;
        const Fabric fabric(chain.system);
        const auto faultAfter = [&](const std::function<void(Evaluation&)>& spoil) {
            Evaluation spoilt = sound;
            spoil(spoilt);
            return QString::fromStdString(regime.findRunFault(network, fabric, plan, spoilt).value_or(""));
        };
        const auto lastOf = [&](TaskKind kind, Pass pass) {
            const auto& tasks = sound.graph.tasks;
            const auto isWanted = [&](const Task& task) {
                return task.kind == kind && task.pass == pass && task.target.value > 0;
            };
            return TaskId(tasks.rend() - std::find_if(tasks.rbegin(), tasks.rend(), isWanted) - 1);
        };
        const TaskId compute = lastOf(TaskKind::Compute, Pass::Forward);
        const TaskId transfer = lastOf(TaskKind::Activations, Pass::Forward);
        const auto forgetWaits = [](Evaluation& run) {
            run.graph.waits.clear();
            std::ranges::fill(run.graph.firstWait, 0);
        };
        QCOMPARE(faultAfter([](Evaluation&) {}), "");
        VERIFY_CONTAINS(faultAfter([&](Evaluation& run) { run.timeline[compute].start -= Seconds{0.1}; }),
                        "which it waits for");
        VERIFY_CONTAINS(faultAfter([&](Evaluation& run) { run.timeline[compute].end -= Seconds{0.1}; }),
                        "that it takes");
        VERIFY_CONTAINS(faultAfter([&](Evaluation& run) {
                            forgetWaits(run);
                            run.timeline[compute].start -= Seconds{0.5};
                        }),
                        "at once");
        VERIFY_CONTAINS(faultAfter([&](Evaluation& run) { run.graph.tasks[transfer].bytes.value *= 1.01; }),
                        "more than its bandwidth");
        VERIFY_CONTAINS(faultAfter([&](Evaluation& run) { run.graph.tasks[compute].macs -= 1; }), "forward just once");
        VERIFY_CONTAINS(faultAfter([&](Evaluation& run) { run.graph.tasks[compute].microbatch -= 1; }), "just once");
        VERIFY_CONTAINS(faultAfter([&](Evaluation& run) {
                            forgetWaits(run);
                            run.timeline = simulate(run.graph, fabric);
                        }),
                        "before");
        for (const Pass pass : trains ? std::vector{Pass::Backward, Pass::Update} : std::vector<Pass>()) {
            VERIFY_CONTAINS(faultAfter([&](Evaluation& run) {
                                run.graph.tasks[lastOf(TaskKind::Compute, pass)].kind = TaskKind::Sum;
                            }),
                            pass == Pass::Update ? "update" : "backward");
        }
    }

    void trainingRecomputesOnlyWhenMemoryBinds()
    {
        const auto searchWith = [](double memory, const std::string& microbatch = "1") {
            const UniformChain chain(8, 2, 1e15, memory);
            return testing::search(chain.network, chain.system,
                                   "train global_batch=7 schedule=gpipe microbatch=" + microbatch);
        };
        QVERIFY(std::ranges::none_of(required(searchWith(1e9).best->plan.pipeline).stages, &Stage::recomputes));
        // Seven microbatches of 8 outputs are 1,120 kB over two accelerators.
        const SolutionPtr tight = searchWith(400e3).best;
        QVERIFY(std::ranges::any_of(required(tight->plan.pipeline).stages, &Stage::recomputes));
        QVERIFY(tight->metrics.peakMemory.value <= 400e3);
        QVERIFY(std::holds_alternative<OutOfMemory>(required(searchWith(50e3).rejection)));
        VERIFY_REFUSED(searchWith(1e9, "2"), "the global batch of 7 is not a multiple of the microbatch of 2");
    }
};

SHARDSCAPE_TEST(PipelineSearchTest)

} // namespace shardscape

#include "pipelines_test.moc"
