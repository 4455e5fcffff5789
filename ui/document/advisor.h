#pragma once

#include "core/drivers/upgrades/upgrades.h"
#include "ui/document/explorer.h"

namespace shardscape::ui {

/// Ranks upgrades of the system once its search has finished: at once if that was quick, and otherwise on request.
/// Opening a session starts no search.
class Advisor : public QObject {
    Q_OBJECT

public:
    Advisor(Document& document, const Explorer& explorer);

    /// Always for the document as it is. Largest saving first.
    [[nodiscard]] const std::vector<Upgrade>& upgrades() const { return m_upgrades; }
    /// The subjects of those that are yet to be tried.
    [[nodiscard]] std::span<const std::string> pending() const
    {
        return std::span(m_subjects).last(isRunning() ? m_remaining : 0);
    }
    [[nodiscard]] bool isComplete() const { return m_stage == Stage::Complete; }
    [[nodiscard]] bool isRunning() const { return m_stage == Stage::Running; }

    /// Does nothing unless the search has finished with a plan, and was no co-design.
    void request();
    /// Leaves the ranking as far as it has come.
    void stop();
    void apply(std::size_t index);

Q_SIGNALS:
    void changed();

private:
    enum class Stage { Waiting, Running, Complete };

    void followExplorer();

    Document& m_document;
    const Explorer& m_explorer;
    Stage m_stage = Stage::Waiting;
    /// What the upgrades are measured against.
    OutcomePtr m_outcome;
    std::vector<Upgrade> m_upgrades;
    std::vector<std::string> m_subjects;
    std::size_t m_remaining = 0;
    Job m_job;
};

} // namespace shardscape::ui
