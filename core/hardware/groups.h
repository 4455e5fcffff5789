#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The name of a node spells the groups that hold it: `rack1.server3.gpu0` has three labels, and each is an id with the
// number of one copy. So edits need keep no other record of the groups.
namespace shardscape {

constexpr std::int64_t maxCopyNumber = 999'999'999;
/// Groups within groups. Each doubles the ways to name a set of nodes.
constexpr std::size_t maxGroupDepth = 8;

struct CopyLabel {
    std::string_view id;
    std::int64_t number = 0;
};

/// "gpu3", or "a100_3" for an id that ends in a digit.
[[nodiscard]] std::string toText(CopyLabel label);

/// Nothing unless `toText` gives just this text.
[[nodiscard]] std::optional<CopyLabel> parseCopyLabel(std::string_view text);

/// The parts between the dots, outermost first. A name that no groups could have given is one label.
[[nodiscard]] std::vector<std::string_view> labelsOf(std::string_view name);

/// What all copies of a node share: "rack.server.gpu".
[[nodiscard]] std::string foldedName(std::string_view name);

} // namespace shardscape
