#pragma once

#include "core/profiles/profile_file.h"
#include "ui/document/job.h"

#include <QWidget>

class QLabel;
class QPushButton;
class QTreeWidget;

namespace shardscape::ui {

class Form;

/// A profile with its machine, which can be edited, and the best chain of stages for it. A profile has its own costs
/// and no system, so it takes the place of the workbench.
class ProfilePage : public QWidget {
    Q_OBJECT

public:
    ProfilePage();

    void showProfile(const Profile& profile);
    /// The file that the profile was read from, with its warnings.
    void setOrigin(const ProfileFile& file, const QString& path);
    [[nodiscard]] const Profile& profile() const { return m_profile; }
    /// Nothing while the planner runs.
    [[nodiscard]] const std::optional<ProfilePlan>& plan() const { return m_plan; }

Q_SIGNALS:
    /// The user changed the machine of `profile()`.
    void edited();
    void leaveRequested();

private:
    [[nodiscard]] Form* createMachineForm();
    void replan();
    void showPlan();
    void paintStages(QPainter& painter, const QRectF& area) const;
    void chooseExport();
    void writeExport(const QString& path);

    Profile m_profile;
    std::vector<std::string> m_warnings;
    QString m_path;
    std::optional<ProfilePlan> m_plan;

    QLabel* m_title;
    QLabel* m_verdict;
    Form* m_machine;
    /// The fields that only one kind of profile has.
    std::vector<QWidget*> m_placementFields;
    std::vector<QWidget*> m_piperFields;
    QWidget* m_canvas;
    QTreeWidget* m_table;
    QPushButton* m_export;
    Job m_job;
};

} // namespace shardscape::ui
