#include "ui/canvas/tick_list.h"

#include "core/editing/parts.h"
#include "ui/look/text.h"
#include "ui/look/theme.h"

#include <algorithm>

namespace shardscape::ui {
namespace {

constexpr int tickRowHeight = 21;

template <typename Key>
Qt::CheckState tickFor(Key offered, const std::vector<Node>& nodes, std::vector<Key> Node::*offers)
{
    const auto count =
        std::ranges::count_if(nodes, [&](const Node& node) { return std::ranges::count(node.*offers, offered) > 0; });
    if (count == 0) {
        return Qt::Unchecked;
    }
    return count == std::ssize(nodes) ? Qt::Checked : Qt::PartiallyChecked;
}

} // namespace

TickList::TickList(const QString& name, const std::function<void(int, bool)>& onTick)
{
    setObjectName(name);
    setAccessibleName(name);
    setFont(uiFont());
    setIconSize({10, 10});
    setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    connect(this, &QListWidget::itemChanged, this,
            [this, onTick](const QListWidgetItem* item) { onTick(row(item), item->checkState() == Qt::Checked); });
}

void TickList::setRows(const std::vector<Row>& rows)
{
    const QSignalBlocker quiet(this);
    if (count() != std::ssize(rows)) {
        clear();
        addItems(QStringList(std::ssize(rows), QString()));
    }
    for (int index = 0; index < count(); ++index) {
        const Row& wanted = rows[index];
        QListWidgetItem* line = item(index);
        line->setText(wanted.text);
        line->setToolTip(plainTip(wanted.tip));
        line->setData(Qt::DecorationRole, wanted.swatch.isValid() ? QVariant(wanted.swatch) : QVariant());
        line->setSizeHint({0, tickRowHeight});
        line->setCheckState(wanted.state);
    }
    setFixedHeight(tickRowHeight * count() + 2);
    setVisible(count() > 0);
}

std::vector<TickList::Row> designRows(const System& system, const std::vector<Node>& nodes)
{
    const IdVector<DesignId, QColor> colours = theme().coloursOf(system);
    std::vector<TickList::Row> rows;
    for (const DesignId id : system.designs.ids()) {
        const Design& design = system.designs[id];
        rows.push_back({qt(design.name), qt(summaryOf(design)), colours[id], tickFor(id, nodes, &Node::designs)});
    }
    return rows;
}

std::vector<TickList::Row> partRows(const System& system, const std::vector<Node>& nodes)
{
    std::vector<TickList::Row> rows;
    for (const PartId id : system.parts.ids()) {
        const Part& part = system.parts[id];
        const QString price = part.price ? " · " + qt(threeDigits(part.price->value)) : QString();
        rows.push_back(
            {qt(part.name) + price,
             shown(part.memory) + " at " + shown(part.memoryBandwidth) + ", " + counted(part.designs.size(), "design"),
             {},
             tickFor(id, nodes, &Node::parts)});
    }
    return rows;
}

} // namespace shardscape::ui
