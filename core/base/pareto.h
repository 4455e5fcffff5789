#pragma once

#include <algorithm>
#include <functional>
#include <iterator>
#include <span>
#include <vector>

namespace shardscape {

/// Pareto dominance, in its weak form: `a` is nowhere worse than `b`. Less is better, so a caller negates what should
/// be large, and allows for rounding by scaling `b`.
[[nodiscard]] inline bool dominates(std::span<const double> a, std::span<const double> b)
{
    return std::ranges::equal(a, b, std::less_equal());
}

/// The items that no other dominates, in the order of their coming. Of equals, it keeps the first.
template <typename Item>
class ParetoSet {
public:
    using Dominates = std::function<bool(const Item& a, const Item& b)>;

    explicit ParetoSet(Dominates isNoWorse) : m_dominates(std::move(isNoWorse)) {}

    [[nodiscard]] const std::vector<Item>& items() const { return m_items; }

    /// Null if there is none.
    [[nodiscard]] const Item* firstDominating(const Item& item) const
    {
        const auto found = std::ranges::find_if(m_items, [&](const Item& known) { return m_dominates(known, item); });
        return found == m_items.end() ? nullptr : &*found;
    }

    /// Adds the item unless it is dominated. Returns those that it displaced.
    std::vector<Item> offer(const Item& item)
    {
        if (firstDominating(item) != nullptr) {
            return {};
        }
        const auto beaten =
            std::ranges::stable_partition(m_items, [&](const Item& known) { return !m_dominates(item, known); });
        std::vector<Item> displaced(std::make_move_iterator(beaten.begin()), std::make_move_iterator(beaten.end()));
        m_items.erase(beaten.begin(), beaten.end());
        m_items.push_back(item);
        return displaced;
    }

    void clear() { m_items.clear(); }

private:
    Dominates m_dominates;
    std::vector<Item> m_items;
};

} // namespace shardscape
