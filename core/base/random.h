#pragma once

#include <cstdint>
#include <vector>

namespace shardscape {

/// SplitMix64. Unlike the standard distributions, it gives the same numbers with every library.
class Random {
public:
    explicit Random(std::uint64_t seed) : m_state(seed) {}

    std::uint64_t next()
    {
        std::uint64_t bits = m_state += 0x9e3779b97f4a7c15;
        bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
        bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
        return bits ^ (bits >> 31);
    }

    /// From 0 up to, but not including, `count`.
    std::size_t below(std::size_t count) { return next() % count; }
    double between(double low, double high) { return low + (high - low) * static_cast<double>(next() >> 11) * 0x1p-53; }
    bool chance(double probability) { return between(0, 1) < probability; }

    template <typename Value>
    const Value& pick(const std::vector<Value>& values)
    {
        return values[below(values.size())];
    }

    /// An independent stream for one item of parallel work. It leaves this one as it is.
    [[nodiscard]] Random fork(std::size_t item) const { return Random(Random(m_state ^ Random(item).next()).next()); }

private:
    std::uint64_t m_state;
};

} // namespace shardscape
