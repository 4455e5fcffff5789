#include "app/option_values.h"

#include "core/base/keywords.h"
#include "core/base/number.h"
#include "core/base/text.h"
#include "core/hardware/faults.h"

#include <fmt/core.h>

#include <charconv>

namespace shardscape {
namespace {

constexpr std::int64_t largestSize = std::int64_t{1} << 62;

[[noreturn]] void refuseValue(std::string_view text, std::string_view expected)
{
    throw InputError("", "", fmt::format("expected {}, but found {}", expected, inQuotes(text)));
}

template <typename Integer>
std::optional<Integer> asDigits(std::string_view text)
{
    Integer value = 0;
    const auto parsed = std::from_chars(text.data(), text.data() + text.size(), value);
    return parsed.ec == std::errc() && parsed.ptr == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

/// Splits at the last '=', since names from files may hold any character.
std::pair<std::string, std::string_view> splitAssignment(std::string_view text, std::string_view form)
{
    const std::size_t equals = text.rfind('=');
    if (equals == std::string_view::npos || trimmed(text.substr(0, equals)).empty()) {
        refuseValue(text, form);
    }
    return {asUtf8(trimmed(text.substr(0, equals))), trimmed(text.substr(equals + 1))};
}

template <typename Value>
void assignOnce(std::map<std::string, Value>& values, const std::string& name, const Value& value)
{
    if (values.try_emplace(name, value).first->second != value) {
        throw InputError("", "", fmt::format("{} is given two different values; keep one", inQuotes(name)));
    }
}

/// "H2,K4", "H2 K4" or "whole". Nothing for any other text.
std::optional<Split> asSplit(std::string_view text)
{
    std::string rest = folded(text);
    std::erase(rest, ',');
    Split split = Split::filled(1);
    while (!rest.empty() && rest != "whole") {
        const std::size_t loop = std::string_view("gnhwkc").find(rest.front());
        const std::size_t end = std::min(rest.find_first_not_of("0123456789", 1), rest.size());
        const int parts = asDigits<int>(std::string_view(rest).substr(1, end - 1)).value_or(0);
        if (loop == std::string_view::npos || parts < 1 || parts > static_cast<int>(maxNodes) ||
            split.values.at(loop) != 1) {
            return std::nullopt;
        }
        split.values.at(loop) = parts;
        rest.erase(0, end);
    }
    return split;
}

} // namespace

std::int64_t parseCount(std::string_view text, std::int64_t least, std::int64_t most)
{
    const auto exact = asDigits<std::int64_t>(trimmed(text));
    const auto count = exact ? exact : asWholeNumber(parseNumber(text, DecimalMark::Point));
    if (!count || *count < least || *count > most) {
        refuseValue(text, fmt::format("a whole number from {} to {}", least,
                                      most == largestSize ? "2^62" : std::to_string(most)));
    }
    return *count;
}

std::uint64_t parseSeed(std::string_view text)
{
    const auto seed = asDigits<std::uint64_t>(trimmed(text));
    if (!seed) {
        refuseValue(text, "a whole number from 0 to 2^64 - 1");
    }
    return *seed;
}

std::size_t parseKeyword(std::string_view text, std::span<const std::string_view> keywords)
{
    const auto found = std::ranges::find(keywords, folded(text), folded);
    if (found == keywords.end()) {
        refuseValue(text, listed(std::vector<std::string>(keywords.begin(), keywords.end()), "or"));
    }
    return found - keywords.begin();
}

void addDim(std::string_view text, NetworkOptions& options)
{
    const auto [name, size] = splitAssignment(text, "NAME=N, such as seq=128");
    assignOnce(options.dims, name, parseCount(size, 0, largestSize));
}

void addShape(std::string_view text, NetworkOptions& options)
{
    const auto [name, written] = splitAssignment(text, "INPUT=SIZES, such as image=1x3x224x224");
    std::string sizes = lowered(written);
    std::ranges::replace(sizes, ',', 'x');
    Shape shape;
    for (const std::string_view size : splitAt(sizes, 'x')) {
        shape.push_back(parseCount(size, 0, largestSize));
    }
    assignOnce(options.shapes, name, shape);
}

void addPin(std::string_view text, SearchSettings& settings)
{
    constexpr std::string_view form = "LAYER=DEVICES[:SPLIT[:SHARED]], such as conv1=a0,a1,a2,a3:H2,K2";
    const auto [layer, placement] = splitAssignment(text, form);
    const auto parts = splitAt(placement, ':');
    const auto split = asSplit(parts.size() > 1 ? parts[1] : "");
    if (parts.size() > 3 || parts[0].empty() || !split) {
        refuseValue(text, form);
    }
    Pin pin{.split = *split,
            .sharing = static_cast<Sharing>(parts.size() > 2 ? parseKeyword(parts[2], sharingKeywords) : 0)};
    std::ranges::transform(splitAt(parts[0], ','), std::back_inserter(pin.devices), asUtf8);
    assignOnce(settings.pins, layer, pin);
}

void addCompanion(const std::string& text, std::vector<Companion>& companions)
{
    if (companions.size() == maxCompanions) {
        throw InputError("", "", "a mix may have 32 networks at most");
    }
    Companion& companion = companions.emplace_back();
    companion.file = text;
    const std::size_t colon = text.rfind(':');
    if (std::error_code absent; colon == std::string::npos || std::filesystem::exists(text, absent)) {
        return;
    }
    const auto weight = parseNumber(trimmed(text.substr(colon + 1)), DecimalMark::Point);
    if (!weight || !isValidWeight(*weight)) {
        throw InputError("", "",
                         "expected a weight from 1e-9 to 1e9 after the colon, but found " +
                             inQuotes(text.substr(colon + 1)));
    }
    companion.file = text.substr(0, colon);
    companion.weight = *weight;
}

} // namespace shardscape
