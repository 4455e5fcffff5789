#include "core/base/text.h"
#include "tests/support/errors.h"
#include "tests/support/registry.h"

#include <QTest>

namespace shardscape {
namespace {

template <typename Text>
std::string unitsAsBytes(const Text& text, bool bigEndian)
{
    std::string bytes;
    for (const auto unit : text) {
        for (std::size_t byte = 0; byte < sizeof(unit); ++byte) {
            bytes += static_cast<char>(unit >> 8 * (bigEndian ? sizeof(unit) - 1 - byte : byte));
        }
    }
    return bytes;
}

} // namespace

class TextTest : public QObject {
    Q_OBJECT

private slots:
    void readsEveryEncodingAlike()
    {
        const std::string expected = "a µ€\n𝛼\n";
        const std::u16string wide = u"a µ€\r\n𝛼\r\n";
        QCOMPARE(decodeText("\xEF\xBB\xBF"
                            "a µ€\r\n𝛼\r",
                            "f"),
                 expected);
        for (const bool bigEndian : {false, true}) {
            QCOMPARE(decodeText(unitsAsBytes(wide, bigEndian), "f"), expected);
            QCOMPARE(decodeText(unitsAsBytes(u"\uFEFF" + wide, bigEndian), "f"), expected);
            QCOMPARE(decodeText(unitsAsBytes(std::u32string(U"a µ€\n𝛼\n"), bigEndian), "f"), expected);
            QCOMPARE(decodeText(unitsAsBytes(std::u32string(U"\uFEFFa µ€\n𝛼\n"), bigEndian), "f"), expected);
        }
        QCOMPARE(decodeText("a \xB5\x80\n", "f"), "a µ€\n");
    }

    void isNotSwayedByTheLanguage()
    {
        // By the frequencies of their letters, ICU takes the first for Latin-1 and the second for UTF-16.
        const std::string prose = "// The station and the other one are for testing the connection in the café\n";
        QCOMPARE(decodeText(prose, "f"), prose);
        QCOMPARE(decodeText("bytes\xB5,us\n1024,5\n4096,7\n", "f"), "bytesµ,us\n1024,5\n4096,7\n");
    }

    void refusesWhatIsNoText()
    {
        VERIFY_REFUSED(decodeText("", "f.csv"), "f.csv: is empty");
        VERIFY_REFUSED(decodeText("\xEF\xBB\xBF \r\n", "f"), "is empty");
        VERIFY_REFUSED(decodeText("\x08\x07\x12pytorch", "f"), "binary");
        VERIFY_REFUSED(decodeText(std::string("Layer,M,N,K\nfc") + '\0' + ",1,2,3\n", "f"), "binary");
        VERIFY_REFUSED(decodeText("PK\x03\x04...", "f"), "workbook");
        VERIFY_REFUSED(decodeText(unitsAsBytes(std::u16string(u"\uFEFFabc"), false).substr(0, 7), "f"), "truncated");
    }

    void mendsBrokenUtf8()
    {
        // An overlong slash, a surrogate and a cut-off character are no UTF-8, so each byte is Windows-1252.
        QCOMPARE(asUtf8("\xC0\xAF"), "À¯");
        QCOMPARE(asUtf8("\xED\xA0\x80"), "í\u00A0€");
        QCOMPARE(asUtf8("层\xE4"), "层ä");
    }

    void keepsControlCharactersOffTheTerminal() { QCOMPARE(inQuotes("a\x1B[2J\n"), "'a\\x1b[2J\\x0a'"); }

    void foldsAndTrims()
    {
        QCOMPARE(folded(" Memory\u00A0Band-width_"), "memorybandwidth");
        QCOMPARE(trimmed("\u00A0 voilà\t\u202F"), "voilà");
    }
};

SHARDSCAPE_TEST(TextTest)

} // namespace shardscape

#include "text_test.moc"
