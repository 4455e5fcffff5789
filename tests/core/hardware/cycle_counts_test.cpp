#include "core/base/file.h"
#include "core/cost/tile_cost.h"
#include "core/hardware/templates.h"
#include "core/io/csv/csv.h"
#include "core/io/networks/scalesim.h"
#include "tests/support/paths.h"
#include "tests/support/registry.h"

#include <QTest>

#include <fmt/core.h>
#include <random>

namespace shardscape {
namespace {

/// One level of a loop nest: `for (i = 0; i < length; i += step)`.
struct CountedLoop {
    std::int64_t length;
    std::int64_t step = 1;
};

/// Runs the nest, and counts the runs of its body. It neither multiplies nor divides.
double runNest(const std::vector<CountedLoop>& nest, std::size_t level = 0)
{
    double runs = 0;
    for (std::int64_t index = 0; index < nest[level].length; index += nest[level].step) {
        runs += level + 1 == nest.size() ? 1 : runNest(nest, level + 1);
    }
    return runs;
}

/// Each cycle does one position and tap for tm x tn channels. A tile at the edge takes as long as a full one.
double countCycles(const TiledEngine& engine, const ProductShape& s)
{
    const std::int64_t rows = std::min(engine.tr, s.h);
    const std::int64_t cols = std::min(engine.tc, s.w);
    return runNest(
        {{s.g}, {s.n}, {s.h, rows}, {s.w, cols}, {s.k, engine.tm}, {s.c, engine.tn}, {s.r}, {s.s}, {rows}, {cols}});
}

/// The array fills once, and then does one tap of a block of channels and positions in each cycle.
double countCycles(const SystolicEngine& engine, const ProductShape& s)
{
    const auto positions = static_cast<std::int64_t>(runNest({{s.n}, {s.h}, {s.w}}));
    return runNest({{engine.rows}}) + runNest({{engine.cols}}) +
           runNest({{s.g}, {s.k, engine.rows}, {positions, engine.cols}, {s.c, engine.vector}, {s.r}, {s.s}});
}

/// Each cycle does an output tile for up to 3 x 3 taps that lie a stride apart.
double countCycles(const WinogradEngine& engine, const ProductShape& s)
{
    double cycles = 0;
    for (std::int64_t firstRow = 0; firstRow < s.strideR; ++firstRow) {
        for (std::int64_t firstColumn = 0; firstColumn < s.strideS; ++firstColumn) {
            cycles += runNest({{s.r - firstRow, 3 * s.strideR},
                               {s.s - firstColumn, 3 * s.strideS},
                               {s.g},
                               {s.n},
                               {s.h, engine.tile - 2},
                               {s.w, engine.tile - 2},
                               {s.c, engine.inChannels},
                               {s.k, engine.outChannels}});
        }
    }
    return cycles;
}

} // namespace

class CycleCountsTest : public QObject {
    Q_OBJECT

private slots:
    void arrayEqualsScaleSim()
    {
        SKIP_WITHOUT_SHARED();
        CsvReader table(readFile(testing::sharedPath("public/scalesim/cycles.csv")), "cycles.csv");
        QCOMPARE(table.next()->cell(12), "compute_cycles");
        int rows = 0;
        for (auto row = table.next(); row; row = table.next(), ++rows) {
            const auto at = [&](std::size_t column) { return std::stoll(row->cells.at(column)); };
            // Through the topology reader, so that the whole way from a file to a time is compared.
            const Network network = parseScaleSim(
                fmt::format("x,{},{},{},{},{},{},{}", at(0), at(1), at(2), at(3), at(4), at(5), at(6)), "");
            const Layer& layer = network.layers.at(1);
            const Dataflow dataflow = row->cell(11) == "ws"   ? Dataflow::WeightStationary
                                      : row->cell(11) == "os" ? Dataflow::OutputStationary
                                                              : Dataflow::InputStationary;
            const Design design{.engine = ArrayEngine{at(9), at(10), dataflow}, .clock = {1}, .buffer = {1e6}};
            QCOMPARE(layer.loops[Loop::H], at(7));
            QCOMPARE(layer.loops[Loop::W], at(8));
            QCOMPARE(tileCost(layer, layer.wholeLoops(), {.memoryBandwidth = {1e9}}, design).engineTime.value,
                     static_cast<double>(at(12)));
        }
        QCOMPARE(rows, 144);
    }

    void formulasEqualALoopByLoopCount()
    {
        std::mt19937_64 random(1);
        const auto upTo = [&](int most) { return static_cast<std::int64_t>(random() % most) + 1; };
        for (int round = 0; round < 300; ++round) {
            const ProductShape shape{upTo(2),  upTo(2), upTo(9), upTo(9), upTo(12),
                                     upTo(12), upTo(7), upTo(5), upTo(4), upTo(3)};
            const TiledEngine tiled{upTo(8), upTo(8), upTo(6), upTo(6)};
            const SystolicEngine systolic{upTo(8), upTo(8), upTo(4)};
            const WinogradEngine winograd{upTo(4) + 2, upTo(4), upTo(4)};
            QCOMPARE(cyclesOf(tiled, shape), countCycles(tiled, shape));
            QCOMPARE(cyclesOf(systolic, shape), countCycles(systolic, shape));
            QCOMPARE(cyclesOf(winograd, shape), countCycles(winograd, shape));
        }
    }
};

SHARDSCAPE_TEST(CycleCountsTest)

} // namespace shardscape

#include "cycle_counts_test.moc"
