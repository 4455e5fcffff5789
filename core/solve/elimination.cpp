#include "core/solve/elimination.h"

#include "core/solve/min_plus.h"

#include <algorithm>
#include <limits>
#include <queue>
#include <ranges>

namespace shardscape {
namespace {

using Scope = std::vector<std::size_t>;

void insertSorted(Scope& scope, std::size_t variable)
{
    const auto place = std::ranges::lower_bound(scope, variable);
    if (place == scope.end() || *place != variable) {
        scope.insert(place, variable);
    }
}

/// Costs over some variables. Each scope lists the variable that is eliminated first at the end but one, and the one
/// that is eliminated last at the end, so that a table is a stack of matrices for the min-plus kernel.
struct Factor {
    Scope scope;
    std::vector<double> costs;
};

/// Steps through all labels of some variables, the last one fastest.
bool nextLabels(std::span<const std::size_t> variables, const PairwiseProblem& problem,
                std::vector<std::size_t>& labels)
{
    for (const std::size_t variable : std::views::reverse(variables)) {
        ++labels[variable];
        if (labels[variable] < problem.own[variable].size()) {
            return true;
        }
        labels[variable] = 0;
    }
    return false;
}

class Eliminator {
public:
    Eliminator(const PairwiseProblem& problem, const Scope& order)
        : m_problem(problem), m_order(order), m_turn(order.size()), m_own(problem.own), m_buckets(order.size()),
          m_labels(order.size())
    {
        for (std::size_t turn = 0; turn < order.size(); ++turn) {
            m_turn[order[turn]] = turn;
        }
        for (const PairwiseProblem::Pair& pair : problem.pairs) {
            addCosts({pair.first, pair.second}, pair.costs, pair.weight);
        }
    }

    Scope solve(const Cancellation& cancellation)
    {
        for (const std::size_t variable : m_order) {
            removeVariable(variable, cancellation);
        }
        for (const std::size_t variable : std::views::reverse(m_order)) {
            chooseLabel(variable);
        }
        return m_labels;
    }

private:
    [[nodiscard]] std::size_t sizeOf(std::size_t variable) const { return m_own[variable].size(); }

    [[nodiscard]] std::size_t offsetOf(const Scope& scope) const
    {
        std::size_t offset = 0;
        for (const std::size_t variable : scope) {
            offset = offset * sizeOf(variable) + m_labels[variable];
        }
        return offset;
    }

    /// The factor over those variables, in the bucket of the first to go. Costs over the same ones are summed.
    Factor& factorOver(Scope scope, std::size_t entries)
    {
        std::ranges::sort(scope, {}, [&](std::size_t variable) { return m_turn[variable]; });
        std::vector<Factor>& bucket = m_buckets[scope.front()];
        std::rotate(scope.begin(), scope.begin() + 1, scope.end() - 1);
        const auto known = std::ranges::find(bucket, scope, &Factor::scope);
        return known != bucket.end() ? *known : bucket.emplace_back(Factor{scope, std::vector<double>(entries)});
    }

    /// Adds a row-major table over `scope`.
    void addCosts(const Scope& scope, std::span<const double> costs, double weight)
    {
        if (scope.size() == 1) {
            std::ranges::transform(m_own[scope[0]], costs, m_own[scope[0]].begin(), std::plus());
            return;
        }
        Factor& factor = factorOver(scope, costs.size());
        m_labels[scope.back()] = 1;
        const std::size_t stride = offsetOf(factor.scope);
        m_labels[scope.back()] = 0;
        const std::size_t length = sizeOf(scope.back());
        const double* row = costs.data();
        do {
            double* target = factor.costs.data() + offsetOf(factor.scope);
            for (std::size_t label = 0; label < length; ++label) {
                target[label * stride] += weight * row[label];
            }
            row += length;
        } while (nextLabels(std::span(scope).first(scope.size() - 1), m_problem, m_labels));
    }

