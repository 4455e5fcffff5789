#include "core/base/format.h"
#include "core/base/required.h"
#include "core/hardware/configuration.h"
#include "core/io/systems/ranges.h"
#include "core/io/systems/system_file.h"
#include "tests/support/errors.h"
#include "tests/support/parameters.h"
#include "tests/support/registry.h"

#include <fmt/core.h>

#include <cmath>
#include <random>

namespace shardscape {

class RangesTest : public QObject {
    Q_OBJECT

    using Values = std::vector<double>;

    static System systemWith(const std::string& design, const std::string& memory = R"("32 GB/s")",
                             const std::string& top = "")
    {
        return parseSystem(
                   fmt::format(R"({{{} "designs": {{"d": {{"template": "systolic", "cols": 10, "vector": 10, {}}}}},
            "nodes": [{{"id": "host", "kind": "host"}},
                      {{"id": "a", "kind": "accelerator", "designs": "d", "memory": "2 GiB", "memory_bandwidth": {}}}],
            "links": [{{"between": ["host", "a"], "bandwidth": "1 GB/s"}}]}})",
                               top, design, memory),
                   "s.json")
            .system;
    }

    static Values rowsFrom(const std::string& json)
    {
        return valuesOf(systemWith(R"("clock": "1 GHz", "buffer": "1 MiB", "rows": )" + json).designs.front(),
                        testing::parameterWithKey("rows"));
    }

    static Expenses expensesWith(const std::string& design, const std::string& top = "")
    {
        return expensesOf(
            systemWith(R"("rows": 10, "buffer": "2 MiB", "vector_lanes": 250, )" + design, R"("40 GB/s")", top),
            NodeId(1), {DesignId(0)});
    }

