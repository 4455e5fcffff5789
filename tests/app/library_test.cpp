#include "tests/app/paper_files.h"
#include "tests/support/errors.h"
#include "tests/support/registry.h"

#include <QTest>
#include <shardscape/shardscape.h>

namespace shardscape {

class LibraryTest : public QObject {
    Q_OBJECT

    testing::Program m_program;
    QString m_layer = testing::writeOneLayer(m_program);
    QString m_cards = testing::writeEqualCards(m_program, 4);

    [[nodiscard]] Mapping mapBy(const Mapper& mapper) const
    {
        return mapper.map(m_layer.toStdString(), m_cards.toStdString());
    }

    void compareWithCommand(const Mapper& mapper, const QStringList& options)
    {
        const QJsonObject expected = m_program.json(QStringList{"map", m_layer, m_cards} + options);
        QJsonObject result = QJsonDocument::fromJson(mapBy(mapper).json().c_str()).object();
        result["search_s"] = expected["search_s"];
        QCOMPARE(result, expected);
    }

    template <typename Action>
    static QString errorOf(const Action& action)
    {
        try {
            static_cast<void>(action());
        } catch (const NoPlan& error) {
            return "NoPlan: " + QString(error.what());
        } catch (const Error& error) {
            return "Error: " + QString(error.what());
        }
        return "(nothing was thrown)";
    }

private slots:
    void optionsAreSetRepeatedAndCleared()
    {
        Mapper mapper;
        mapper.setOption("minimize", "price").setOption("limit", "latency_s<=2.5s");
        QCOMPARE(mapBy(mapper).figure("price"), 10.0);
        const Mapper copy = mapper;
        mapper.setOption("limit", "accelerators>=3");
        QCOMPARE(mapBy(mapper).figure("price"), 15.0);
        compareWithCommand(mapper, {"--minimise", "price", "--limit", "latency_s<=2.5s", "--limit", "accelerators>=3"});
        QCOMPARE(mapBy(mapper.clearOption("limit")).figure("price"), 5.0);
        QCOMPARE(mapBy(mapper.clearOption("minimise")).figure("price"), 20.0);
        QCOMPARE(mapBy(copy).figure("price"), 10.0);
    }

    void theLastWayToStateTheObjectiveCounts()
    {
        Mapper mapper;
        QCOMPARE(mapBy(mapper.setObjective("price").setOption("maximise", "area_mm2")).figure("accelerators"), 4.0);
        QCOMPARE(mapBy(mapper.setObjective("price")).figure("accelerators"), 1.0);
    }

    void clearingAnOptionUndoesItsOwnSetterToo()
    {
        Mapper mapper;
        QCOMPARE(mapBy(mapper.setLimit("price", 12)).figure("accelerators"), 2.0);
        QCOMPARE(mapBy(mapper.clearOption("limit")).figure("accelerators"), 4.0);
        m_program.write("open.json", R"({"inputs": [{"name": "x", "shape": [1, "seq", 16]}],
            "layers": [{"name": "fc", "op": "linear", "features": 16}]})");
        const auto mapOpen = [&] {
            return mapper.map(m_program.path("open.json").toStdString(), m_cards.toStdString());
        };
        // Each position takes 1/16 s on the four accelerators.
        mapper.setOption("dim", "seq=16").setDim("seq", 32);
        QCOMPARE(testing::rounded(mapOpen().figure("latency_s")), 2.0);
        mapper.clearOption("dim");
        VERIFY_CONTAINS(errorOf(mapOpen), "seq");
    }

    void aRegimeIsAnOptionLikeAnyOther()
    {
        Mapper mapper;
        mapper.setOption("train", "true").setOption("global-batch", "8").setOption("schedule", "gpipe");
        compareWithCommand(mapper, {"--train", "--global-batch", "8", "--schedule", "gpipe"});
        VERIFY_CONTAINS(errorOf([&] { return mapBy(mapper.setOption("train", "false")); }), "needs --train");
    }

    void anotherNetworkSharesTheHardware()
    {
        const QString wide = m_program.write("wide.csv", "Layer, M, N, K\nfc, 16, 64, 16\n");
        Mapper mapper;
        mapper.addNetwork(wide.toStdString(), 3).setLimit("price", 12);
        QCOMPARE(mapBy(mapper).figure("accelerators"), 2.0);
        compareWithCommand(mapper, {"--also", wide + ":3", "--max-price", "12"});
        VERIFY_CONTAINS(errorOf([&] { return mapper.addNetwork(wide.toStdString(), 0); }), "Error: a mix may have");
        VERIFY_CONTAINS(errorOf([&] { return mapBy(mapper.addNetwork("absent.onnx")); }),
                        "Error: absent.onnx: cannot be read");
    }

    void errorsSayWhatWouldDo()
    {
        VERIFY_CONTAINS(errorOf([] { return Mapper().setOption("colour", "red"); }),
                        "Error: 'colour' is no option; the keys are dim");
        VERIFY_CONTAINS(errorOf([] { return Mapper().clearOption("colour"); }), "Error: 'colour' is no option");
        VERIFY_CONTAINS(errorOf([] { return Mapper().setOption("schedule", "soon"); }),
                        "Error: schedule: expected gpipe");
        VERIFY_CONTAINS(errorOf([] { return Mapper().setOption("limit", "power_w<=5ms"); }), "has no unit of power");
        VERIFY_CONTAINS(errorOf([&] { return mapBy(Mapper().setOption("maximise", "tokens_per_s")); }),
                        "Error: tokens_per_s is a metric of serving");
        const QString miss = errorOf([&] { return mapBy(Mapper().setOption("limit", "price<=4")); });
        VERIFY_CONTAINS(miss, "NoPlan: ");
        VERIFY_CONTAINS(miss, "ease that limit to price<=5");
    }
};

SHARDSCAPE_TEST(LibraryTest)

} // namespace shardscape

#include "library_test.moc"
