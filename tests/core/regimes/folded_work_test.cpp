#include "core/base/random.h"
#include "core/base/required.h"
#include "core/regimes/pipelined/repeated_layers.h"
#include "core/regimes/training/stage_work.h"
#include "tests/support/paper_models.h"
#include "tests/support/registry.h"

#include <QTest>

namespace shardscape {
namespace {

/// Like blocks, in each of which two convolutions read one tensor, and so may share what is gathered of it.
std::shared_ptr<const Network> forkedBlocks(int count)
{
    testing::PaperNetwork paper;
    LayerId last = paper.input({8, 6, 6});
    for (int block = 0; block < count; ++block) {
        const LayerId wide = paper.conv(last, 8, 3);
        last = paper.sum(wide, paper.conv(last, 8));
    }
    paper.output(last);
    return paper.build();
}

/// All that a graph says of one layer, but for the ids.
std::string workOfLayer(const TaskGraph& graph, LayerId layer)
{
    std::string text;
    for (const Task& task : graph.tasks) {
        if (task.layer == layer) {
            text += fmt::format("task {} {} {} {} {} {}\n", static_cast<int>(task.kind), task.source.value,
                                task.target.value, task.bytes.value, task.macs, task.duration.value);
        }
    }
    for (const Allocation& held : graph.allocations) {
        if (held.layer == layer) {
            text += fmt::format("memory {} {} {}\n", static_cast<int>(held.kind), held.home.value, held.bytes.value);
        }
    }
    return text;
}

} // namespace

class FoldedWorkTest : public QObject {
    Q_OBJECT

private slots:
    void aLayerHasTheTasksOfItsExample()
    {
        const auto network = forkedBlocks(30);
        testing::PaperSystem paper;
        const DesignId slowToLaunch = paper.design(1e6);
        paper.system.designs[slowToLaunch].engine = Engine("roofline", {1e6, std::nullopt, 1e-3, 1e-4});
        const std::vector<NodeId> devices = paper.group(3, {slowToLaunch}, 1e6, 1e6);
        const Fabric fabric(paper.build());
        const std::vector<Shard> choices{{{devices[0], devices[1]}, testing::splitOf({{Loop::K, 2}})},
                                         {{devices[1], devices[2]}, testing::splitOf({{Loop::H, 2}})}};
        for (int seed = 0; seed < 20; ++seed) {
            Random random(seed);
            std::vector<Shard> shards(network->layers.size() - 2);
            std::ranges::generate(shards, [&] { return choices[random.chance(0.2) ? 1 : 0]; });
            const Plan plan = testing::planOf(*network, fabric.system(), shards);
            const TaskGraph flat = buildTaskGraph(*network, fabric, plan);
            const FoldedPass folded = foldPass(*network, LayerGraph(*network), fabric, plan,
                                               IdVector<LayerId, int>(network->layers.size()), {});
            std::size_t examples = 0;
            for (const LayerId layer : network->layers.ids()) {
                if (!network->layers[layer].isBoundary()) {
                    QCOMPARE(workOfLayer(folded.graph, folded.exampleOf[layer]), workOfLayer(flat, layer));
                    examples += folded.exampleOf[layer] == layer ? 1 : 0;
                }
            }
            QVERIFY(2 * examples < shards.size());
        }
    }

    /// The first lane is always costed in full, so each replica is compared with itself in that place.
    void aLaneCostsTheSameWhereverItIsListed()
    {
        const auto network = forkedBlocks(3);
        testing::PaperSystem paper;
        const DesignId usual = paper.design(1e6);
        const std::vector<std::vector<NodeId>> pairs{
            paper.group(2, {usual}, 1e6, 1e3), paper.group(2, {usual}, 1e6, 1e3), paper.group(2, {usual}, 1e4, 1e3),
            paper.group(2, {paper.design(3e6)}, 1e6, 1e3)};
        const Fabric fabric(paper.build());
        const auto lanesFrom = [&](std::size_t first) {
            const Shard shard{pairs[first], testing::splitOf({{Loop::K, 2}})};
            Plan plan = testing::planOf(*network, fabric.system(), std::vector(network->layers.size() - 2, shard));
            for (const NodeId device : fabric.system().accelerators()) {
                plan.configuration[device] = fabric.system().nodes[device].designs.front();
            }
            Pipeline& pipeline = plan.pipeline.emplace(Pipeline{.stages = {{pairs}}, .training = Training()});
            std::swap(pipeline.stages[0].replicas[0], pipeline.stages[0].replicas[first]);
            std::ranges::for_each(network->layers,
                                  [&](const Layer& layer) { pipeline.stageOf.push_back(layer.isBoundary() ? -1 : 0); });
            return workByLane(*network, fabric, plan, {});
        };
        const auto lanes = lanesFrom(0);
        for (std::size_t lane = 1; lane < pairs.size(); ++lane) {
            const TrainingWork& work = lanes[lane][0];
            const TrainingWork alone = lanesFrom(lane)[0][0];
            QVERIFY(work.forward.time == alone.forward.time && work.backward.time == alone.backward.time);
            QVERIFY(work.forward.exchange == alone.forward.exchange && work.kept == alone.kept);
            QVERIFY(work.inflows.at(-1).activations == alone.inflows.at(-1).activations);
            QVERIFY(work.weightsByHolders == alone.weightsByHolders);
            QCOMPARE(work.forward.time == lanes[0][0].forward.time, lane == 1);
        }
    }
};

SHARDSCAPE_TEST(FoldedWorkTest)

} // namespace shardscape

#include "folded_work_test.moc"
