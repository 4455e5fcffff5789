#include "core/base/wording.h"

#include "core/base/format.h"

#include <fmt/format.h>

#include <cmath>

namespace shardscape {

/// From here on, a factor is easier to read than a percentage.
constexpr double largeRatio = 3;

std::string joinedWith(const std::vector<std::string>& parts, std::string_view separator)
{
    std::string text;
    for (const std::string& part : parts) {
        text.append(&part == parts.data() ? "" : separator).append(part);
    }
    return text;
}

std::string asSentenceStart(std::string text)
{
    if (!text.empty() && text[0] >= 'a' && text[0] <= 'z') {
        text[0] = static_cast<char>(text[0] - 'a' + 'A');
    }
    return text;
}

std::string countText(std::size_t count, std::string_view noun)
{
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string shareText(double fraction)
{
    const double percent = 100 * fraction;
    if (percent > 0 && percent < 0.05) {
        return "<0.1%";
    }
    if (percent >= 99.95 && percent < 100 - 1e-6) {
        return "99.9%";
    }
    const bool needsDecimal = (percent > 0 && percent < 9.95) || (percent > 99 && percent < 99.95);
    return fmt::format("{:.{}f}%", percent, needsDecimal ? 1 : 0);
}

bool looksTheSame(double value, double reference)
{
    return std::abs(value - reference) <= 0.0005 * reference;
}

std::string changeText(double value, double reference)
{
    if (reference <= 0) {
        return {};
    }
    if (looksTheSame(value, reference)) {
        return "same";
    }
    const double ratio = value / reference;
    return ratio >= largeRatio ? threeDigits(ratio) + "×" : (ratio < 1 ? "−" : "+") + shareText(std::abs(ratio - 1));
}

std::string comparisonText(double value, double reference)
{
    if (looksTheSame(value, reference)) {
        return "the same";
    }
    const double ratio = value / reference;
    return ratio >= largeRatio ? threeDigits(ratio) + " times as high"
                               : shareText(std::abs(ratio - 1)) + (ratio < 1 ? " lower" : " higher");
}

} // namespace shardscape
