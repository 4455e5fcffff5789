#include "core/editing/layout.h"
#include "core/present/wording.h"
#include "ui/canvas/system_scene.h"
#include "ui/look/text.h"
#include "ui/report/figures.h"
#include "ui/report/guides.h"

#include <QTransform>

#include <algorithm>
#include <ranges>

namespace shardscape::ui::print {
namespace {

/// Points per unit of the canvas, so that a small system is not blown up.
constexpr double largestSystemScale = 0.72;
/// At which a box has room for its name.
constexpr double comfortableScale = 0.36;
constexpr std::size_t mostEnlargedNodes = 300;

/// Dashes tell the classes of link apart, in grey print too. The commonest is solid.
Stroke strokeOfClass(std::size_t rank)
{
    constexpr std::array<std::pair<double, double>, 5> dashes{{{0, 0}, {3, 1.5}, {1, 1.2}, {6, 1.5}, {1.5, 3.5}}};
    const auto [dash, gap] = dashes.at(rank % dashes.size());
    return {ink().link, 1, dash, gap};
}

/// Where a layout is sparse, its boxes grow into the space between them, so that their names fit in a small figure.
/// The accelerators stay alike.
void enlargeNodes(SystemScene& scene, double most)
{
    constexpr double spacing = 1.3;
    IdVector<NodeId, double> growth(scene.nodes.size(), most);
    double ofAccelerators = most;
    for (const NodeId one : scene.nodes.ids()) {
        const QRectF& area = scene.nodes[one].area;
        for (const NodeId other : scene.nodes.ids()) {
            const QPointF apart = scene.nodes[other].area.center() - area.center();
            const QSizeF touching = (scene.nodes[other].area.size() + area.size()) / 2;
            const double room =
                std::max(std::abs(apart.x()) / touching.width(), std::abs(apart.y()) / touching.height());
            growth[one] = other == one ? growth[one] : std::clamp(room / spacing, 1.0, growth[one]);
        }
        if (scene.nodes[one].kind == NodeKind::Accelerator) {
            ofAccelerators = std::min(ofAccelerators, growth[one]);
        }
    }
    for (const NodeId id : scene.nodes.ids()) {
        SystemScene::NodeShape& node = scene.nodes[id];
        const QPointF centre = node.area.center();
        node.area.setSize(node.area.size() * (node.kind == NodeKind::Accelerator ? ofAccelerators : growth[id]));
        node.area.moveCenter(centre);
        scene.bounds |= node.area;
    }
}

SystemScene sceneOf(const Schedule& schedule)
{
    const auto placed = std::make_shared<System>(schedule.system());
    completeLayout(*placed);
    return makeSystemScene(placed, &schedule);
}

class SystemPlot {
public:
    explicit SystemPlot(const Schedule& schedule)
        : m_schedule(schedule), m_scene(sceneOf(schedule)), m_classes(findLinkClasses(schedule.system())),
          m_colours(nodeColours(schedule))
    {
        std::ranges::stable_sort(m_classes, std::greater(), [](const LinkClass& links) { return links.links.size(); });
    }

