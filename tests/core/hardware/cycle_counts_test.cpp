#include "core/base/file.h"
#include "core/base/required.h"
#include "core/cost/tile_cost.h"
#include "core/hardware/templates.h"
#include "core/io/csv/csv.h"
#include "core/io/networks/scalesim.h"
#include "core/io/systems/ranges.h"
#include "tests/support/parameters.h"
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
double countTiledCycles(const Engine& engine, const ProductShape& s)
{
    const auto [tm, tn, tr, tc] = engine.counts<4>();
    const std::int64_t rows = std::min(tr, s.h);
    const std::int64_t cols = std::min(tc, s.w);
    return runNest({{s.g}, {s.n}, {s.h, rows}, {s.w, cols}, {s.k, tm}, {s.c, tn}, {s.r}, {s.s}, {rows}, {cols}});
}

/// The array fills once, and then does one tap of a block of channels and positions in each cycle.
double countSystolicCycles(const Engine& engine, const ProductShape& s)
{
    const auto [rows, cols, vector] = engine.counts<3>();
    const auto positions = static_cast<std::int64_t>(runNest({{s.n}, {s.h}, {s.w}}));
    return runNest({{rows}}) + runNest({{cols}}) +
           runNest({{s.g}, {s.k, rows}, {positions, cols}, {s.c, vector}, {s.r}, {s.s}});
}

/// Each cycle does an output tile for up to 3 x 3 taps that lie a stride apart.
double countWinogradCycles(const Engine& engine, const ProductShape& s)
{
    const auto [tile, inChannels, outChannels] = engine.counts<3>();
    double cycles = 0;
    for (std::int64_t firstRow = 0; firstRow < s.strideR; ++firstRow) {
        for (std::int64_t firstColumn = 0; firstColumn < s.strideS; ++firstColumn) {
            cycles += runNest({{s.r - firstRow, 3 * s.strideR},
                               {s.s - firstColumn, 3 * s.strideS},
                               {s.g},
                               {s.n},
                               {s.h, tile - 2},
                               {s.w, tile - 2},
                               {s.c, inChannels},
                               {s.k, outChannels}});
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
        QCOMPARE(required(table.next()).cell(12), "compute_cycles");
        int rows = 0;
        for (auto row = table.next(); row; row = table.next(), ++rows) {
            const auto at = [&](std::size_t column) { return std::stoll(row->cells.at(column)); };
            // Through the topology reader, so that the whole way from a file to a time is compared.
            const Network network = parseScaleSim(
                fmt::format("x,{},{},{},{},{},{},{}", at(0), at(1), at(2), at(3), at(4), at(5), at(6)), "");
            const Layer& layer = network.layers.at(1);
            const double dataflow = parseValues(row->cell(11), testing::parameterWithKey("dataflow")).front();
            const Design design{.engine = Engine("array", {at(9), at(10), dataflow}), .clock = {1}, .buffer = {1e6}};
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
            const Engine tiled("tiled", {upTo(8), upTo(8), upTo(6), upTo(6)});
            const Engine systolic("systolic", {upTo(8), upTo(8), upTo(4)});
            const Engine winograd("winograd", {upTo(4) + 2, upTo(4), upTo(4)});
            QCOMPARE(productTime({.engine = tiled, .clock = {1}}, shape).value, countTiledCycles(tiled, shape));
            QCOMPARE(productTime({.engine = systolic, .clock = {1}}, shape).value,
                     countSystolicCycles(systolic, shape));
            QCOMPARE(productTime({.engine = winograd, .clock = {1}}, shape).value,
                     countWinogradCycles(winograd, shape));
        }
    }
};

SHARDSCAPE_TEST(CycleCountsTest)

} // namespace shardscape

#include "cycle_counts_test.moc"
