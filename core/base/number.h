#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace shardscape {

enum class DecimalMark { Point, Comma };

/// A finite number such as "-1,024.5" or "1e-3", times ten to the `exponent`, correctly rounded. The other mark, spaces
/// or apostrophes may set off groups of three digits. Nothing for any other text. The locale plays no part.
[[nodiscard]] std::optional<double> parseNumber(std::string_view text, DecimalMark mark, int exponent = 0);

/// Nothing for a fraction, or for a number so large that digits may have been lost.
[[nodiscard]] std::optional<std::int64_t> asWholeNumber(std::optional<double> number);

} // namespace shardscape
