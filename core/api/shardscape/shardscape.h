#pragma once

// Shardscape's public interface: map a network onto a system. It needs C++17 and no other library's headers.
// Later releases add to it, but keep what is here, in source and in binary form. Names of methods, objectives and
// figures are those of the command line and its JSON, and numbers are in seconds, bytes, joules, watts and mm².

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#pragma GCC visibility push(default)

namespace shardscape {
inline namespace v1 {

/// Of the library that is loaded: "0.1.0".
[[nodiscard]] std::string_view version() noexcept;

/// Bad input, or a file that cannot be written. `what()` names the file, the place and the cause.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// The input is valid, but no plan fits the memory and the limits. `what()` says what binds.
class NoPlan : public Error {
public:
    using Error::Error;
};

/// One plan that a search has found. Immutable, cheap to copy, and safe on any thread.
class Mapping {
public:
    /// One of the plan's totals, by its JSON key: "latency_s", "energy_j". Throws `Error` for an unknown key.
    [[nodiscard]] double figure(std::string_view key) const;
    /// The design of each accelerator that is used, both by name.
    [[nodiscard]] std::map<std::string, std::string> configuration() const;
    /// The plans of the search's Pareto front, fastest first.
    [[nodiscard]] std::vector<Mapping> front() const;
    /// What the readers assumed or ignored.
    [[nodiscard]] std::vector<std::string> warnings() const;
    /// All else, with each layer's shard and every task: what `shardscape map --json` prints.
    [[nodiscard]] std::string json() const;
    /// Writes a session with this plan selected, for the window and for `shardscape export`. Throws `Error`.
    void save(const std::filesystem::path& file) const;

private:
    friend class Mapper;
    struct State;
    explicit Mapping(std::shared_ptr<const State> state);

    std::shared_ptr<const State> m_state;
};

/// The settings of a search, which start as those of `shardscape map`. Each setter throws `Error` for a bad value.
class Mapper {
public:
    Mapper();
    // Moving copies too, so that no mapper is ever left empty.
    Mapper(const Mapper&) = default;
    Mapper& operator=(const Mapper&) = default;

    Mapper& setMethod(std::string_view name);
    Mapper& setObjective(std::string_view name);
    /// A ceiling on any metric, by its JSON key. It replaces an earlier one.
    Mapper& setLimit(std::string_view key, double most);
    /// Binds one of the network's symbolic sizes.
    Mapper& setDim(std::string_view name, std::int64_t size);
    Mapper& setBatch(std::int64_t samples);
    Mapper& setBits(int width);
    Mapper& setSeed(std::uint64_t seed);
    /// 0 for one per core. The result does not depend on it.
    Mapper& setThreads(int count);
    /// Any option of `shardscape map`, by its key and with its value as typed: ("maximise", "tokens_per_s/price"),
    /// ("train", "true"). One that can be repeated, such as "limit", gets another value. In training, "batch" is the
    /// network's own.
    Mapper& setOption(std::string_view key, std::string_view value);
    /// Forgets all values of an option.
    Mapper& clearOption(std::string_view key);
    /// Chooses the hardware for this network too. The one that `map` gets has the weight 1.
    Mapper& addNetwork(const std::filesystem::path& file, double weight = 1);

    /// Reads both files, and blocks until the search ends. Throws `NoPlan` or another `Error`.
    [[nodiscard]] Mapping map(const std::filesystem::path& network, const std::filesystem::path& system) const;

private:
    struct State;
    /// Leaves copies of this mapper as they are.
    State& edit();

    std::shared_ptr<const State> m_state;
};

} // namespace v1
} // namespace shardscape

#pragma GCC visibility pop
