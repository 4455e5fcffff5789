// ICU tells the wide encodings apart, and does all converting. uchardet will not do: it misses UTF-16 and UTF-32 with
// no mark. Neither is asked to tell UTF-8 from Windows-1252. Both go by the frequencies of letters in prose, and so
// take a short UTF-8 table with one "µ" in it for Latin-1, which garbles its names without a word.

#include "core/base/file.h"
#include "core/base/input_error.h"
#include "core/base/text.h"

#include <unicode/ucnv.h>
#include <unicode/ucnv_cb.h>
#include <unicode/ucsdet.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <stdexcept>

namespace shardscape {
namespace {

/// No input makes these calls fail; only a lack of memory or of ICU's data does.
void checkIcuStatus(UErrorCode status)
{
    if (U_FAILURE(status) != 0) {
        throw std::runtime_error(std::string("ICU cannot convert text: ") + u_errorName(status));
    }
}

icu::LocalUConverterPointer openConverter(const char* encoding)
{
    UErrorCode status = U_ZERO_ERROR;
    icu::LocalUConverterPointer converter(ucnv_open(encoding, &status));
    checkIcuStatus(status);
    return converter;
}

std::string convertedToUtf8(std::string_view bytes, UConverter* converter)
{
    UErrorCode status = U_ZERO_ERROR;
    const icu::UnicodeString units(bytes.data(), static_cast<std::int32_t>(bytes.size()), converter, status);
    checkIcuStatus(status);
    std::string text;
    units.toUTF8String(text);
    return text;
}

/// ICU calls this with the bytes that it cannot convert, and also when it resets or closes the converter.
void readAsWindows1252(const void* /*context*/, UConverterToUnicodeArgs* output, const char* bytes, std::int32_t length,
                       UConverterCallbackReason reason, UErrorCode* status)
{
    if (reason <= UCNV_IRREGULAR) {
        const icu::UnicodeString units(bytes, length, "windows-1252");
        *status = U_ZERO_ERROR;
        ucnv_cbToUWriteUChars(output, units.getBuffer(), units.length(), 0, status);
    }
}

/// ICU's name for the form of UTF-16 or UTF-32 that it finds, or null.
const char* detectWideEncoding(std::string_view bytes)
{
    // ICU gives UTF-16 a confidence of 10 for any bytes at all, and 10 more for each Latin character among the
    // first 15. One such is too little: a stray zero byte in UTF-8 makes one.
    constexpr std::int32_t twoLatinCharacters = 30;
    const std::string_view start = bytes.substr(0, 64);
    UErrorCode status = U_ZERO_ERROR;
    const icu::LocalUCharsetDetectorPointer detector(ucsdet_open(&status));
    ucsdet_setText(detector.getAlias(), start.data(), static_cast<std::int32_t>(start.size()), &status);
    checkIcuStatus(status);
    std::int32_t count = 0;
    const UCharsetMatch** bestFirst = ucsdet_detectAll(detector.getAlias(), &count, &status);
    for (const UCharsetMatch* match : std::span(bestFirst, count)) {
        const std::string_view name = ucsdet_getName(match, &status);
        const std::int32_t confidence = ucsdet_getConfidence(match, &status);
        if ((name.starts_with("UTF-16") || name.starts_with("UTF-32")) && confidence >= twoLatinCharacters) {
            return ucsdet_getName(match, &status);
        }
    }
    return nullptr;
}

std::string fromWide(std::string_view bytes, const char* encoding, const std::string& fileName)
{
    const icu::LocalUConverterPointer converter = openConverter(encoding);
    if (bytes.size() % ucnv_getMinCharSize(converter.getAlias()) != 0) {
        throw InputError(fileName, "", "ends in the middle of a character; it is truncated, or is not text");
    }
    return convertedToUtf8(bytes, converter.getAlias());
}

void unifyLineEnds(std::string& text)
{
    std::size_t kept = 0;
    char previous = 0;
    for (const char byte : text) {
        if (byte != '\n' || previous != '\r') {
            text[kept++] = byte == '\r' ? '\n' : byte;
        }
        previous = byte;
    }
    text.resize(kept);
}

} // namespace

std::string asUtf8(std::string_view bytes)
{
    // Writers pass every name through here, and nearly all are ASCII.
    if (std::ranges::all_of(bytes, [](unsigned char byte) { return byte < 0x80; })) {
        return std::string(bytes);
    }
    const icu::LocalUConverterPointer converter = openConverter("UTF-8");
    UErrorCode status = U_ZERO_ERROR;
    ucnv_setToUCallBack(converter.getAlias(), readAsWindows1252, nullptr, nullptr, nullptr, &status);
    return convertedToUtf8(bytes, converter.getAlias());
}

std::string decodeText(std::string_view bytes, const std::string& fileName)
{
    checkFileSize(fileName, bytes.size(), maxTextFileBytes);
    if (bytes.starts_with("PK\x03\x04") || bytes.starts_with("\x1F\x8B")) {
        throw InputError(fileName, "", "is an archive or a workbook, not text; unpack it, or save it as CSV");
    }
    const char* wide = detectWideEncoding(bytes);
    std::string text = wide != nullptr ? fromWide(bytes, wide, fileName) : asUtf8(bytes);
    std::size_t marks = 0; // Converting a file that has a mark may add a second.
    while (text.compare(marks, 3, "\uFEFF") == 0) {
        marks += 3;
    }
    text.erase(0, marks);
    if (text.ends_with('\x1A')) { // How DOS marks the end of a file.
        text.pop_back();
    }
    unifyLineEnds(text);
    if (std::ranges::any_of(text, [](unsigned char byte) { return byte < '\t'; })) {
        throw InputError(fileName, "", "holds binary data where text was expected; is it the right file?");
    }
    if (trimmed(text).empty()) {
        throw InputError(fileName, "", "is empty");
    }
    return text;
}

} // namespace shardscape
