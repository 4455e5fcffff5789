#pragma once

#include "core/plan/plan.h"

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace shardscape {

enum class Method { Auto, Exact, Genetic, Baseline, WholeLayer, Conventional };
inline constexpr std::array<std::string_view, 6> methodKeywords{"auto",     "exact",       "genetic",
                                                                "baseline", "whole-layer", "conventional"};

/// A layer's placement as the user fixed it. It holds names, so it outlives edits of the system.
struct Pin {
    std::vector<std::string> devices{};
    Split split = Split::filled(1);
    Sharing sharing = Sharing::None;

    bool operator==(const Pin&) const = default;
};

/// How to search, whatever is sought.
struct SolverSettings {
    Method method = Method::Auto;
    /// By layer name.
    std::map<std::string, Pin> pins{};
    std::uint64_t seed = 1;
    /// 0 for one per core. The result does not depend on it.
    int threads = 0;
    /// Without one, the search does a fixed amount of work, and so repeats exactly.
    std::optional<Seconds> timeLimit{};

    bool operator==(const SolverSettings&) const = default;

    /// Whether the method is one of our own, and no comparator.
    [[nodiscard]] bool optimises() const { return method == Method::Auto || method == Method::Exact; }
};

} // namespace shardscape
