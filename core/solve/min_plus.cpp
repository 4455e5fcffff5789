#include "core/solve/min_plus.h"

#include <algorithm>
#include <array>
#include <limits>

#if defined(__x86_64__) && !defined(__clang__)
#define SHARDSCAPE_FOR_EACH_VECTOR_WIDTH __attribute__((target_clones("avx2", "default")))
#else
#define SHARDSCAPE_FOR_EACH_VECTOR_WIDTH
#endif

namespace shardscape {
namespace {

inline double lesser(double a, double b)
{
    return a < b ? a : b;
}

} // namespace

SHARDSCAPE_FOR_EACH_VECTOR_WIDTH
void minPlus(std::span<const double> vector, const double* matrix, std::span<double> result)
{
    const std::size_t columns = result.size();
    const std::size_t last = vector.size() - 1;
    double* least = result.data();
    std::ranges::fill(result, std::numeric_limits<double>::infinity());
    // Four rows a pass quarter the traffic to the result. Repeating the last row changes no minimum.
    for (std::size_t row = 0; row <= last; row += 4) {
        const std::size_t second = std::min(row + 1, last);
        const std::size_t third = std::min(row + 2, last);
        const std::size_t fourth = std::min(row + 3, last);
        const double a = vector[row];
        const double b = vector[second];
        const double c = vector[third];
        const double d = vector[fourth];
        const double* rowA = matrix + row * columns;
        const double* rowB = matrix + second * columns;
        const double* rowC = matrix + third * columns;
        const double* rowD = matrix + fourth * columns;
#pragma omp simd
        for (std::size_t column = 0; column < columns; ++column) {
            const double upper = lesser(a + rowA[column], b + rowB[column]);
            const double lower = lesser(c + rowC[column], d + rowD[column]);
            least[column] = lesser(least[column], lesser(upper, lower));
        }
    }
}

SHARDSCAPE_FOR_EACH_VECTOR_WIDTH
void minPlusTransposed(std::span<const double> vector, const double* matrix, std::span<double> result)
{
    constexpr std::size_t lanes = 4; // The doubles in a vector of 256 bits.
    const std::size_t columns = vector.size();
    for (std::size_t row = 0; row < result.size(); ++row) {
        const double* costs = matrix + row * columns;
        std::array<double, lanes> least{};
        least.fill(std::numeric_limits<double>::infinity());
        std::size_t column = 0;
        for (; column + lanes <= columns; column += lanes) {
#pragma omp simd
            for (std::size_t lane = 0; lane < lanes; ++lane) {
                least[lane] = lesser(least[lane], vector[column + lane] + costs[column + lane]);
            }
        }
        double all = lesser(lesser(least[0], least[1]), lesser(least[2], least[3]));
        for (; column < columns; ++column) {
            all = lesser(all, vector[column] + costs[column]);
        }
        result[row] = all;
    }
}

} // namespace shardscape
