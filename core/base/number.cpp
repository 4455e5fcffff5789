#include "core/base/number.h"

#include "core/base/text.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <string>

namespace shardscape {
namespace {

std::string_view takeDigits(std::string_view& text)
{
    const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
    text.remove_prefix(digits.size());
    return digits;
}

bool takeAnyOf(std::string_view& text, std::initializer_list<std::string_view> signs)
{
    const auto* found = std::ranges::find_if(signs, [&](std::string_view sign) { return text.starts_with(sign); });
    text.remove_prefix(found == signs.end() ? 0 : found->size());
    return found != signs.end();
}

std::string takeSign(std::string_view& text)
{
    return !takeAnyOf(text, {"+"}) && takeAnyOf(text, {"-", "−"}) ? "-" : "";
}

} // namespace

std::optional<double> parseNumber(std::string_view text, DecimalMark mark, int exponent)
{
    const bool point = mark == DecimalMark::Point;
    text = trimmed(text);
    std::string plain = takeSign(text);
    const std::string_view firstGroup = takeDigits(text);
    plain += firstGroup;
    const bool mayGroup = !firstGroup.empty() && firstGroup.size() <= 3 && firstGroup.front() != '0';
    while (mayGroup && takeAnyOf(text, {point ? "," : ".", " ", "'", "’", "_", "\u00A0", "\u2009", "\u202F"})) {
        const std::string_view group = takeDigits(text);
        if (group.size() != 3) {
            return std::nullopt;
        }
        plain += group;
    }
    if (takeAnyOf(text, {point ? "." : ","})) {
        plain.append(".").append(takeDigits(text));
    }
    if (takeAnyOf(text, {"e", "E"})) {
        const std::string sign = takeSign(text);
        const std::string_view digits = takeDigits(text);
        if (digits.empty() || digits.size() > 4) {
            return std::nullopt;
        }
        exponent += std::stoi(sign + std::string(digits));
    }
    plain.append("e").append(std::to_string(exponent));

    double number = 0;
    const auto parsed = std::from_chars(plain.data(), plain.data() + plain.size(), number);
    // Adding zero turns -0 into 0.
    return text.empty() && parsed.ec == std::errc() ? std::optional(number + 0.0) : std::nullopt;
}

std::optional<std::int64_t> asWholeNumber(std::optional<double> number)
{
    const bool whole = number && std::abs(*number) < 0x1p53 && std::floor(*number) == *number;
    return whole ? std::optional(static_cast<std::int64_t>(*number)) : std::nullopt;
}

} // namespace shardscape
