#pragma once

#include "core/drivers/sweep/sweep_grid.h"
#include "core/io/networks/network_file.h"
#include "core/mapper/mapper.h"

namespace shardscape {

/// A grid of searches, as a file describes it.
struct Sweep : SweepGrid {
    /// What the names of networks and systems are relative to.
    std::filesystem::path folder{};
    /// Either is empty if an axis gives it.
    std::string network{};
    std::string system{};
    NetworkOptions networkOptions{};
    SolverSettings settings{};
    /// Differs if anything that the results depend on does, the contents of the networks and systems too.
    std::string fingerprint{};
    std::vector<std::string> warnings{};
};

/// Reads a sweep, and tries each value of each axis on its files. Throws `InputError`.
[[nodiscard]] Sweep readSweep(const std::filesystem::path& file);

// These give a point's values to a system and to settings. They throw `InputError`.
[[nodiscard]] System systemAt(const SweepGrid& grid, std::int64_t point, System system);
[[nodiscard]] SolverSettings settingsAt(const SweepGrid& grid, std::int64_t point, SolverSettings settings);

/// Searches one point after another, and keeps the tables that they can share.
class PointSearcher {
public:
    struct Result {
        SearchResult found{};
        /// The best plan's designs, or why there is none.
        std::string note{};
    };

    /// An `InputError` from `ask` or from the search becomes the note.
    [[nodiscard]] Result search(const std::function<SearchRequest()>& ask, const std::stop_token& stop);

private:
    std::shared_ptr<SearchCache> m_cache;
    std::int64_t m_searched = 0;
};

/// Makes the inputs of one point after another. It keeps the last network, so that its tables can be kept too.
class SweepInputs {
public:
    /// The sweep must outlive it.
    explicit SweepInputs(const Sweep& sweep) : m_sweep(sweep) {}

    // Each throws `InputError`.
    [[nodiscard]] std::shared_ptr<const Network> networkAt(std::int64_t point);
    [[nodiscard]] System systemAt(std::int64_t point) const;

private:
    const Sweep& m_sweep;
    std::string m_networkFile;
    NetworkOptions m_options;
    std::shared_ptr<const Network> m_network;
};

} // namespace shardscape
