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

/// The study that the window shows, with where its network came from. Copies are cheap, and safe to hand to other
/// threads. The network is null until one is opened. The system is never null, and every node has a position; it may
/// have faults.
struct Work : Study {
    Work() { system = std::make_shared<const System>(); }

    /// Its options are those of `reading`.
    NetworkSource source{};
    /// While there is one, it takes the place of the workbench. It has its own planner, and no part in a search.
    std::shared_ptr<const Profile> profile{};

    /// Requires a study that reads its network as this one does, unless `setNetwork` follows.
    void setStudy(Study study) { Study::operator=(std::move(study)); }
    void setNetwork(std::shared_ptr<const Network> read, const NetworkSource& from);
    /// Whether the two differ in nothing but their systems.
    [[nodiscard]] bool isAlikeButForSystem(const Study& other) const;
    /// Whether searches of the two have the same result.
    [[nodiscard]] bool asksTheSameAs(const Work& other) const;
};

/// The study for another network, which is read with these options. It keeps its regime, unless the options ask for
/// another or no longer for that one.
[[nodiscard]] Study withReading(const Study& study, const NetworkOptions& reading);

/// A change of a study's options. It throws `InputError` for one that makes no sense.
using StudyChange = std::function<Study(const Study&)>;

/// Why the change can't be made, as far as that is known without reading the network again. Empty if it can.
[[nodiscard]] QString faultOfChange(const Study& study, const StudyChange& change);

/// What a search has found, with what it was asked.
struct Outcome {
    Work study;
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