    Drawing draw(const FigureSize& size)
    {
        const Drawing legend = legendOf(keys(), size.width);
        const QRectF& whole = m_scene.bounds;
        const double frame = legend.size.height() + 7;
        const double room = size.height ? *size.height - frame : std::min(1.1 * size.width, 130 + 0.42 * size.width);
        const auto fit = [&] {
            return std::min({(size.width - 2) / whole.width(), room / whole.height(), largestSystemScale});
        };
        if (fit() < comfortableScale && m_scene.nodes.size() <= mostEnlargedNodes) {
            enlargeNodes(m_scene, comfortableScale / fit());
        }
        m_scale = fit();
        m_drawing.size = {size.width, size.height.value_or(std::ceil(frame + whole.height() * m_scale))};
        m_toPage.translate(size.width / 2, 1 + (m_drawing.size.height() - frame) / 2).scale(m_scale, m_scale);
        m_toPage.translate(-whole.center().x(), -whole.center().y());
        chooseDetails();

        for (std::size_t rank = m_classes.size(); rank-- > 0;) {
            for (const LinkId link : m_classes[rank].links) {
                drawLink(m_scene.links[link], strokeOfClass(rank));
            }
        }
        for (const NodeId node : m_scene.nodes.ids()) {
            drawNode(node);
        }
        m_drawing.place(legend, {0, m_drawing.size.height() - legend.size.height()});
        return std::move(m_drawing);
    }

private:
    [[nodiscard]] std::vector<Key> keys() const
    {
        const System& system = m_schedule.system();
        std::vector<Key> all = designKeys(m_schedule);
        if (m_schedule.metrics().accelerators < std::ssize(system.accelerators())) {
            all.push_back({"unused", ink().border});
        }
        for (std::size_t rank = 0; rank < m_classes.size(); ++rank) {
            const LinkClass& links = m_classes[rank];
            const bool namesItsSpeed = std::isdigit(static_cast<unsigned char>(links.name.front())) != 0;
            const Link& first = system.links[links.links.front()];
            const QString lanes = first.count > 1 ? QString::number(first.count) + " × " : "";
            const QString speed = namesItsSpeed ? "" : lanes + shownLinkSpeed(first.bandwidth) + " ";
            all.push_back({speed + settable(links.name), ink().link, Key::Shape::Line, strokeOfClass(rank)});
        }
        const Bytes most = std::ranges::max(m_scene.links, {}, &SystemScene::LinkShape::traffic).traffic;
        all.push_back({"bar: busy time; line width: traffic, up to " + shown(most), {}, Key::Shape::None});
        return all;
    }

    void drawLink(const SystemScene::LinkShape& link, Stroke stroke)
    {
        stroke.width = std::min(0.4, 4 * m_scale) + link.load * std::min(10 * m_scale, 2.6);
        stroke.colour = link.load > 0 ? ink().link : ink().faint;
        m_drawing.marks.emplace_back(Outline{m_toPage.map(link.line), stroke});
    }

    void drawNode(NodeId id)
    {
        const SystemScene::NodeShape& node = m_scene.nodes[id];
        const QRectF box = m_toPage.mapRect(node.area);
        const double radius = std::min(3.0, 7 * m_scale);
        const QString name = settable(m_scene.system->nodes[id].name);
        if (node.kind != NodeKind::Accelerator) {
            const QColor colour =
                node.kind == NodeKind::Host || node.kind == NodeKind::Switch ? ink().solid : ink().dram;
            m_drawing.fill(box, colour, radius);
            writeWithin(box.adjusted(0.5, 0, -0.5, 0), name, inkOn(colour), Anchor::Middle);
            return;
        }
        const QColor colour = node.busy ? m_colours[id] : ink().faint;
        m_drawing.fill(box, blend(Qt::white, colour, 0.12), radius, {colour, std::min(0.7, 3.5 * m_scale)});
        const double padding = paddingFor(box.width());
        QRectF inner = box.adjusted(padding, 0.6 * padding, -padding, -padding);
        if (node.busy) {
            const bool named = box.height() >= smallSize + 3;
            const double height = named ? std::clamp(0.1 * box.height(), 1.6, 3.2) : inner.height();
            const QRectF bar(inner.left(), inner.bottom() - height, inner.width(), height);
            m_drawing.fill(bar, blend(Qt::white, colour, 0.3));
            m_drawing.fill({bar.topLeft(), QSizeF(bar.width() * std::min(*node.busy, 1.0), height)}, colour);
            inner.setBottom(bar.top());
        }
        writeAccelerator(id, name, inner);
    }

