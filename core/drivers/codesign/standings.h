#pragma once

#include <algorithm>
#include <limits>
#include <vector>

namespace shardscape {

/// Where a hardware stands in the three things that a co-design trades off. Less is better in each.
struct Standing {
    /// Seconds or joules for one run, or seconds for one sample, by the objective.
    double figure = 0;
    double area = 0;
    double price = 0;

    /// Differences that only the order of a sum would make don't count.
    [[nodiscard]] bool covers(const Standing& other) const
    {
        return static_cast<float>(figure) <= static_cast<float>(other.figure) && costsNoMoreThan(other);
    }
    [[nodiscard]] bool costsNoMoreThan(const Standing& other) const
    {
        return static_cast<float>(area) <= static_cast<float>(other.area) &&
               static_cast<float>(price) <= static_cast<float>(other.price);
    }
};

/// The items whose `standing` no other's covers, in the order of their coming.
template <typename Item>
class Standings {
public:
    [[nodiscard]] const std::vector<Item>& items() const { return m_items; }

    [[nodiscard]] bool covers(const Standing& standing) const
    {
        return std::ranges::any_of(m_items, [&](const Item& item) { return item.standing.covers(standing); });
    }

    /// The least figure that is to be had for no more area and price. Infinite if there is none.
    [[nodiscard]] double figureFor(const Standing& standing) const
    {
        double least = std::numeric_limits<double>::infinity();
        for (const Item& item : m_items) {
            least = item.standing.costsNoMoreThan(standing) ? std::min(least, item.standing.figure) : least;
        }
        return least;
    }

    void offer(const Item& item)
    {
        if (!covers(item.standing)) {
            std::erase_if(m_items, [&](const Item& known) { return item.standing.covers(known.standing); });
            m_items.push_back(item);
        }
    }

private:
    std::vector<Item> m_items;
};

} // namespace shardscape