private slots:
    void everyFormOfARangeGivesTheSameValues()
    {
        for (const char* form :
             {"[8, 16, 32]", R"([32, "8", 16.0, 8,])", R"("8, 16, 32")", R"("8,16,32")", R"("8; 16; 32")",
              R"("8 to 32 x2")", R"("8..40")", R"({"from": 8, "to": 40, "factor": 2})",
              R"({"From": "8", "To": 32, "steps": 3, "scale": "log"})"}) {
            QVERIFY2(rowsFrom(form) == (Values{8, 16, 32}), form);
        }
        for (const char* form : {R"("8 to 24 step 8")", R"("8 to 24 in 3")", R"({"from": 8, "to": 30, "step": 8})",
                                 R"({"from": 8, "to": 24, "steps": 3})"}) {
            QVERIFY2(rowsFrom(form) == (Values{8, 16, 24}), form);
        }
        QCOMPARE(rowsFrom(R"("1,024")"), Values{1024});
    }

    void aBareNumberTakesItsNeighboursUnit()
    {
        QCOMPARE(parseValues("1, 2, 4 MiB", Parameter::Buffer), (Values{1 << 20, 2 << 20, 4 << 20}));
        QCOMPARE(parseValues("0.1 to 0.4 GHz step 0.1", Parameter::Clock), (Values{1e8, 2e8, 3e8, 4e8}));
        QCOMPARE(parseValues("512 KiB to 2 MiB", Parameter::Buffer), (Values{1 << 19, 1 << 20, 1 << 21}));
        QCOMPARE(parseValues("OS, ws", testing::parameterWithKey("dataflow")), (Values{0, 1}));
    }

    void aChosenValueIsShownAsARoundFigure()
    {
        QCOMPARE(toText(1.5e9, Measure::Clock), "1.5 GHz");
        QCOMPARE(toText(4 << 20, Measure::Size), "4 MiB");
        QCOMPARE(toText(100e9, Measure::Bandwidth), "100 GB/s");
        QCOMPARE(toText(20e12, Measure::Rate), "20 TMAC/s");
        QCOMPARE(toText(1234.5, Measure::Price), "1234.5");
        QCOMPARE(withoutTrailingZeros("−10.0 to 1.050 ms."), "−10 to 1.05 ms.");
    }

    void aListOfOneLeavesNothingOpen()
    {
        const std::string rest = R"("clock": "1 GHz", "buffer": "1 MiB", "rows": )";
        QVERIFY(systemWith(rest + "[8, 8]") == systemWith(rest + "8"));
        QVERIFY(!systemWith(rest + "[8]").hasOpenFields());
        QVERIFY(systemWith(rest + "8", R"(["1 GB/s", "2 GB/s"])").hasOpenFields());
    }

    void badRangesAreRefusedInPlace()
    {
        VERIFY_REFUSED(rowsFrom("[]"), "designs.d.rows: needs from 1 to 4,096 values");
        VERIFY_REFUSED(rowsFrom("[8, 1.5]"), "designs.d.rows[1]: expected a whole number");
        VERIFY_REFUSED(rowsFrom("[0, 8]"), "from 1 to 65536, but found 0");
        VERIFY_REFUSED(rowsFrom(R"({"from": 8, "to": 4, "step": 1})"),
                       "designs.d.rows: the range ends below its start");
        VERIFY_REFUSED(rowsFrom(R"({"from": 8, "to": 40, "factor": 1})"), "would never end");
        VERIFY_REFUSED(rowsFrom(R"({"from": 8, "to": 40})"), "needs one of 'step', 'factor' and 'steps'");
        VERIFY_REFUSED(rowsFrom(R"({"from": 1, "to": 60000, "step": 1})"), "needs from 1 to 4,096 values");
        VERIFY_REFUSED(systemWith(R"("rows": 8, "buffer": "1 MiB", "clock": ["1 GHz", 2])"), "designs.d.clock[1]");
        VERIFY_REFUSED(systemWith(R"("rows": 8, "buffer": "1 MiB", "clock": ["0 Hz", "1 GHz"])"),
                       "has a clock of zero");
    }

    void valuesSurviveTheirTextAndTheirFile()
    {
        std::mt19937 random(7);
        for (int round = 0; round < 200; ++round) {
            Values clocks(1 + random() % 6);
            const double first = 1e7 * static_cast<double>(1 + random() % 90);
            for (std::size_t index = 0; index < clocks.size(); ++index) {
                const auto steps = static_cast<double>(index);
                clocks[index] =
                    std::array{first * std::exp2(steps), first + 25e6 * steps, first + std::exp(steps) / 3}.at(round %
                                                                                                               3);
            }
            QCOMPARE(parseValues(toExactText(clocks, Measure::Clock), Parameter::Clock), clocks);
            System system = systemWith(R"("rows": "4 to 64", "clock": "1 GHz", "buffer": "1 MiB",
                "technology": {"base_price": 7, "fpga": {"dsps": 9000, "block_rams": 300}})",
                                       R"("1, 3 GB/s")");
            setValues(system.designs.front(), Parameter::Clock, clocks);
            QVERIFY(parseSystem(systemToText(system), "again.json").system == system);
        }
    }

    /// 1,000 multipliers, 250 lanes and 2 MiB take 2, 1 and 3 mm² over the base of 4, and 40 GB/s takes 1 more.
    void aTechnologyGivesAreaPowerAndPrice()
    {
        const Expenses plain = expensesWith(R"("clock": "4 GHz")");
        QCOMPARE(plain.area.value, 10.0);
        QCOMPARE(plain.price.value, 0.0);

        const Expenses nominal = expensesWith(R"("clock": "1 GHz", "technology": {})");
        QCOMPARE(nominal.area.value, 11.0);
        QCOMPARE(nominal.staticPower.value, 0.55);
        QCOMPARE(nominal.price.value, 5 + 0.15 * 11 * std::exp(0.011) + 2 * 4 + 40 * 0.1);

        // Four times the clock doubles the logic, and takes eight times the energy.
        QCOMPARE(expensesWith(R"("clock": "4 GHz", "technology": {})").area.value, 14.0);
        const System fast = systemWith(R"("rows": 1, "buffer": "1 MiB", "clock": "4 GHz", "technology": {})");
        QCOMPARE(energyPerMacOf(fast.designs.front()).value * 1e12, 8.0);
    }

    void aDesignAmendsItsSystemsTechnology()
    {
        const std::string top = R"("technology": {"base_area": "14 mm2", "area_per_multiplier": "1 mm2"},)";
        QCOMPARE(expensesWith(R"("clock": "1 GHz")", top).area.value, 1019.0);
        QCOMPARE(expensesWith(R"("clock": "1 GHz", "technology": {"area_per_multiplier": "0.01 mm2"})", top).area.value,
                 29.0);
        const Expenses stated = expensesWith(R"("clock": "1 GHz", "area": "3 mm2", "price": 2)", top);
        QCOMPARE(stated.area.value, 3.0);
        QCOMPARE(stated.price.value, 2.0);
    }

    void anFpgaDesignCountsDspsAndBlockRams()
    {
        const auto on = [](int dsps) {
            return systemWith(fmt::format(R"("rows": 10, "clock": "200 MHz", "buffer": "9 KiB", "vector_lanes": 16,
                "technology": {{"fpga": {{"dsps": {}, "block_rams": 3, "dsps_per_multiplier": 0.5}}}})",
                                          dsps));
        };
        const FpgaUse use = required(fpgaUseOf(on(516).designs.front()));
        QCOMPARE(use.dsps, 516.0);
        QCOMPARE(use.blockRams, 3.0);
        VERIFY_REFUSED(on(515), "needs 516 DSPs and 3 block RAMs, but its FPGA has 515 and 3");
    }
};

SHARDSCAPE_TEST(RangesTest)

} // namespace shardscape

#include "ranges_test.moc"
