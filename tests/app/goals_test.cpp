#include "tests/app/paper_files.h"
#include "tests/support/errors.h"
#include "tests/support/registry.h"

#include <QJsonArray>
#include <QRegularExpression>
#include <QTest>

namespace shardscape {

using testing::rounded;

class GoalsTest : public QObject {
    Q_OBJECT

    testing::Program m_program;
    QString m_layer = testing::writeOneLayer(m_program);
    QString m_cards = testing::writeEqualCards(m_program, 4);
    /// A batch of b takes 4 b + 4 seconds on it.
    QString m_slowStarter = testing::writeEqualCards(m_program, 1, "4 s");

    QString m_decoder = testing::writeTinyDecoder(m_program);

    [[nodiscard]] QStringList mapWith(const QString& options) const
    {
        return QStringList{"map", m_layer, m_cards} + options.split(' ');
    }

    [[nodiscard]] QJsonObject mapped(const QString& options) const { return m_program.json(mapWith(options)); }

private slots:
    void anyMetricOrRatioIsAnObjective_data()
    {
        QTest::addColumn<double>("value");
        QTest::addColumn<int>("accelerators");
        QTest::newRow("--minimise latency_s") << 1.0 << 4;
        QTest::newRow("--minimise price") << 5.0 << 1;
        QTest::newRow("--minimize area_mm2 --limit latency_s<=1600ms") << 30.0 << 3;
        QTest::newRow("--minimise latency_s --limit accelerators=3") << 1.5 << 3;
        QTest::newRow("--minimise price --limit accelerators>=2") << 10.0 << 2;
        QTest::newRow("--minimize latency_s/price") << 1.0 / 20 << 4;
        QTest::newRow("--maximise price --limit area_mm2<=35mm2") << 15.0 << 3;
        QTest::newRow("--maximize throughput_per_s --limit price<=12") << 0.5 << 2;
    }

    void anyMetricOrRatioIsAnObjective()
    {
        QFETCH(double, value);
        QFETCH(int, accelerators);
        const QString options = QTest::currentDataTag();
        const QJsonObject result = mapped(options);
        QCOMPARE(result["goal"][options.startsWith("--max") ? "maximise" : "minimise"], options.section(' ', 1, 1));
        QCOMPARE(rounded(result["goal"]["value"]), value);
        QCOMPARE(result["accelerators"], accelerators);
    }

    void listsEachLimitAndWhetherItBinds()
    {
        const QString options = "--minimise price --limit latency_s<=2500ms --max-area 35mm2 --limit accelerators>=1";
        QMap<QString, QJsonValue> limits;
        for (const QJsonValue limit : mapped(options)["limits"].toArray()) {
            limits[limit["key"].toString()] = limit;
        }
        QCOMPARE(limits.size(), 3);
        const auto standingOf = [&](const QString& key) {
            const QJsonValue limit = limits[key];
            return QJsonArray{limit["relation"], limit["limit"], rounded(limit["value"]), rounded(limit["margin"]),
                              limit["binds"]};
        };
        QCOMPARE(standingOf("latency_s"), (QJsonArray{"<=", 2.5, 2, 0.5, true}));
        QCOMPARE(standingOf("area_mm2"), (QJsonArray{"<=", 35, 20, 15, false}));
        QCOMPARE(standingOf("accelerators"), (QJsonArray{">=", 1, 2, 1, false}));
        QCOMPARE(rounded(limits["latency_s"]["if_eased"]["value"]), 4.0);
        QCOMPARE(limits["latency_s"]["if_eased"]["objective"], 5);
        VERIFY_CONTAINS(m_program.run(mapWith(options)).out, "binds: at 4.00 s, price could be 5");
        QCOMPARE(mapped("--minimise price")["limits"], QJsonArray());
    }

    void searchesTheBatchUnlessItIsGiven()
    {
        const QStringList command{"map",           m_layer,      m_slowStarter,      "--regime",
                                  "single",        "--maximise", "throughput_per_s", "--limit",
                                  "latency_s<=26s"};
        const QJsonObject searched = m_program.json(command);
        QCOMPARE(searched["batch"], 5);
        QCOMPARE(searched["macs"], 5 * 4096);
        QCOMPARE(rounded(searched["latency_s"]), 24.0);
        QCOMPARE(searched["limits"][0]["binds"], true);
        QCOMPARE(m_program.json(command + QStringList{"--max-batch", "3"})["batch"], 3);
        QCOMPARE(m_program.json(command + QStringList{"--batch", "2"})["batch"], 2);
    }