    void removeVariable(std::size_t variable, const Cancellation& cancellation)
    {
        Scope neighbours;
        for (const Factor& factor : m_buckets[variable]) {
            for (const std::size_t other : factor.scope) {
                insertSorted(neighbours, other);
            }
        }
        if (neighbours.empty()) {
            return;
        }
        std::erase(neighbours, variable);
        std::ranges::sort(neighbours, {}, [&](std::size_t other) { return m_turn[other]; });
        const std::size_t width = sizeOf(neighbours.back());
        m_result.clear();
        do {
            if (m_result.size() % (width * 1024) == 0) {
                cancellation.throwIfDue();
            }
            const double* matrix = gatherBucket(variable, neighbours.back());
            m_result.resize(m_result.size() + width);
            minPlus(m_vector, matrix, std::span(m_result).last(width));
        } while (nextLabels(std::span(neighbours).first(neighbours.size() - 1), m_problem, m_labels));
        addCosts(neighbours, m_result, 1);
    }

    /// For the current labels of the other neighbours, sums the bucket into `m_vector`, over the variable alone, and
    /// the returned matrix, over the variable and `last`.
    const double* gatherBucket(std::size_t variable, std::size_t last)
    {
        m_vector = m_own[variable];
        const double* matrix = nullptr;
        for (const Factor& factor : m_buckets[variable]) {
            const double* costs = factor.costs.data() + offsetOf(factor.scope);
            if (factor.scope.back() != last) {
                addColumn(costs, sizeOf(factor.scope.back()));
            } else if (matrix == nullptr) {
                matrix = costs;
            } else {
                m_matrix.resize(sizeOf(variable) * sizeOf(last));
                std::transform(costs, costs + m_matrix.size(), matrix, m_matrix.begin(), std::plus());
                matrix = m_matrix.data();
            }
        }
        return matrix;
    }

    void addColumn(const double* costs, std::size_t stride)
    {
        for (std::size_t label = 0; label < m_vector.size(); ++label) {
            m_vector[label] += costs[label * stride];
        }
    }

    /// Requires the labels of all variables that were eliminated later.
    void chooseLabel(std::size_t variable)
    {
        m_vector = m_own[variable];
        for (const Factor& factor : m_buckets[variable]) {
            addColumn(factor.costs.data() + offsetOf(factor.scope), sizeOf(factor.scope.back()));
        }
        m_labels[variable] = std::ranges::min_element(m_vector) - m_vector.begin();
    }

    const PairwiseProblem& m_problem;
    const Scope& m_order;
    std::vector<std::size_t> m_turn;
    std::vector<std::vector<double>> m_own;
    std::vector<std::vector<Factor>> m_buckets;
    /// All zero between steps, until the labels are chosen.
    std::vector<std::size_t> m_labels;
    std::vector<double> m_vector;
    std::vector<double> m_matrix;
    std::vector<double> m_result;
};

} // namespace

std::optional<std::vector<std::size_t>> eliminationOrder(const PairwiseProblem& problem, double mostWork)
{
    std::vector<Scope> neighbours(problem.own.size());
    for (const PairwiseProblem::Pair& pair : problem.pairs) {
        insertSorted(neighbours[pair.first], pair.second);
        insertSorted(neighbours[pair.second], pair.first);
    }
    using Waiting = std::pair<std::size_t, std::size_t>;
    std::priority_queue<Waiting, std::vector<Waiting>, std::greater<>> waiting;
    for (std::size_t variable = 0; variable < neighbours.size(); ++variable) {
        waiting.emplace(neighbours[variable].size(), variable);
    }
    std::vector<bool> gone(neighbours.size());
    Scope order;
    for (double work = 0; !waiting.empty();) {
        const auto [degree, variable] = waiting.top();
        waiting.pop();
        if (gone[variable] || degree != neighbours[variable].size()) {
            continue;
        }
        auto steps = static_cast<double>(problem.own[variable].size());
        for (const std::size_t neighbour : neighbours[variable]) {
            steps *= static_cast<double>(problem.own[neighbour].size());
        }
        work += steps;
        if (work > mostWork) {
            return std::nullopt;
        }
        for (const std::size_t neighbour : neighbours[variable]) {
            for (const std::size_t other : neighbours[variable]) {
                insertSorted(neighbours[neighbour], other);
            }
            std::erase(neighbours[neighbour], neighbour);
            std::erase(neighbours[neighbour], variable);
            waiting.emplace(neighbours[neighbour].size(), neighbour);
        }
        gone[variable] = true;
        order.push_back(variable);
    }
    return order;
}

std::vector<std::size_t> eliminate(const PairwiseProblem& problem, const std::vector<std::size_t>& order,
                                   const Cancellation& cancellation)
{
    return Eliminator(problem, order).solve(cancellation);
}

} // namespace shardscape
