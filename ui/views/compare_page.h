#pragma once

#include "ui/look/controls.h"
#include "ui/views/result_page.h"

#include <QListWidget>

namespace shardscape::ui {

/// The snapshots, and two plans side by side: their totals, the layers that differ, and their timelines on one scale.
class ComparePage : public SchedulePage {
    Q_OBJECT

public:
    explicit ComparePage(Workspace& workspace);

protected:
    void showSchedule(bool replaced) override;
    void resizeEvent(QResizeEvent* event) override;

private:
    struct Side {
        QString name;
        /// Null while there is no such plan.
        SchedulePtr schedule;
    };

    QLayout* createSnapshotColumn();
    void fillOtherSides(QMenu& menu);
    void editSnapshot(const QListWidgetItem& item);
    void listSnapshots();
    /// The baseline here is the search's reference: its best conventional plan, if it has one.
    [[nodiscard]] QString baselineName() const;
    void simulateBaseline();
    void showTotals();
    void showChanges();
    void arrangeTables();
    void paintTimelines(QPainter& painter, const QRectF& area) const;

    Side m_before;
    Side m_after;
    /// The plan of the snapshot that stands in for the current one, if any does.
    SchedulePtr m_otherSide;
    SolutionPtr m_baselinePlan;
    SchedulePtr m_baseline;
    std::pair<SchedulePtr, SchedulePtr> m_changesOf;

    QHBoxLayout* m_tables = new QHBoxLayout;
    QListWidget* m_list = new QListWidget;
    QPushButton* m_restore = nullptr;
    QPushButton* m_rename = nullptr;
    QPushButton* m_remove = nullptr;
    QPushButton* m_keep = nullptr;
    /// Where the two tables do not fit side by side, this turns from one to the other.
    QPushButton* m_turn = nullptr;
    bool m_changesInFront = false;
    MenuButton* m_sideChoice;
    QTreeWidget* m_totals;
    QTreeWidget* m_changes;
    Picture* m_timelines;
    Job m_job;
};

} // namespace shardscape::ui
