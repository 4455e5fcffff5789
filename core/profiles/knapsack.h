#pragma once

#include <optional>
#include <span>
#include <vector>

namespace shardscape {

/// Picks one way to run each node of a stage, so that their memory fits and their time is least: the multiple-choice
/// knapsack. Reusable, by one thread at a time.
class WayPicker {
public:
    enum class Goal { AnyInTime, Fastest };

    void clear();
    void addNode() { m_firstWay.push_back(m_ways.size()); }
    /// For the node added last.
    void addWay(double time, double memory) { m_ways.push_back({time, memory}); }

    /// The total time of a choice within both limits, or nothing if there is none.
    [[nodiscard]] std::optional<double> pick(double memoryLimit, double timeLimit, Goal goal);
    /// After a pick that succeeded: for each node, the position of its way.
    [[nodiscard]] const std::vector<int>& choice() const { return m_choice; }
    /// False once any pick has had to drop partial choices for their number, and so may have missed the best.
    [[nodiscard]] bool wasAlwaysExact() const { return m_exact; }

private:
    struct Way {
        double time;
        double memory;
    };

    /// A move along the lower convex hull of one node's ways, to one that needs less memory.
    struct Saving {
        double timePerByte;
        std::size_t node;
        int way;
    };

    /// A choice for the nodes up to one.
    struct Partial {
        Way total;
        /// By how much the choice so far lifts the bound of the linear relaxation.
        double regret;
        int previous;
        int way;
    };

    [[nodiscard]] std::span<const Way> waysOf(std::size_t node) const;
    [[nodiscard]] Way chooseFastest();
    void listSavings(std::size_t node);
    void keepUnbeaten(std::size_t first);
    [[nodiscard]] std::optional<double> search(double timePerByte, double mostRegret, double memoryLimit,
                                               double timeLimit);

    std::vector<Way> m_ways;
    std::vector<std::size_t> m_firstWay;
    std::vector<int> m_choice;
    std::vector<Saving> m_savings;
    std::vector<Partial> m_partials;
    bool m_exact = true;
};

} // namespace shardscape