    /// What all the boxes have room for, so that they look alike.
    void chooseDetails()
    {

        const TextStyle small{smallSize};
        const TextStyle bold{labelSize, {}, TextStyle::Face::Bold};
        for (const NodeId id : m_scene.nodes.ids()) {
            if (m_scene.nodes[id].busy) {
                const double width = m_scene.nodes[id].area.width() * m_scale;
                const double room = width - 2 * paddingFor(width);
                const double name = bold.widthOf(settable(m_scene.system->nodes[id].name));
                m_busyBesideName = m_busyBesideName && name + small.widthOf("100%") + 1 < room;
                m_namesDesigns = m_namesDesigns && small.widthOf(fittingOf(id)) < room;
            }
        }
    }

    static double paddingFor(double width) { return std::min(4.0, 0.07 * width); }
    /// Empty unless the plan has several.
    [[nodiscard]] QString stageOf(NodeId id) const
    {
        const auto& pipeline = m_schedule.plan().pipeline;
        for (std::size_t stage = 0; pipeline && pipeline->stages.size() > 1 && stage < pipeline->stages.size();
             ++stage) {
            if (std::ranges::count(pipeline->stages[stage].replicas | std::views::join, id) > 0) {
                return "stage " + QString::number(stage + 1);
            }
        }
        return {};
    }

    [[nodiscard]] QString fittingOf(NodeId id) const { return settable(m_scene.nodes[id].caption.toStdString()); }

    /// The name, and as far as there is room the busy time, the stage, the design, the inputs and outputs, and the peak
    /// memory.
    void writeAccelerator(NodeId id, const QString& name, const QRectF& area)
    {
        const SystemScene::NodeShape& node = m_scene.nodes[id];
        if (!node.busy) {
            writeWithin(area.adjusted(-0.8, 0, 0.8, 0), name, ink().muted, Anchor::Middle);
            return;
        }
        const TextStyle small{smallSize, ink().compute};
        const QString busy = qt(shareText(*node.busy));
        QStringList details{m_busyBesideName ? "" : busy, stageOf(id), m_namesDesigns ? fittingOf(id) : "",
                            settable(node.terminals.toStdString()), node.memory.value > 0 ? shown(node.memory) : ""};
        details.removeAll("");
        details = details.mid(0, std::max(static_cast<int>(area.height() / 7.6) - 1, 0));
        QRectF line(area.topLeft(), QSizeF(area.width(), area.height() / static_cast<double>(details.size() + 1)));
        const Anchor anchor = m_busyBesideName ? Anchor::Start : Anchor::Middle;
        writeWithin(m_busyBesideName ? line : line.adjusted(-0.8, 0, 0.8, 0), name, ink().text, anchor);
        m_drawing.write({line.right(), line.center().y()}, m_busyBesideName ? busy : "", small, Anchor::End);
        for (const QString& detail : details) {
            line.translate(0, line.height());
            m_drawing.write({m_busyBesideName ? line.left() : line.center().x(), line.center().y()},
                            small.shortened(detail, line.width()), small, anchor);
        }
    }

    /// In the largest style that fits, if any does.
    void writeWithin(const QRectF& area, const QString& text, const QColor& colour, Anchor anchor)
    {
        TextStyle style{labelSize, colour, TextStyle::Face::Bold};
        if (area.height() < labelSize + 1 || area.width() < 22 || style.widthOf(text) > area.width()) {
            style = {smallSize, colour};
        }
        if (area.height() >= smallSize - 0.5) {
            m_drawing.write({anchor == Anchor::Start ? area.left() : area.center().x(), area.center().y()},
                            style.shortened(text, area.width()), style, anchor);
        }
    }

    const Schedule& m_schedule;
    SystemScene m_scene;
    std::vector<LinkClass> m_classes;
    IdVector<NodeId, QColor> m_colours;
    double m_scale = 1;
    bool m_busyBesideName = true;
    bool m_namesDesigns = true;
    QTransform m_toPage;
    Drawing m_drawing;
};

} // namespace

Drawing systemFigure(const Schedule& schedule, const FigureSize& size)
{
    return SystemPlot(schedule).draw(size);
}

} // namespace shardscape::ui::print
