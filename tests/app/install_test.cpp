#include "tests/app/program.h"
#include "tests/support/errors.h"
#include "tests/support/paths.h"
#include "tests/support/registry.h"

#include <QDirIterator>
#include <QJsonArray>
#include <QRegularExpression>
#include <QTest>

namespace shardscape {

/// Installs the build into a scratch folder, and uses only what is there.
class InstallTest : public QObject {
    Q_OBJECT

    testing::Outcome run(const QString& program, const QStringList& arguments)
    {
        return testing::outcomeOf(*m_scratch.start(arguments, program));
    }

    void runCMake(const QStringList& arguments)
    {
        const testing::Outcome outcome = run(SHARDSCAPE_CMAKE, arguments);
        QVERIFY2(outcome.status == 0, qPrintable(outcome.out + outcome.err));
    }

    /// Against the header of release 0.1 and the installed library, with no other library named.
    void buildReleasedProgram()
    {
        QDirIterator libraries(m_prefix, {"libshardscape.so.0"}, QDir::Files, QDirIterator::Subdirectories);
        QVERIFY(libraries.hasNext());
        const QFileInfo library(libraries.next());
        const testing::Outcome outcome =
            run(SHARDSCAPE_COMPILER,
                QProcess::splitCommand(QString(SHARDSCAPE_COMPILER_FLAGS)) +
                    QStringList{"-std=c++17", "-I", m_released, m_released + "every_function.cpp", library.filePath(),
                                "-Wl,-rpath," + library.path(), "-o", "every_function"});
        QVERIFY2(outcome.status == 0, qPrintable(outcome.err));
    }

    testing::Program m_scratch;
    QString m_released = testing::sourcePath("tests/fixtures/release-0.1/").c_str();
    QString m_prefix = m_scratch.path("the prefix");
    QString m_program = m_prefix + "/bin/shardscape";
    QString m_examples = m_prefix + "/share/shardscape/examples/";

private slots:
    void initTestCase() { runCMake({"--install", SHARDSCAPE_BINARY_DIR, "--prefix", m_prefix}); }

    void theInstalledDocsHaveNoDeadLink()
    {
        const QRegularExpression link(R"(\]\((?!https?:)([^)#]+))");
        int links = 0;
        for (QDirIterator pages(m_prefix + "/share/doc/shardscape", {"*.md"}, QDir::Files,
                                QDirIterator::Subdirectories);
             pages.hasNext();) {
            const QFileInfo page(pages.next());
            for (const QRegularExpressionMatch& found :
                 link.globalMatch(QString::fromUtf8(testing::contentsOf(page.filePath())))) {
                QVERIFY2(page.dir().exists(found.captured(1)), qPrintable(page.fileName() + ": " + found.captured(1)));
                ++links;
            }
        }
        QVERIFY(links > 0);
        QVERIFY(QFile::exists(m_prefix + "/share/shardscape/resources/library.json"));
    }

    void theExampleProgramAgreesWithTheCommand()
    {
        runCMake({"-S", m_examples + "library", "-B", "example", "-DCMAKE_PREFIX_PATH=" + m_prefix, "-GNinja",
                  "-DCMAKE_CXX_COMPILER=" + QString(SHARDSCAPE_COMPILER),
                  "-DCMAKE_CXX_FLAGS=" + QString(SHARDSCAPE_COMPILER_FLAGS)});
        runCMake({"--build", "example"});
        const QString example = m_scratch.path("example/map_network");
        const QStringList inputs{m_examples + "networks/small_resnet.json", m_examples + "two-groups.json"};
        const testing::Outcome outcome = run(example, inputs + QStringList{"saved.shardscape"});
        QCOMPARE(outcome.status, 0);

        const QString mapped = run(m_program, QStringList{"map", "--json"} + inputs).out;
        const double latency = QJsonDocument::fromJson(mapped.toUtf8())["latency_s"].toDouble();
        VERIFY_CONTAINS(outcome.out, "Latency: " + QString::number(1e3 * latency) + " ms");
        QCOMPARE(run(m_program, {"verify", "saved.shardscape"}).status, 0);

        const testing::Outcome absent = run(example, {"absent.onnx", inputs[1]});
        QCOMPARE(absent.status, 2);
        VERIFY_CONTAINS(absent.err, "absent.onnx: cannot be read");
        const testing::Outcome tooSmall = run(example, {inputs[0], m_scratch.edited(inputs[1], "1 GiB", "100 B")});
        QCOMPARE(tooSmall.status, 1);
        VERIFY_CONTAINS(tooSmall.err, "no feasible plan");
    }

