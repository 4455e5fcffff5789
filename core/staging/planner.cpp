#include "core/staging/planner.h"

#include "core/base/required.h"
#include <algorithm>
#include <cmath>
#include <map>

namespace shardscape {
namespace {

bool isAtMost(const Loads& a, const Loads& b)
{
    return a[0] <= b[0] && a[1] <= b[1] && a[2] <= b[2] && a[3] <= b[3];
}

/// Decides whether a chain exists whose stages all keep a time limit.
///
/// A label says that an ideal can be reached with some usage. Labels are extended in order of usage, all with the same
/// usage at once, and only those that no other label of their ideal beats. With ideals sorted by their first load,
/// the two ends of a stage lie in narrow windows: it holds no more than its capacity, and leaves no more than the
/// remaining devices can hold.
class ChainProbe {
public:
    ChainProbe(const Lattice& lattice, StageCosts& costs, const PlannerLimits& limits)
        : m_lattice(lattice), m_costs(costs), m_limits(limits), m_labelsAt(lattice.size())
    {
        costs.prepare(lattice);
        const std::vector<Loads> byNode = costs.nodeLoads();
        m_isChain = lattice.size() == byNode.size() + 1;
        const auto loads = lattice.totals(byNode);
        m_total = loads[lattice.whole()];
        for (const IdealId id : lattice.ids()) {
            m_sorted.push_back({loads[id], id});
        }
        // Smaller ideals were made first, so the empty one stays first. Rounding must not move the whole one.
        std::stable_sort(m_sorted.begin(), m_sorted.end() - 1,
                         [](const Ranked& a, const Ranked& b) { return a.loads[0] < b.loads[0]; });
    }

    /// Throws `Cancelled` when the limits say so.
    std::optional<StageChain> run(double limit)
    {
        m_limit = limit;
        for (const Label& label : m_labels) {
            m_labelsAt[label.rank].clear();
        }
        m_labels.clear();
        m_waiting.clear();
        addLabel({});
        while (!m_waiting.empty()) {
            const auto next = m_waiting.extract(m_waiting.begin());
            if (!gatherStarts(next.mapped())) {
                continue;
            }
            m_options.clear();
            m_costs.listOptions(next.key(), limit, m_options);
            for (const StageOption& option : m_options) {
                if (extend(next.key(), option)) {
                    return chainEndingAt(m_labels.back());
                }
            }
        }
        return std::nullopt;
    }

private:
    struct Ranked {
        Loads loads;
        IdealId id;
    };

    struct Label {
        /// The ideal's position in `m_sorted`.
        int rank = 0;
        Usage usage{};
        int previous = -1;
        int shape = 0;
        double time = 0;
        bool beaten = false;
    };

    /// A label from which the next stage may begin.
    struct Start {
        Ranked ideal;
        /// The largest loads of this start and all before it.
        Loads mostSoFar;
        int label;
    };

    void addLabel(const Label& label)
    {
        std::erase_if(m_labelsAt[label.rank], [&](const std::pair<Usage, int>& old) {
            return m_labels[old.second].beaten = label.usage.isWithin(old.first);
        });
        m_labelsAt[label.rank].emplace_back(label.usage, m_labels.size());
        m_waiting[label.usage].push_back(static_cast<int>(m_labels.size()));
        m_labels.push_back(label);
    }

    bool gatherStarts(std::vector<int>& labels)
    {
        std::erase_if(labels, [&](int label) { return m_labels[label].beaten; });
        std::ranges::sort(labels, {}, [&](int label) { return m_labels[label].rank; });
        m_starts.clear();
        Loads most{};
        for (const int label : labels) {
            const Ranked& ideal = m_sorted[m_labels[label].rank];
            std::ranges::transform(most, ideal.loads, most.begin(), std::ranges::max);
            m_starts.push_back({ideal, most, label});
        }
        return !m_starts.empty();
    }

    /// `loads` less `capacity`, and less what rounding in the totals could amount to.
    [[nodiscard]] Loads leastBefore(const Loads& loads, const Loads& capacity) const
    {
        Loads least;
        for (std::size_t kind = 0; kind < least.size(); ++kind) {
            least[kind] = loads[kind] - capacity[kind] - 1e-11 * m_total[kind];
        }
        return least;
    }

    /// Labels every ideal that one more stage of this shape reaches. True if the whole graph is among them.
    bool extend(Usage before, const StageOption& option)
    {
        const Loads leastAtEnd = leastBefore(m_total, option.capacityAfter);
        const double slack = 1e-11 * m_total[0];
        const double farthest = m_starts.back().mostSoFar[0] + option.capacity[0] + slack;
        const double nearest = std::max(leastAtEnd[0], m_starts.front().ideal.loads[0] - slack);
        if (farthest < nearest) {
            return false;
        }
        const auto work = [](const Ranked& ideal) { return ideal.loads[0]; };
        auto rank = std::ranges::upper_bound(m_sorted, farthest, {}, work) - m_sorted.begin() - 1;
        std::size_t startCount = m_starts.size();
        for (; rank >= 0 && work(m_sorted[rank]) >= nearest; --rank) {
            const Ranked& end = m_sorted[rank];
            const auto isNoWorse = [&](const std::pair<Usage, int>& old) { return old.first.isWithin(option.after); };
            if (!isAtMost(leastAtEnd, end.loads) || std::ranges::any_of(m_labelsAt[rank], isNoWorse)) {
                continue;
            }
            while (startCount > 0 && work(m_starts[startCount - 1].ideal) > work(end) + slack) {
                --startCount;
            }
            if (reach(static_cast<int>(rank), startCount, before, option) && end.id == m_lattice.whole()) {
                return true;
            }
        }
        return false;
    }

