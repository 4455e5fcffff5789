#include "core/profiles/knapsack.h"

#include <algorithm>
#include <limits>
#include <tuple>

namespace shardscape {

void WayPicker::clear()
{
    m_ways.clear();
    m_firstWay.clear();
}

std::span<const WayPicker::Way> WayPicker::waysOf(std::size_t node) const
{
    const std::size_t end = node + 1 < m_firstWay.size() ? m_firstWay[node + 1] : m_ways.size();
    return {m_ways.data() + m_firstWay[node], m_ways.data() + end};
}

WayPicker::Way WayPicker::chooseFastest()
{
    Way total{};
    m_choice.clear();
    for (std::size_t node = 0; node < m_firstWay.size(); ++node) {
        const auto ways = waysOf(node);
        const auto fastest =
            std::ranges::min_element(ways, {}, [](const Way& way) { return std::pair(way.time, way.memory); });
        m_choice.push_back(static_cast<int>(fastest - ways.begin()));
        total = {total.time + fastest->time, total.memory + fastest->memory};
    }
    return total;
}

void WayPicker::listSavings(std::size_t node)
{
    const auto ways = waysOf(node);
    for (Saving last{0, node, m_choice[node]};;) {
        std::optional<Saving> best;
        for (int way = 0; way < std::ssize(ways); ++way) {
            const double saved = ways[last.way].memory - ways[way].memory;
            if (saved > 0) {
                const double price = std::max((ways[way].time - ways[last.way].time) / saved, last.timePerByte);
                best = best && best->timePerByte <= price ? best : Saving{price, node, way};
            }
        }
        if (!best) {
            return;
        }
        m_savings.push_back(last = *best);
    }
}

std::optional<double> WayPicker::pick(double memoryLimit, double timeLimit, Goal goal)
{
    Way total = chooseFastest();
    if (total.time > timeLimit || total.memory <= memoryLimit) {
        return total.time <= timeLimit ? std::optional(total.time) : std::nullopt;
    }
    m_savings.clear();
    for (std::size_t node = 0; node < m_firstWay.size(); ++node) {
        listSavings(node);
    }
    std::ranges::sort(m_savings, {}, [&](const Saving& saving) {
        return std::pair(saving.timePerByte, -m_ways[m_firstWay[saving.node] + saving.way].memory);
    });
    for (const Saving& saving : m_savings) {
        const auto ways = waysOf(saving.node);
        total.time += ways[saving.way].time - ways[m_choice[saving.node]].time;
        total.memory += ways[saving.way].memory - ways[m_choice[saving.node]].memory;
        m_choice[saving.node] = saving.way;
        if (total.memory > memoryLimit) {
            continue;
        }
        const bool inTime = total.time <= timeLimit;
        if (inTime && goal == Goal::AnyInTime) {
            return total.time;
        }
        // Taking only as much of the last saving as is needed solves the linear relaxation.
        const double bound = total.time - saving.timePerByte * (memoryLimit - total.memory);
        const double toBeat = std::min(timeLimit, total.time);
        const auto better = search(saving.timePerByte, toBeat * (1 + 1e-12) - bound, memoryLimit, toBeat);
        return better || !inTime ? better : total.time;
    }
    return std::nullopt;
}

void WayPicker::keepUnbeaten(std::size_t first)
{
    constexpr std::size_t mostPartials = 1 << 15;
    const auto begin = m_partials.begin() + static_cast<std::ptrdiff_t>(first);
    std::sort(begin, m_partials.end(), [](const Partial& a, const Partial& b) {
        return std::tie(a.total.memory, a.total.time) < std::tie(b.total.memory, b.total.time);
    });
    std::size_t kept = first;
    for (std::size_t at = first; at < m_partials.size(); ++at) {
        if (kept == first || m_partials[at].total.time < m_partials[kept - 1].total.time) {
            m_partials[kept++] = m_partials[at];
        }
    }
    const std::size_t every = (kept - first) / mostPartials + 1;
    m_exact = m_exact && every == 1;
    const std::size_t count = (kept - first + every - 1) / every;
    for (std::size_t at = 0; at < count && every > 1; ++at) {
        m_partials[first + at] = m_partials[first + at * every];
    }
    m_partials.resize(first + count);
}

// With memory priced at `timePerByte`, any choice takes the relaxation's time, plus each way's regret against its
// node's cheapest, plus the price of the memory that it leaves unused. So most nodes have only one way worth trying.
std::optional<double> WayPicker::search(double timePerByte, double mostRegret, double memoryLimit, double timeLimit)
{
    const auto priced = [&](const Way& way) { return way.time + timePerByte * way.memory; };
    m_partials.assign(mostRegret < 0 ? 0 : 1, {});
    std::size_t first = 0;
    for (std::size_t node = 0; node < m_firstWay.size() && first < m_partials.size(); ++node) {
        const auto ways = waysOf(node);
        const double cheapest = priced(std::ranges::min(ways, {}, priced));
        const std::size_t end = m_partials.size();
        int waysTried = 0;
        for (int way = 0; way < std::ssize(ways); ++way) {
            const double regret = priced(ways[way]) - cheapest;
            waysTried += regret <= mostRegret ? 1 : 0;
            for (std::size_t at = first; at < end && regret <= mostRegret; ++at) {
                const Partial old = m_partials[at];
                const Way total{old.total.time + ways[way].time, old.total.memory + ways[way].memory};
                if (old.regret + regret <= mostRegret && total.memory <= memoryLimit && total.time <= timeLimit) {
                    m_partials.push_back({total, old.regret + regret, static_cast<int>(at), way});
                }
            }
        }
        first = end;
        if (waysTried > 1) {
            keepUnbeaten(first);
        }
    }
    if (first == m_partials.size()) {
        return std::nullopt;
    }
    const Partial* partial = &m_partials.back();
    for (std::size_t node = m_firstWay.size(); node-- > 0; partial = &m_partials[partial->previous]) {
        m_choice[node] = partial->way;
    }
    return m_partials.back().total.time;
}

} // namespace shardscape