    void trainingTakesAnyGoal()
    {
        // A sample takes 4 s forward and 4 s backward, as the only layer needs no gradient of its input.
        const QJsonObject cheapest = mapped("--train --global-batch 12 --minimise price --limit throughput_per_s>=0.2");
        QCOMPARE(cheapest["regime"], "training");
        QCOMPARE(cheapest["price"], 10);
        QCOMPARE(rounded(cheapest["throughput_per_s"]), 0.25);

        const QJsonObject frugal = mapped("--train --global-batch 12 --objective energy");
        QCOMPARE(frugal["regime"], "training");
        QCOMPARE(frugal["goal"]["minimise"], "energy_j");
        QVERIFY(frugal["front"].toArray().size() > 1);
        for (const QJsonValue plan : frugal["front"].toArray()) {
            QVERIFY(rounded(frugal["energy_j"]) <= rounded(plan["energy_j"]));
        }
    }

    void servingSearchesTheRequestsAtOnce()
    {
        const auto served = [&](const QString& options) {
            return m_program.json(
                QStringList{"map", m_decoder, m_slowStarter, "--prompt-tokens", "4", "--output-tokens", "5"} +
                options.split(' '));
        };
        // Each request adds to the time of a step, and more of them share its launches.
        const auto timePerToken = [&](int requests) {
            return served(QString("--concurrency %1").arg(requests))["serving"]
                .toObject()["time_per_token_s"]
                .toDouble();
        };
        const QString limit = QString("--limit time_per_token_s<=%1s").arg((timePerToken(6) + timePerToken(7)) / 2);
        for (const QString objective : {"--maximise tokens_per_s ", "--objective throughput "}) {
            const QJsonObject result = served(objective + limit);
            QCOMPARE(result["regime"], "serving");
            QCOMPARE(result["batch"], 6);
        }
    }

    /// Any plan of the narrower study answers the wider one too.
    void aNarrowerStudyFindsNothingBetter_data()
    {
        QTest::addColumn<QString>("files");
        QTest::addColumn<QString>("wider");
        QTest::addColumn<QString>("narrowing");
        QTest::newRow("mixed cards in a stream")
            << "networks/casia_surf.onnx fpga-cards.json"
            << "--minimise price --limit throughput_per_s>=500 --limit accelerators=4 --batch 1"
            << "--regime single";
        QTest::newRow("large microbatches") << "networks/resnet18.onnx two-groups.json"
                                            << "--train --minimise accelerators --limit throughput_per_s>=250"
                                            << "--microbatch 64";
    }

    void aNarrowerStudyFindsNothingBetter()
    {
        QFETCH(QString, files);
        QFETCH(QString, wider);
        QFETCH(QString, narrowing);
        const QStringList names = files.split(' ');
        const QStringList command =
            QStringList{"map", testing::example(names[0]), testing::example(names[1]), "--no-tasks"} + wider.split(' ');
        const QJsonObject found = m_program.json(command);
        const double narrow = m_program.json(command + narrowing.split(' ')).value("goal")["value"].toDouble();
        QVERIFY(narrow > 0 && found["goal"]["value"].toDouble(HUGE_VAL) <= narrow);
        QCOMPARE(found["limits"][0]["binds"], true); // One accelerator, or the smallest cards, are too slow.
    }

    void noTasksLeavesOutOnlyTheSchedule()
    {
        for (const QString options : {"--objective latency", "--objective throughput", "--train --global-batch 4"}) {
            QJsonObject whole = mapped(options);
            const QJsonObject brief = mapped(options + " --no-tasks");
            QVERIFY(!whole.take("tasks").toArray().isEmpty());
            if (QJsonObject pipeline = whole.value("pipeline").toObject(); !pipeline.isEmpty()) {
                pipeline.remove("tasks");
                whole["pipeline"] = pipeline;
            }
            whole["search_s"] = brief["search_s"];
            QCOMPARE(brief, whole);
        }
    }

    void aSearchSaysWhetherItWasCutShort()
    {
        for (const QString options : {"--objective latency", "--objective throughput", "--train --global-batch 4"}) {
            QCOMPARE(mapped(options + " --time-limit 600")["cut_short"], false);
            const QJsonObject hurried = mapped(options + " --time-limit 1e-9");
            QCOMPARE(hurried["cut_short"], true);
            VERIFY_CONTAINS(hurried["warnings"].toArray().last().toString(), "cut the search short");
        }
        // The baseline is one plan, which no time limit takes away.
        QCOMPARE(mapped("--method baseline --time-limit 1e-9")["cut_short"], false);
    }

