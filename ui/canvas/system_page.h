#pragma once

#include "ui/canvas/canvas.h"
#include "ui/look/card.h"

#include <QPushButton>

namespace shardscape::ui {

/// The canvas, and the commands on it that the menus offer.
class SystemPage : public Page {
    Q_OBJECT

public:
    explicit SystemPage(Workspace& workspace);

    [[nodiscard]] Canvas& canvas() const { return *m_canvas; }
    [[nodiscard]] const QList<QAction*>& editActions() const { return m_editActions; }
    [[nodiscard]] const QList<QAction*>& systemActions() const { return m_systemActions; }

protected:
    void refresh() override;
    void contextMenuEvent(QContextMenuEvent* event) override;

private:
    void createActions();
    void enableActions();
    void toggleFolding();

    SystemEditor m_editor;
    Canvas* m_canvas;
    /// Only for a system with groups.
    QPushButton* m_fold = nullptr;
    QList<QAction*> m_editActions;
    QList<QAction*> m_systemActions;
    /// Each action with the condition under which it can be used.
    std::vector<std::pair<QAction*, std::function<bool()>>> m_conditions;
};

} // namespace shardscape::ui
