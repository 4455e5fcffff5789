#include "core/base/required.h"
#include "core/io/networks/scalesim.h"
#include "core/io/systems/system_file.h"
#include "core/study/regime.h"
#include "core/verify/kernels.h"
#include "core/workload/invariants.h"
#include "tests/core/verify/draws.h"
#include "tests/support/errors.h"
#include "tests/support/paths.h"
#include "tests/support/registry.h"

#include <QTest>

#include <set>

namespace shardscape {
namespace {

struct ReplayCase {
    Network network;
    System system;
    Plan plan{};
    TaskGraph graph{};

    void buildGraph()
    {
        graph = buildTaskGraph(network, Fabric(std::make_shared<System>(system)), plan, Details::Keep);
    }
    [[nodiscard]] std::optional<std::string> faultOf(const TaskGraph& replayed, ReplayMode mode) const
    {
        return replay(network, system, plan, replayed, mode);
    }
};

ReplayCase drawReplayCase(int seed)
{
    testing::Draws draws(seed);
    ReplayCase drawn{draws.network(4), draws.system(12)};
    for (Node& node : drawn.system.nodes) {
        node.memory = {4000}; // So that streamed weights come in several pieces.
    }
    drawn.plan = draws.plan(drawn.network, drawn.system);
    drawn.buildGraph();
    return drawn;
}

/// Every element of every transfer is needed, as there is no stride and no view that rounds outward.
ReplayCase twoConvolutions(const Shard& shard)
{
    ReplayCase made{parseScaleSim("first,8,8,3,3,4,4,1\nsecond,6,6,3,3,4,4,1", ""),
                    readSystem(testing::examplePath("two-groups.json")).system};
    made.plan = {Configuration(made.system.nodes.size()),
                 {{.devices = {NodeId(0)}}, shard, shard, {.devices = {NodeId(0)}}}};
    for (const NodeId device : shard.devices) {
        made.plan.configuration[device] = DesignId(0);
    }
    made.buildGraph();
    return made;
}

/// Whatever waited for the task no longer does.
TaskGraph withoutTask(const TaskGraph& graph, TaskId dropped)
{
    TaskGraph rest{.allocations = graph.allocations};
    for (const TaskId task : graph.tasks.ids()) {
        if (task == dropped) {
            continue;
        }
        rest.tasks.add(graph.tasks[task]);
        rest.details.add(graph.details[task]);
        for (const TaskId earlier : graph.after(task)) {
            if (earlier != dropped) {
                rest.waits.emplace_back(earlier.value - (earlier > dropped ? 1 : 0));
            }
        }
        rest.firstWait.push_back(rest.waits.size());
    }
    return rest;
}

/// What a shard puts to the test.
std::set<std::string> featuresOf(const Layer& layer, const Shard& shard)
{
    std::set<std::string> features;
    const auto note = [&](bool present, const char* name) {
        if (present && shard.devices.size() > 1) {
            features.insert(name);
        }
    };
    for (const Operand& operand : layer.operands) {
        for (const AxisMap& map : operand.access.axes) {
            const bool cut = map.loop && shard.split[*map.loop] > 1;
            note(cut && map.kernel > 1, "halo");
            note(cut && map.stride > 1, "stride");
            note(cut && map.kernel > 1 && map.dilation > 1, "dilation");
        }
        note(operand.role == Role::State, "cache");
        note(!operand.feeds.empty() && operand.feeds[0].chains[0].size() > 1, "views");
    }
    note(layer.op == "Conv" && shard.split[Loop::G] > 1, "groups");
    note(layer.op == "ConvTranspose" && shard.split[Loop::W] > 1, "overlapping outputs");
    note(layer.kind == LayerKind::Reduction, "softmax");
    note(!shard.cuts.empty(), "uneven");
    note(shard.sharing == Sharing::Input, "ring of inputs");
    note(shard.sharing == Sharing::Weights, "ring of weights");
    note(shard.reduction == Reduction::Ring, "ring of sums");
    note(shard.reduction == Reduction::Hierarchical, "hierarchical sums");
    note(shard.streamed, "streamed");
    return features;
}

} // namespace

class ReplayTest : public QObject {
    Q_OBJECT

private slots:
    void convolvesAsOnPaper()
    {
        // The rows [1 2 3 4 5] and [0 1 0 1 0] under the filters [1 10 100] and [7 8 9], with stride 2: 321 + 8, 543
        // + 8.
        const Layer layer = parseScaleSim("x,1,5,1,3,2,1,2", "").layers.at(1);
        const std::vector<Block> operands{{Box::whole(layer.operands[0].access.shape), {1, 2, 3, 4, 5, 0, 1, 0, 1, 0}},
                                          {Box::whole(layer.operands[1].access.shape), {1, 10, 100, 7, 8, 9}}};
        Block sums = Block::filled(Box::whole(layer.output.shape), 0);
        accumulate(layer, layer.wholeLoops(), operands, sums);
        QCOMPARE(sums.values, (std::vector<Word>{329, 551}));
    }

    void randomPlansComputeTheirNetworks()
    {
        std::set<std::string> seen;
        for (int seed = 0; seed < 150; ++seed) {
            const ReplayCase drawn = drawReplayCase(seed);
            QCOMPARE(findNetworkFault(drawn.network), std::nullopt);
            for (const ReplayMode mode : {ReplayMode::Regions, ReplayMode::Values}) {
                const auto fault = drawn.faultOf(drawn.graph, mode);
                QVERIFY2(!fault, qPrintable(QString("seed %1: %2").arg(seed).arg(fault.value_or("").c_str())));
            }
            for (const LayerId layer : drawn.network.layers.ids()) {
                seen.merge(featuresOf(drawn.network.layers[layer], drawn.plan.shards[layer]));
            }
        }
        QCOMPARE(seen, (std::set<std::string>{"cache", "dilation", "groups", "halo", "hierarchical sums",
                                              "overlapping outputs", "ring of inputs", "ring of sums",
                                              "ring of weights", "softmax", "streamed", "stride", "uneven", "views"}));
    }

