#pragma once

#include "core/cost/metrics.h"

#include <array>
#include <optional>
#include <vector>

namespace shardscape {

/// What to minimise or maximise: a metric, or the ratio of two.
struct Objective {
    const Metric* metric = &metric::latency;
    /// The denominator. It may be null.
    const Metric* per = nullptr;
    bool maximises = false;

    bool operator==(const Objective&) const = default;

    /// The metric alone, in the direction in which it gets better.
    [[nodiscard]] static Objective best(const Metric& of) { return {&of, nullptr, !of.lowerIsBetter}; }

    /// Infinite where the denominator is zero.
    [[nodiscard]] double value(const Metrics& metrics) const;
    /// The value, negated if more is better.
    [[nodiscard]] double cost(const Metrics& metrics) const { return maximises ? -value(metrics) : value(metrics); }

    /// The value, or its inverse if more is better. It is positive, so two compare as a ratio.
    [[nodiscard]] double burden(const Metrics& metrics) const
    {
        return maximises ? 1 / value(metrics) : value(metrics);
    }
    /// Orders totals from best to worst. Latency, energy and area break ties.
    [[nodiscard]] std::array<double, 4> rank(const Metrics& metrics) const;

    /// Whether `a` is better than `b` by more than the rounding of sums.
    [[nodiscard]] bool prefers(const Metrics& a, const Metrics& b) const;

    /// Whether the fastest plan is the best one, at any given batch.
    [[nodiscard]] bool seeksSpeed() const;
};

enum class Relation : std::uint8_t { AtMost, AtLeast, Exactly };
inline constexpr std::array<std::string_view, 3> relationSymbols{"<=", ">=", "="};

struct Limit {
    const Metric* metric = nullptr;
    Relation relation = Relation::AtMost;
    /// In the metric's base unit.
    double value = 0;

    bool operator==(const Limit&) const = default;

    [[nodiscard]] bool allows(double reached) const;

    /// What there is to spare, in the metric's unit. Negative if the limit is broken.
    [[nodiscard]] double margin(double reached) const;
};

/// A limit that a plan breaks.
struct Breach {
    Limit limit;
    double reached = 0;

    /// By how many times the plan misses: above 1.
    [[nodiscard]] double factor() const;
};

/// What the architect asks for: an objective, within limits.
struct Goal {
    Objective objective{};
    /// At most one for each metric and relation.
    std::vector<Limit> limits{};

    bool operator==(const Goal&) const = default;

    [[nodiscard]] bool allows(const Metrics& metrics) const;
    [[nodiscard]] bool allows(const Metric& metric, double value) const;
    /// The worst first.
    [[nodiscard]] std::vector<Breach> breachesOf(const Metrics& metrics) const;

    /// The most and the least of a metric that the limits allow, if they say.
    [[nodiscard]] std::optional<double> most(const Metric& metric) const;
    [[nodiscard]] std::optional<double> least(const Metric& metric) const;

    /// Those that the objective or a limit names, each once.
    [[nodiscard]] std::vector<const Metric*> metrics() const;
    [[nodiscard]] bool names(const Metric& metric) const;

    /// In place of any with the same metric and relation.
    void setLimit(const Limit& limit);

    /// Whether it seeks speed, the least energy or the least price, under ceilings on latency, power, area, price and
    /// the number of accelerators. The front that every search traces answers such a goal; any other needs more work.
    [[nodiscard]] bool isBudgeted() const;

    /// Whether a larger batch could suit it better, as it wants a rate or the batch itself to be high.
    [[nodiscard]] bool dependsOnBatch() const;
};

} // namespace shardscape
