#pragma once

#include "core/analysis/schedule.h"
#include "core/io/sessions/session.h"

#include <QString>

namespace shardscape::ui {

/// How to read a network again, as when its batch changes.
struct NetworkSource {
    /// A file or a Qt resource.
    QString path{};
    NetworkOptions options{};
    /// The network as a session held it, and what that was read with. Its file may since have changed or gone.
    std::shared_ptr<const Network> stored{};
    NetworkOptions storedOptions{};

    bool operator==(const NetworkSource&) const = default;
};

/// All that a search depends on. Copies are cheap, and safe to hand to other threads.
struct Study {
    /// Null until one is opened.
    std::shared_ptr<const Network> network{};
    NetworkSource source{};
    /// Never null, and every node has a position. It may have faults.
    std::shared_ptr<const System> system = std::make_shared<const System>();
    SolverSettings settings{};
    /// While there is one, it takes the place of the workbench. It has its own planner, and no part in a search.
    std::shared_ptr<const Profile> profile{};
    /// Its networks are read with the options of `source`.
    NetworkMix mix{};

    [[nodiscard]] SearchRequest request() const
    {
        return {.network = network, .system = system, .settings = settings, .mix = mix};
    }
    /// Whether searches of the two have the same result.
    [[nodiscard]] bool asksTheSameAs(const Study& other) const;
};

/// What a search has found, with what it was asked.
struct Outcome {
    Study study;
    SearchResult result;
};

using OutcomePtr = std::shared_ptr<const Outcome>;

/// A study with its front and the plan that was selected, kept for comparison.
struct Snapshot {
    QString name;
    OutcomePtr outcome;
    SchedulePtr schedule;
    /// Whether its front is drawn behind the present one.
    bool overlaid = true;

    bool operator==(const Snapshot&) const = default;
};

} // namespace shardscape::ui