    void failsWhenAnyTransferIsDroppedOrShrunk_data()
    {
        QTest::addColumn<Shard>("shard");
        QTest::addColumn<TaskKind>("kind");
        const auto shardOf = [](Loop loop) {
            Shard shard{.devices = {NodeId(3), NodeId(4), NodeId(5), NodeId(6)}};
            shard.split[loop] = 4;
            return shard;
        };
        const auto with = [](Shard shard, Sharing sharing, Reduction reduction, bool streamed) {
            shard.sharing = sharing;
            shard.reduction = reduction;
            shard.reductionGroup = 2;
            shard.streamed = streamed;
            return shard;
        };
        using enum Reduction;
        QTest::newRow("halos") << shardOf(Loop::H) << TaskKind::Activations;
        QTest::newRow("direct sums") << shardOf(Loop::C) << TaskKind::PartialSums;
        QTest::newRow("ring of sums") << with(shardOf(Loop::C), Sharing::None, Ring, false) << TaskKind::PartialSums;
        QTest::newRow("hierarchical sums")
            << with(shardOf(Loop::C), Sharing::None, Hierarchical, false) << TaskKind::PartialSums;
        QTest::newRow("ring of weights") << with(shardOf(Loop::W), Sharing::Weights, Direct, false)
                                         << TaskKind::RingPiece;
        QTest::newRow("ring of inputs") << with(shardOf(Loop::K), Sharing::Input, Direct, false) << TaskKind::RingPiece;
        QTest::newRow("streamed") << with(shardOf(Loop::K), Sharing::None, Direct, true) << TaskKind::StreamedWeights;
    }

    void failsWhenAnyTransferIsDroppedOrShrunk()
    {
        QFETCH(Shard, shard);
        QFETCH(TaskKind, kind);
        const ReplayCase sound = twoConvolutions(shard);
        QVERIFY(std::ranges::count(sound.graph.tasks, kind, &Task::kind) > 0);
        for (const ReplayMode mode : {ReplayMode::Regions, ReplayMode::Values}) {
            QCOMPARE(sound.faultOf(sound.graph, mode), std::nullopt);
            for (const TaskId task : sound.graph.tasks.ids()) {
                if (sound.graph.tasks[task].isTransfer()) {
                    TaskGraph shrunk = sound.graph;
                    Box& box = shrunk.details[task].box;
                    --box[box.rank() - 2].end;
                    QVERIFY(sound.faultOf(shrunk, mode));
                    QVERIFY(sound.faultOf(withoutTask(sound.graph, task), mode));
                }
            }
        }
    }

    void saysWhatIsMissing()
    {
        const ReplayCase sound = twoConvolutions({.devices = {NodeId(3), NodeId(4)}, .split = {{1, 1, 2, 1, 1, 1}}});
        // Output rows 0 to 2 read input rows 0 to 4.
        TaskGraph graph = sound.graph;
        --graph.details.front().box[2].end;
        VERIFY_CONTAINS(required(sound.faultOf(graph, ReplayMode::Regions)).c_str(),
                        "layer 'first', task 2 on 'a2': it needs [0:1, 0:4, 4:5, 0:8] of the output of 'input'");
        VERIFY_CONTAINS(required(sound.faultOf(graph, ReplayMode::Values)).c_str(),
                        "its result at [0:1, 0:1, 0:1, 2:3, 0:1] differs");
    }

    void failsWhenWorkOrBytesAreMiscounted()
    {
        const ReplayCase sound = twoConvolutions({.devices = {NodeId(3), NodeId(4)}, .split = {{1, 1, 1, 1, 1, 2}}});
        const TaskId compute(std::ranges::find(sound.graph.tasks, TaskKind::Compute, &Task::kind) -
                             sound.graph.tasks.begin());
        for (const ReplayMode mode : {ReplayMode::Regions, ReplayMode::Values}) {
            TaskGraph cheap = sound.graph;
            cheap.tasks.front().bytes -= Bytes{1};
            VERIFY_CONTAINS(required(sound.faultOf(cheap, mode)).c_str(), "it carries");

            TaskGraph lazy = sound.graph;
            --lazy.details[compute].loops[Loop::C].end;
            lazy.tasks[compute].macs = sound.network.layers.at(1).macsOf(lazy.details[compute].loops);
            QVERIFY(sound.faultOf(lazy, mode));

            TaskGraph cramped = sound.graph;
            std::ranges::find(cramped.allocations, MemoryKind::Weights, &Allocation::kind)->bytes -= Bytes{2};
            VERIFY_CONTAINS(required(sound.faultOf(cramped, mode)).c_str(), "set aside");
        }
    }

    void failsAPlanThatDoesNotFit()
    {
        ReplayCase drawn = twoConvolutions({.devices = {NodeId(3)}});
        const Verdict roomy =
            defaultRegime().verify(drawn.network, Fabric(std::make_shared<System>(drawn.system)), drawn.plan);
        QCOMPARE(roomy.fault, std::nullopt);
        QCOMPARE(roomy.mode, ReplayMode::Values);
        drawn.system.nodes.at(3).memory = {100};
        const Verdict tight =
            defaultRegime().verify(drawn.network, Fabric(std::make_shared<System>(drawn.system)), drawn.plan);
        VERIFY_CONTAINS(required(tight.fault).c_str(), "of memory, but has 100 B");
    }
};

SHARDSCAPE_TEST(ReplayTest)

} // namespace shardscape

#include "replay_test.moc"
