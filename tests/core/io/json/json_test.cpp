#include "core/io/json/json.h"
#include "core/io/json/json_writer.h"
#include "tests/support/errors.h"
#include "tests/support/registry.h"

#include <QTest>

namespace shardscape {
namespace {

JsonValue jsonOf(std::string_view text)
{
    return JsonValue::parse(text, "f.json");
}

} // namespace

class JsonTest : public QObject {
    Q_OBJECT

private slots:
    void acceptsWhatPeopleType()
    {
        JsonObject object = jsonOf("// a remark\n{ \" Vector Lanes\": \"1,024\", /* } */ \"url\": \"a//b,]\", # more\n"
                                   "\"sizes\": [1.0, 2e1, Infinity, /* last */], }")
                                .object();
        QCOMPARE(object.at("vector_lanes").integer(1, 2000), 1024);
        QCOMPARE(object.at("url").text(), "a//b,]");
        QCOMPARE(object.listAt("sizes").size(), 3U);
        QCOMPARE(object.listAt("sizes")[1].integer(1, 99), 20);
    }

    void namesThePlaceOfAFault()
    {
        VERIFY_REFUSED(jsonOf("/* one\ntwo */ {\n  \"a\": 1 \"b\": 2}"), "f.json: line 3, column 12");
        VERIFY_REFUSED(jsonOf("{\"a\": [1, 2"), "truncated");
        VERIFY_REFUSED(jsonOf("{'a': 1}"), "straight double quotes");
        VERIFY_REFUSED(jsonOf("[,]"), "not valid JSON");
        VERIFY_REFUSED(jsonOf("[1e999]"), "overflow");
        VERIFY_REFUSED(jsonOf("{\"a\": [[], 2.5]}").object().listAt("a")[1].integer(1, 9),
                       "f.json: a[1]: expected a whole number from 1 to 9, but found 2.5");
    }

    void refusesAKeyThatIsGivenTwice()
    {
        VERIFY_REFUSED(jsonOf("{\"a\": {\"b\": 1, \"b\": 2}}"), "a: has the key 'b' twice");
        VERIFY_REFUSED(jsonOf("{\"clock\": 1, \"Clock\": 2}").object().find("clock"), "as 'clock' and 'Clock'");
    }

    void nestsSixtyFourDeep()
    {
        QVERIFY(jsonOf(std::string(64, '[') + std::string(64, ']')).isArray());
        VERIFY_REFUSED(jsonOf(std::string(65, '[') + std::string(65, ']')), "limit of 64");
    }

    void suggestsTheNearestKey()
    {
        const JsonValue root = jsonOf("{\"latncy\": 1, \"_why\": 2, \"comment\": 3}");
        JsonObject object = root.object();
        QVERIFY(!object.find("bandwidth"));
        VERIFY_REFUSED(object.at("latency"), "the key 'latency' is missing; is 'latncy' meant?");
        object.warnOfUnknownKeys();
        QCOMPARE(root.warnings(),
                 std::vector<std::string>{
                     "f.json: the unknown key 'latncy' is ignored; the nearest known key is 'latency'"});
    }

    void writesAnyTextAndExactNumbers()
    {
        JsonWriter json;
        json.beginObject(JsonWriter::Layout::LinePerItem)
            .field("a\"\\\n", "层\xB5")
            .key("n")
            .list(std::array{0.1, 3.0, 1e300});
        json.key("none").beginArray(JsonWriter::Layout::LinePerItem).end().field("yes", true).end();
        QCOMPARE(
            json.finish(),
            "{\n  \"a\\\"\\\\\\u000a\": \"层µ\",\n  \"n\": [0.1, 3, 1e+300],\n  \"none\": [],\n  \"yes\": true\n}\n");
    }
};

SHARDSCAPE_TEST(JsonTest)

} // namespace shardscape

#include "json_test.moc"
