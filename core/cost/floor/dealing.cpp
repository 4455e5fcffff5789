// Give each crew any price p >= 0 for its time. Each is busy for at most the latency T, so T sum(p) is at least what
// all the work costs, and a job costs no less than with the crew that does it cheapest. Any prices thus give a bound,
// and by duality the best give the optimum. The simplex method finds them, with a column for each way of giving whole
// jobs to crews; the cheapest way at the current prices is the next column.

#include "core/cost/floor/dealing.h"

#include <algorithm>
#include <numeric>
#include <vector>

namespace shardscape {
namespace {

/// One number for each crew.
using PerCrew = std::vector<double>;

constexpr double dealingTolerance = 1e-11;
/// In multiplications, which take some 30 ms. Three dozen unlike crews reach the optimum well within it.
constexpr double dealingBudget = 3e7;
/// The simplex method's own prices swing wildly, so those that are tried lie this far toward the best so far. On two
/// dozen crews, that took a seventh of the pivots.
constexpr double priceSteadying = 0.8;

/// How long each crew is busy if each job goes where it is cheapest.
PerCrew cheapestLoads(std::span<const Crew> crews, const PerCrew& prices)
{
    PerCrew rates(crews.size());
    std::ranges::transform(prices, crews, rates.begin(), std::divides(), {}, &Crew::count);
    PerCrew loads(crews.size());
    for (std::size_t job = 0; job < crews.front().times.size(); ++job) {
        std::size_t cheapest = 0;
        for (std::size_t crew = 1; crew < crews.size(); ++crew) {
            if (rates[crew] * crews[crew].times[job].value < rates[cheapest] * crews[cheapest].times[job].value) {
                cheapest = crew;
            }
        }
        loads[cheapest] += crews[cheapest].times[job].value / crews[cheapest].count;
    }
    return loads;
}

double costAt(const PerCrew& prices, const PerCrew& loads)
{
    return std::inner_product(prices.begin(), prices.end(), loads.begin(), 0.0);
}

/// So that they add up to 1, unless all are 0.
PerCrew normalised(PerCrew prices)
{
    const double total = std::accumulate(prices.begin(), prices.end(), 0.0);
    std::ranges::for_each(prices, [&](double& price) { price = total > 0 ? price / total : 0; });
    return prices;
}

/// The best bound so far, and its prices.
struct PricedBound {
    double time = 0;
    PerCrew prices;

    /// Tries the prices that lie `steadying` of the way from the given ones to its own, and returns their loads.
    PerCrew tryPrices(std::span<const Crew> crews, const PerCrew& given, double steadying)
    {
        PerCrew tried = normalised(given);
        std::ranges::transform(tried, prices, tried.begin(),
                               [&](double own, double best) { return own + (best - own) * steadying; });
        PerCrew loads = cheapestLoads(crews, tried);
        if (const double bound = costAt(tried, loads); bound > time) {
            time = bound;
            prices = std::move(tried);
        }
        return loads;
    }
};

/// A first guess, which is the best where all crews find the same jobs hard.
PerCrew pricesBySpeed(std::span<const Crew> crews)
{
    PerCrew prices;
    for (const Crew& crew : crews) {
        const Seconds alone = std::accumulate(crew.times.begin(), crew.times.end(), Seconds{});
        prices.push_back(alone.value > 0 ? crew.count / alone.value : 0);
    }
    return prices;
}

/// Maximises the runs that get done in a unit of time, by mixing columns of loads.
class RunMixer {
public:
    explicit RunMixer(std::size_t crews) : m_inverse(crews, PerCrew(crews)), m_amounts(crews, 1), m_prices(crews)
    {
        for (std::size_t row = 0; row < crews; ++row) {
            m_inverse[row][row] = 1;
        }
    }

    [[nodiscard]] const PerCrew& prices() const { return m_prices; }

    /// Takes a column that gets `runs` done into the mix. False if there is none that it could replace.
    bool enter(const PerCrew& column, double runs)
    {
        PerCrew uses;
        uses.reserve(column.size());
        for (const PerCrew& row : m_inverse) {
            uses.push_back(costAt(row, column));
        }
        const double least = std::max(std::ranges::max(uses), 0.0) * dealingTolerance;
        std::size_t leaving = uses.size();
        for (std::size_t row = 0; row < uses.size(); ++row) {
            if (uses[row] > least &&
                (leaving == uses.size() || m_amounts[row] * uses[leaving] < m_amounts[leaving] * uses[row])) {
                leaving = row;
            }
        }
        if (leaving == uses.size()) {
            return false;
        }
        std::ranges::for_each(m_inverse[leaving], [&](double& entry) { entry /= uses[leaving]; });
        m_amounts[leaving] /= uses[leaving];
        addTo(m_prices, m_inverse[leaving], runs - costAt(m_prices, column));
        for (std::size_t row = 0; row < uses.size(); ++row) {
            if (row != leaving) {
                addTo(m_inverse[row], m_inverse[leaving], -uses[row]);
                m_amounts[row] = std::max(m_amounts[row] - uses[row] * m_amounts[leaving], 0.0);
            }
        }
        return true;
    }

private:
    static void addTo(PerCrew& sum, const PerCrew& term, double factor)
    {
        std::ranges::transform(sum, term, sum.begin(), [&](double a, double b) { return a + b * factor; });
    }

    /// Of the basis, which starts with every crew idle.
    std::vector<PerCrew> m_inverse;
    PerCrew m_amounts;
    PerCrew m_prices;
};

} // namespace

Seconds leastDealtTime(std::span<const Crew> crews, Seconds enough)
{
    PricedBound best{.prices = PerCrew(crews.size())};
    best.tryPrices(crews, pricesBySpeed(crews), 0);
    const double unit = best.time;
    const auto size = static_cast<double>(crews.size());
    const double pivots = dealingBudget / size / (2 * size + static_cast<double>(crews.front().times.size()));
    if (crews.size() == 1 || unit == 0 || unit >= enough.value || pivots < size) {
        return {unit};
    }
    RunMixer mixer(crews.size());
    for (int pivot = 0; pivot < pivots && best.time < enough.value; ++pivot) {
        PerCrew prices = mixer.prices();
        PerCrew column(crews.size());
        double runs = 0;
        if (const auto lowest = std::ranges::min_element(prices); *lowest < -dealingTolerance) {
            column[lowest - prices.begin()] = 1; // That crew had better idle.
        } else {
            std::ranges::for_each(prices, [](double& price) { price = std::max(price, 0.0); });
            column = best.tryPrices(crews, prices, priceSteadying);
            if (costAt(prices, column) / unit > 1 - dealingTolerance) {
                column = best.tryPrices(crews, prices, 0);
            }
            std::ranges::for_each(column, [&](double& load) { load /= unit; });
            runs = 1;
        }
        if (costAt(prices, column) > runs - dealingTolerance || !mixer.enter(column, runs)) {
            break;
        }
    }
    return {best.time};
}

} // namespace shardscape
