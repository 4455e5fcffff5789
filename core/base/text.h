#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace shardscape {

/// A text file's bytes as UTF-8 with no byte-order mark and "\n" for every line end. Reads UTF-8, UTF-16 and UTF-32,
/// with or without a mark, and Windows-1252. Throws `InputError` for a file that is empty, binary or too large.
[[nodiscard]] std::string decodeText(std::string_view bytes, const std::string& fileName);

/// Valid UTF-8: bytes that are not part of any are read as Windows-1252.
[[nodiscard]] std::string asUtf8(std::string_view bytes);

/// Without spaces at either end, be they plain, non-breaking, thin or of zero width.
[[nodiscard]] std::string_view trimmed(std::string_view text);

/// With no spaces of any kind.
[[nodiscard]] std::string withoutSpaces(std::string_view text);

/// ASCII letters in lower case.
[[nodiscard]] std::string lowered(std::string_view text);

/// What all spellings of a keyword share: "Memory bandwidth", "memory_bandwidth" and "memoryBandwidth" fold alike.
[[nodiscard]] std::string folded(std::string_view keyword);

/// Safe to show on a terminal: control characters are written as escapes.
[[nodiscard]] std::string printable(std::string_view text);

/// A user's text for a message: printable, cut short if it is long, and in single quotes.
[[nodiscard]] std::string inQuotes(std::string_view text);

/// The parts between separators, trimmed. At least one.
[[nodiscard]] std::vector<std::string_view> splitAt(std::string_view text, char separator);

/// "a, b or c", for the conjunction "or". A long list is cut short.
[[nodiscard]] std::string listed(std::span<const std::string> words, std::string_view conjunction);

/// The candidate that takes the fewest edits to reach from `word`; the first among equals.
[[nodiscard]] std::optional<std::string> nearest(std::string_view word, std::span<const std::string> candidates);

/// Whether two words are so close that one was likely meant as the other.
[[nodiscard]] bool isMisspelling(std::string_view word, std::string_view meant);

} // namespace shardscape