    void badInputNamesItsCauseAndWhatWouldDo_data()
    {
        QTest::addColumn<QString>("cause");
        QTest::addColumn<QString>("remedy");
        const char* keys = "latency_s, throughput_per_s, energy_j";
        QTest::newRow("--minimise charm") << "--minimise: 'charm' is no metric" << keys;
        QTest::newRow("--maximize price/charm") << "'charm' is no metric" << keys;
        QTest::newRow("--minimise price/batch/batch") << "a ratio of two" << keys;
        QTest::newRow("--minimise price/price") << "is 1 for every plan" << keys;
        QTest::newRow("--limit latncy_s<=1s") << "did you mean latency_s?" << keys;
        QTest::newRow("--limit latency_s") << "expected KEY<=VALUE" << keys;
        QTest::newRow("--limit latency_s<=5W") << "latency_s: '5W' has no unit of time"
                                               << "ms";
        QTest::newRow("--limit accelerators=2.5") << "accelerators: "
                                                  << "a whole number";
        QTest::newRow("--limit price>=20 --max-price 10") << "contradict each other"
                                                          << "price>=20 and price<=10";
        QTest::newRow("--limit accelerators=2 --limit accelerators=3") << "contradict each other"
                                                                       << "ease or drop one";
        QTest::newRow("--limit energy_j/batch<=5mJ") << "only the objective can be a ratio" << keys;
        QTest::newRow("--minimise price --minimise energy_j") << "a study has one objective"
                                                              << "others can be limits";
        QTest::newRow("--limit batch>=8 --max-batch 4") << "a largest batch of 4 contradict"
                                                        << "ease or drop one";
        QTest::newRow("--limit batch<=4 --batch 8") << "a batch of 8 contradict"
                                                    << "ease or drop one";
        QTest::newRow("--train --microbatch 8 --limit batch<=4") << "microbatch of 8 contradicts"
                                                                 << "ease or drop one";
        QTest::newRow("--maximise tokens_per_s")
            << "tokens_per_s is a metric of serving, which needs --prompt-tokens" << keys;
        QTest::newRow("--train --limit time_per_token_s<=40ms") << "this study's regime is training" << keys;
        QTest::newRow("--minimise price --maximise batch") << "one objective"
                                                           << "others can be limits";
        QTest::newRow("--train --prompt-tokens 8") << "a study runs in one way"
                                                   << "keep one";
        QTest::newRow("--max-batch 4") << "--max-batch: needs"
                                       << "a goal that depends on the batch";
    }

    void badInputNamesItsCauseAndWhatWouldDo()
    {
        QFETCH(QString, cause);
        QFETCH(QString, remedy);
        const testing::Outcome outcome = m_program.run(mapWith(QTest::currentDataTag()));
        VERIFY_CONTAINS(outcome.err, cause);
        VERIFY_CONTAINS(outcome.err, remedy);
        QCOMPARE(outcome.status, 2);
        QCOMPARE(outcome.out, "");
    }

    void withNoPlanItNamesTheLimitToEase_data()
    {
        QTest::addColumn<QString>("options");
        QTest::addColumn<QString>("limit");
        QTest::addColumn<double>("nearest");
        QTest::newRow("latency") << "--max-area 100mm2"
                                 << "latency_s<=0.5" << 1.0;
        QTest::newRow("price") << "--minimise energy_j"
                               << "price<=4" << 5.0;
        QTest::newRow("accelerators") << "--minimise price"
                                      << "accelerators=5" << 4.0;
        QTest::newRow("stream") << "--minimise price"
                                << "throughput_per_s>=3" << 1.0;
        QTest::newRow("training") << "--train --global-batch 4"
                                  << "throughput_per_s>=3" << 0.5;
    }

    void withNoPlanItNamesTheLimitToEase()
    {
        QFETCH(QString, options);
        QFETCH(QString, limit);
        QFETCH(double, nearest);
        const testing::Outcome outcome = m_program.run(mapWith(options + " --json --limit " + limit));
        QCOMPARE(outcome.status, 1);
        QCOMPARE(outcome.out, "");
        const auto eased = QRegularExpression(R"(ease that limit to ((\w+)[<>]?=(\S+))\.\n)").match(outcome.err);
        QVERIFY2(eased.hasMatch() && limit.startsWith(eased.captured(2)), qPrintable(outcome.err));
        QVERIFY2(std::abs(eased.captured(3).toDouble() / nearest - 1) < 0.011,
                 qPrintable(outcome.err)); // Three digits.
        QCOMPARE(rounded(mapped(options + " --limit " + eased.captured(1))[eased.captured(2)]), nearest);
    }
};

SHARDSCAPE_TEST(GoalsTest)

} // namespace shardscape

#include "goals_test.moc"
