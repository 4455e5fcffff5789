#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace shardscape {

// Phrases that messages, reports, figures and tables share.

[[nodiscard]] std::string joinedWith(const std::vector<std::string>& parts, std::string_view separator);

/// With its first letter in upper case.
[[nodiscard]] std::string asSentenceStart(std::string text);

/// "1 layer", "3 layers".
[[nodiscard]] std::string countText(std::size_t count, std::string_view noun);

/// "72%", "4.2%" or "<0.1%". Only the whole is "100%".
[[nodiscard]] std::string shareText(double fraction);

/// Whether two figures are too close for their difference to be shown.
[[nodiscard]] bool looksTheSame(double value, double reference);

/// "−65%", "+4.2%", "12.5×" or "same". Empty if there is no `reference` to divide by.
[[nodiscard]] std::string changeText(double value, double reference);

/// "65% lower", "4.2% higher", "12.5 times as high" or "the same". Requires `reference > 0`.
[[nodiscard]] std::string comparisonText(double value, double reference);

} // namespace shardscape
