#pragma once

#include "ui/document/workspace.h"

#include <QMimeData>

namespace shardscape::ui {

/// What is dragged from the library. With no kit, it stands for a topology that is yet to be chosen.
class KitMimeData : public QMimeData {
    Q_OBJECT

public:
    explicit KitMimeData(std::optional<NodeKit> dragged);

    std::optional<NodeKit> kit;
};

/// The user's commands on the system. Each is one undo step, acts on the selection, and selects what it makes.
class SystemEditor {
public:
    explicit SystemEditor(Workspace& workspace) : m_workspace(workspace) {}

    void add(const NodeKit& kit, Position position);
    /// These two take stacks: the nodes that one box stands for.
    void replace(const std::vector<NodeId>& accelerators, const NodeKit& kit);
    void link(const std::vector<NodeId>& from, const std::vector<NodeId>& to);
    /// Links every pair.
    void linkSelection();
    void linkSelectionToHost();
    void moveSelection(Position distance);
    void removeSelection();
    void duplicateSelection();
    void copySelection();
    void paste();
    void selectAll();
    /// Extends a selection of links to their whole classes.
    void selectSimilarLinks();
    /// Selects the next node or link in file order, or the previous one if `step` is -1.
    void stepSelection(int step, bool extend);
    void layOutSystem();
    void setFolded(bool folded);

private:
    [[nodiscard]] const System& system() const { return m_workspace.document.system(); }
    [[nodiscard]] std::vector<NodeId> selectedNodes() const { return m_workspace.selection.nodesIn(system()); }
    [[nodiscard]] std::vector<LinkId> selectedLinks() const { return m_workspace.selection.linksIn(system()); }
    /// Nothing stands for more pairs than a system may have links.
    void addLinks(const std::optional<std::vector<std::array<NodeId, 2>>>& pairs);
    void pasteFrom(const QString& action, const System& source, const std::vector<NodeId>& nodes);

    Workspace& m_workspace;
};

} // namespace shardscape::ui
