#include "core/hardware/groups.h"

#include "core/base/text.h"

#include <algorithm>
#include <charconv>

namespace shardscape {
namespace {

bool endsInDigit(std::string_view text)
{
    return !text.empty() && text.back() >= '0' && text.back() <= '9';
}

/// Whether a file can give it as an id.
bool canBeId(std::string_view text)
{
    return !text.empty() && trimmed(text) == text;
}

} // namespace

std::string toText(CopyLabel label)
{
    return std::string(label.id).append(endsInDigit(label.id) ? "_" : "").append(std::to_string(label.number));
}

std::optional<CopyLabel> parseCopyLabel(std::string_view text)
{
    CopyLabel label{text.substr(0, text.find_last_not_of("0123456789") + 1)};
    std::from_chars(text.data() + label.id.size(), text.data() + text.size(), label.number);
    if (label.id.ends_with('_') && endsInDigit(label.id.substr(0, label.id.size() - 1))) {
        label.id.remove_suffix(1);
    }
    const bool fits = canBeId(label.id) && label.number <= maxCopyNumber && toText(label) == text;
    return fits ? std::optional(label) : std::nullopt;
}

std::vector<std::string_view> labelsOf(std::string_view name)
{
    std::vector<std::string_view> labels;
    for (std::size_t start = 0; start <= name.size(); start += labels.back().size() + 1) {
        labels.push_back(name.substr(start, name.find('.', start) - start));
    }
    return labels.size() <= maxGroupDepth + 1 && std::ranges::all_of(labels, canBeId) ? labels : std::vector{name};
}

std::string foldedName(std::string_view name)
{
    std::string shared;
    for (const std::string_view label : labelsOf(name)) {
        const std::optional<CopyLabel> copy = parseCopyLabel(label);
        shared.append(shared.empty() ? "" : ".").append(copy ? copy->id : label);
    }
    return shared;
}

} // namespace shardscape
