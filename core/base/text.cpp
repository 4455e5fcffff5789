#include "core/base/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>

namespace shardscape {
namespace {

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