    void aProgramForTheFirstReleaseStillLinksAndRuns()
    {
        buildReleasedProgram();
        const QStringList inputs{
            m_released + "sweep/net.json",
            m_scratch.edited(m_released + "sweep/system.json", "\"name\"", "\"colour\": 1, \"name\"")};
        const testing::Outcome outcome = run(m_scratch.path("every_function"), inputs + QStringList{"old.shardscape"});
        QVERIFY2(outcome.status == 0, qPrintable(outcome.err));

        // The program's settings, as flags.
        const QString flags = "map --method exact --objective energy --dim batch=2 --batch 2 --bits 8 --seed 5 "
                              "--max-latency 500ms --max-area 200mm2 --max-power 100W --max-price 5000 "
                              "--max-accelerators 2 --save new.shardscape";
        const QJsonObject expected = m_scratch.json(flags.split(' ') + inputs);
        const auto digits = [](const QJsonValue& number) { return QString::number(number.toDouble(), 'g', 17); };
        QString lines = "version: " SHARDSCAPE_VERSION "\n";
        for (const QString key : {"latency_s", "throughput_per_s", "energy_j", "power_w", "area_mm2", "price",
                                  "peak_memory_bytes", "accelerators"}) {
            lines += "figure: " + key + " " + digits(expected[key]) + "\n";
        }
        for (const QString& accelerator : expected["configuration"].toObject().keys()) {
            lines += "configuration: " + accelerator + " " + expected["configuration"][accelerator].toString() + "\n";
        }
        for (const QJsonValue plan : expected["front"].toArray()) {
            lines += "front: " + digits(plan["latency_s"]) + "\n";
        }
        VERIFY_CONTAINS(expected["warnings"][0].toString(), "colour");
        lines += "warning: " + expected["warnings"][0].toString() + "\n";
        QCOMPARE(outcome.out.section("unknown figure", 0, 0), lines);
        VERIFY_CONTAINS(outcome.out, "\nunknown figure: Error ");
        VERIFY_CONTAINS(outcome.out, "\nunknown method: Error ");
        VERIFY_CONTAINS(outcome.out, "\ntight limit: NoPlan ");

        QJsonObject printed = QJsonDocument::fromJson(outcome.out.section("\njson:\n", 1).toUtf8()).object();
        printed["search_s"] = expected["search_s"];
        QCOMPARE(printed, expected);

        const auto settingsIn = [&](const char* session) {
            return QJsonDocument::fromJson(testing::contentsOf(m_scratch.path(session)))["settings"];
        };
        QCOMPARE(settingsIn("old.shardscape"), settingsIn("new.shardscape"));
        QCOMPARE(run(m_program, {"verify", "old.shardscape"}).status, 0);
    }

    void theManualListsEveryOption()
    {
        const QString manual =
            run("gzip", {"-dc", m_prefix + "/share/man/man1/shardscape.1.gz"}).out.replace("\\-", "-");
        int options = 0;
        const QString overview = run(m_program, {"--help"}).out;
        for (const auto& command : QRegularExpression(R"(\n  ([a-z]+)  )").globalMatch(overview)) {
            VERIFY_CONTAINS(manual, "\n.SS shardscape " + command.captured(1));
            const QString help = run(m_program, {command.captured(1), "--help"}).out;
            for (const auto& option : QRegularExpression(R"(\n  (--[a-z-]+))").globalMatch(help)) {
                VERIFY_CONTAINS(manual, "\n.TP\n.B " + option.captured(1));
                ++options;
            }
        }
        QVERIFY(options > 20);
    }
};

SHARDSCAPE_TEST(InstallTest)

} // namespace shardscape

#include "install_test.moc"