    /// Labels the ideal, if a stage leads to it from one of the first `startCount` starts.
    bool reach(int rank, std::size_t startCount, Usage before, const StageOption& option)
    {
        const Ranked& end = m_sorted[rank];
        const Loads least = leastBefore(end.loads, option.capacity);
        for (std::size_t next = startCount; next > 0 && isAtMost(least, m_starts[next - 1].mostSoFar); --next) {
            const Start& start = m_starts[next - 1];
            takeSteps(1);
            if (!isAtMost(least, start.ideal.loads) || !m_lattice.isWithin(start.ideal.id, end.id)) {
                continue;
            }
            takeSteps(8);
            if (m_isChain && m_costs.holdsTooMuch(start.ideal.id, end.id, option.shape, before, m_limit)) {
                return false;
            }
            if (const auto time = m_costs.timeWithin(start.ideal.id, end.id, option.shape, before, m_limit)) {
                addLabel({rank, option.after, start.label, option.shape, *time});
                return true;
            }
        }
        return false;
    }

    void takeSteps(int count)
    {
        m_steps += count;
        if (m_steps >= m_nextCheck) {
            m_nextCheck += 1 << 16;
            if (m_steps > m_limits.mostSteps || m_limits.cancellation.isDue()) {
                throw Cancelled();
            }
        }
    }

    [[nodiscard]] StageChain chainEndingAt(const Label& last) const
    {
        StageChain chain{.time = 0};
        for (const Label* label = &last; label->previous >= 0; label = &m_labels[label->previous]) {
            const Label& previous = m_labels[label->previous];
            PlannedStage stage{.shape = label->shape, .before = previous.usage};
            m_lattice.forEachNode(m_sorted[previous.rank].id, m_sorted[label->rank].id,
                                  [&](int node) { stage.nodes.push_back(node); });
            chain.stages.insert(chain.stages.begin(), std::move(stage));
            chain.time = std::max(chain.time, label->time);
        }
        return chain;
    }

    const Lattice& m_lattice;
    StageCosts& m_costs;
    const PlannerLimits& m_limits;
    std::vector<Ranked> m_sorted;
    Loads m_total{};
    /// Whether each ideal holds all before it, so that an earlier start only adds to a stage.
    bool m_isChain = false;
    std::int64_t m_steps = 0;
    std::int64_t m_nextCheck = 1 << 16;

    // Of one run.
    double m_limit = 0;
    std::vector<Label> m_labels;
    /// By rank, the usage and position of each label that is not beaten.
    std::vector<std::vector<std::pair<Usage, int>>> m_labelsAt;
    std::map<Usage, std::vector<int>> m_waiting;
    std::vector<Start> m_starts;
    std::vector<StageOption> m_options;
};

/// Bisects on the time limit until `best` is the best chain of the lattice. A chain that is found lowers the upper end
/// to its own time, so only as many probes are needed as it takes to tell the last few chains apart.
void improveWithin(const Lattice& lattice, StageCosts& costs, const PlannerLimits& limits, StageChain& best)
{
    ChainProbe probe(lattice, costs, limits);
    double low = costs.lowerBound() * (1 - limits.tolerance);
    const auto tryLimit = [&](double limit) {
        auto found = probe.run(limit);
        if (found) {
            best = std::move(*found);
        } else {
            low = limit;
        }
        return found.has_value();
    };
    // Tight limits are the quickest to decide, so the first chain is sought from below.
    for (const double factor : {1.1, 1.3, 2.0}) {
        if (best.time == unlimited && low > 0) {
            tryLimit(low * factor);
        }
    }
    bool looksBest = true;
    while (best.time * (1 - limits.tolerance) > low) {
        const double justBelow = best.time * (1 - limits.tolerance);
        const double middle = low > 0 ? std::sqrt(low) * std::sqrt(best.time) : best.time / 2;
        const bool found = tryLimit(looksBest ? justBelow : std::min(middle, justBelow));
        looksBest = !found && best.time < low * 1.02;
    }
}

/// Looks ever further ahead of one topological order, as far as the limits allow. Throws `Cancelled`.
void widenGradually(const StageGraph& graph, StageCosts& costs, const PlannerLimits& limits, StageChain& best)
{
    std::optional<Lattice> widest;
    for (int lookahead = 2; lookahead < std::ssize(graph.order); lookahead *= 2) {
        auto wider = Lattice::build(graph, lookahead, limits.mostIdeals / 8);
        if (!wider) {
            break;
        }
        widest = std::move(wider);
    }
    if (widest) {
        improveWithin(*widest, costs, limits, best);
    }
}

} // namespace

StageChain planStages(const StageGraph& graph, StageCosts& costs, const PlannerLimits& limits)
{
    return planStages(graph, required(Lattice::build(graph, 0, 0)), costs, limits);
}

StageChain planStages(const StageGraph& graph, const Lattice& prefixes, StageCosts& costs, const PlannerLimits& limits)
{
    const int count = static_cast<int>(graph.order.size());
    StageChain best{.time = limits.ceiling};
    try {
        // The prefixes of one order are few, and their best chain is often the best of all. One probe then proves it.
        improveWithin(prefixes, costs, limits, best);
        if (const auto all = limits.mostIdeals > 0 ? Lattice::build(graph, count, limits.mostIdeals) : std::nullopt) {
            if (all->size() > graph.order.size() + 1) {
                improveWithin(*all, costs, limits, best);
            }
            best.proven = true;
        } else if (limits.mostIdeals > 0) {
            widenGradually(graph, costs, limits, best);
        }
    } catch (const Cancelled&) {
        best.proven = false;
    }
    if (best.stages.empty()) {
        best.time = unlimited;
    }
    return best;
}

} // namespace shardscape
