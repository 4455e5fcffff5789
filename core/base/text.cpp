#include "core/base/text.h"

#include "core/base/file.h"
#include "core/base/input_error.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>

namespace shardscape {
namespace {

void appendCodePoint(std::string& text, char32_t code)
{
    const int following = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    constexpr std::array<char32_t, 4> leads{0, 0xC0, 0xE0, 0xF0};
    text += static_cast<char>(leads.at(following) | code >> (6 * following));
    for (int rest = following - 1; rest >= 0; --rest) {
        text += static_cast<char>(0x80 | (code >> (6 * rest) & 0x3F));
    }
}

bool isCharacter(char32_t code)
{
    return code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF);
}

/// The length of the UTF-8 character that `bytes` starts with, or 0 if it starts with none.
std::size_t utf8Length(std::string_view bytes)
{
    const auto lead = static_cast<unsigned char>(bytes.front());
    if (lead < 0x80) {
        return 1;
    }
    const std::size_t length = lead >= 0xF8 ? 0 : lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : lead >= 0xC0 ? 2 : 0;
    if (length == 0 || length > bytes.size()) {
        return 0;
    }
    char32_t code = lead & (0x7FU >> length);
    for (const char byte : bytes.substr(1, length - 1)) {
        if ((byte & 0xC0) != 0x80) {
            return 0;
        }
        code = code << 6 | (byte & 0x3F);
    }
    constexpr std::array<char32_t, 5> least{0, 0, 0x80, 0x800, 0x10000};
    return code >= least.at(length) && isCharacter(code) ? length : 0;
}

/// Requires a byte of 0x80 or more.
char32_t fromWindows1252(unsigned char byte)
{
    constexpr std::u32string_view unlikeLatin1 = U"€\uFFFD‚ƒ„…†‡ˆ‰Š‹Œ\uFFFDŽ\uFFFD\uFFFD‘’“”•–—˜™š›œ\uFFFDžŸ";
    return byte < 0xA0 ? unlikeLatin1[byte - 0x80] : byte;
}

struct WideEncoding {
    std::size_t width;
    bool bigEndian;
};

/// By the byte-order mark or, with none, by where the zero bytes of the first two ASCII characters lie.
std::optional<WideEncoding> wideEncodingOf(std::string_view bytes)
{
    std::string zeros;
    for (const char byte : bytes.substr(0, 4)) {
        zeros += byte == 0 ? '0' : 'x';
    }
    if (zeros == "x000" || (zeros == "xx00" && bytes.starts_with("\xFF\xFE"))) {
        return WideEncoding{4, false};
    }
    if (zeros == "000x" || (zeros == "00xx" && bytes.substr(2, 2) == "\xFE\xFF")) {
        return WideEncoding{4, true};
    }
    if (zeros == "x0x0" || bytes.starts_with("\xFF\xFE")) {
        return WideEncoding{2, false};
    }
    if (zeros == "0x0x" || bytes.starts_with("\xFE\xFF")) {
        return WideEncoding{2, true};
    }
    return std::nullopt;
}

std::string fromWide(std::string_view bytes, WideEncoding encoding, const std::string& fileName)
{
    const auto takeUnit = [&] {
        if (bytes.size() < encoding.width) {
            throw InputError(fileName, "", "ends in the middle of a character; it is truncated, or is not text");
        }
        char32_t unit = 0;
        for (std::size_t i = 0; i < encoding.width; ++i) {
            unit = unit << 8 | static_cast<unsigned char>(bytes[encoding.bigEndian ? i : encoding.width - 1 - i]);
        }
        bytes.remove_prefix(encoding.width);
        return unit;
    };
    std::string text;
    while (!bytes.empty()) {
        char32_t code = takeUnit();
        if (code >> 10 == 0xD800 >> 10) {
            const char32_t low = takeUnit();
            code = low >> 10 == 0xDC00 >> 10 ? 0x10000 + ((code & 0x3FF) << 10 | (low & 0x3FF)) : code;
        }
        appendCodePoint(text, isCharacter(code) ? code : U'\uFFFD');
    }
    return text;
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

bool isControl(char byte)
{
    return static_cast<unsigned char>(byte) < 0x20 || byte == 0x7F;
}

constexpr std::array<std::string_view, 11> spaceCharacters{" ",      "\t",     "\n",     "\r",     "\u00A0", "\u2007",
                                                           "\u2009", "\u200B", "\u202F", "\u3000", "\uFEFF"};

/// The length of the space at one end of the text, or 0.
std::size_t spaceAtEnd(std::string_view text, bool front)
{
    const auto outermost = static_cast<unsigned char>(text.empty() ? 'x' : front ? text.front() : text.back());
    if (outermost > ' ' && outermost < 0x80) {
        return 0;
    }
    for (const std::string_view space : spaceCharacters) {
        if (front ? text.starts_with(space) : text.ends_with(space)) {
            return space.size();
        }
    }
    return 0;
}

std::size_t editDistance(std::string_view a, std::string_view b)
{
    std::vector<std::size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : a) {
        std::size_t diagonal = row[0]++;
        for (std::size_t j = 0; j < b.size(); ++j) {
            const std::size_t replaced = diagonal + (letter == b[j] ? 0 : 1);
            diagonal = row[j + 1];
            row[j + 1] = std::min({replaced, row[j] + 1, row[j + 1] + 1});
        }
    }
    return row.back();
}

} // namespace

std::string decodeText(std::string_view bytes, const std::string& fileName)
{
    checkFileSize(fileName, bytes.size(), maxTextFileBytes);
    if (bytes.starts_with("PK\x03\x04") || bytes.starts_with("\x1F\x8B")) {
        throw InputError(fileName, "", "is an archive or a workbook, not text; unpack it, or save it as CSV");
    }
    const auto wide = wideEncodingOf(bytes);
    std::string text = wide ? fromWide(bytes, *wide, fileName) : asUtf8(bytes);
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

std::string asUtf8(std::string_view bytes)
{
    std::string text;
    text.reserve(bytes.size());
    std::size_t copied = 0;
    for (std::size_t at = 0; at < bytes.size();) {
        if (const std::size_t length = utf8Length(bytes.substr(at))) {
            at += length;
            continue;
        }
        text += bytes.substr(copied, at - copied);
        appendCodePoint(text, fromWindows1252(bytes[at]));
        copied = ++at;
    }
    text += bytes.substr(copied);
    return text;
}

std::string_view trimmed(std::string_view text)
{
    while (const std::size_t length = spaceAtEnd(text, true)) {
        text.remove_prefix(length);
    }
    while (const std::size_t length = spaceAtEnd(text, false)) {
        text.remove_suffix(length);
    }
    return text;
}

std::string withoutSpaces(std::string_view text)
{
    std::string kept;
    while (!text.empty()) {
        const std::size_t space = spaceAtEnd(text, true);
        if (space == 0) {
            kept += text.front();
        }
        text.remove_prefix(std::max<std::size_t>(space, 1));
    }
    return kept;
}

std::string lowered(std::string_view text)
{
    std::string lower(text);
    for (char& letter : lower) {
        letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
    }
    return lower;
}

std::string folded(std::string_view keyword)
{
    std::string letters = lowered(withoutSpaces(keyword));
    std::erase_if(letters, [](char letter) { return letter == '_' || letter == '-'; });
    return letters;
}

std::string printable(std::string_view text)
{
    std::string safe;
    for (const char byte : asUtf8(text)) {
        if (isControl(byte)) {
            safe += fmt::format("\\x{:02x}", static_cast<int>(byte));
        } else {
            safe += byte;
        }
    }
    return safe;
}

std::string inQuotes(std::string_view text)
{
    std::size_t shown = std::min<std::size_t>(text.size(), 80);
    while (shown > 0 && shown < text.size() && (text[shown] & 0xC0) == 0x80) {
        --shown;
    }
    return "'" + printable(text.substr(0, shown)) + (shown < text.size() ? "...'" : "'");
}

std::vector<std::string_view> splitAt(std::string_view text, char separator)
{
    std::vector<std::string_view> parts;
    for (std::size_t end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
        parts.push_back(trimmed(text.substr(0, end)));
        text.remove_prefix(end + 1);
    }
    parts.push_back(trimmed(text));
    return parts;
}

std::string listed(std::span<const std::string> words, std::string_view conjunction)
{
    constexpr std::size_t longest = 12;
    std::string list;
    for (std::size_t i = 0; i < std::min(words.size(), longest); ++i) {
        list += (i == 0 ? "" : i + 1 < words.size() ? ", " : fmt::format(" {} ", conjunction)) + words[i];
    }
    return words.size() > longest ? fmt::format("{} {} {} more", list, conjunction, words.size() - longest) : list;
}

std::optional<std::string> nearest(std::string_view word, std::span<const std::string> candidates)
{
    constexpr std::size_t compared = 64; // The distance takes quadratic time.
    const std::string wanted = folded(word.substr(0, compared));
    const auto found = std::ranges::min_element(candidates, {}, [&](const std::string& candidate) {
        return editDistance(wanted, folded(std::string_view(candidate).substr(0, compared)));
    });
    return found == candidates.end() ? std::nullopt : std::optional(*found);
}

bool isMisspelling(std::string_view word, std::string_view meant)
{
    return word.size() <= 2 * meant.size() && editDistance(folded(word), folded(meant)) <= meant.size() / 3;
}

} // namespace shardscape
