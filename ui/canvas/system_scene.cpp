#include "ui/canvas/system_scene.h"

#include "core/editing/layout.h"
#include "ui/look/painting.h"
#include "ui/look/text.h"
#include "ui/pipeline/pipeline_look.h"

#include <QLineF>

#include <algorithm>
#include <cmath>
#include <unordered_map>

namespace shardscape::ui {
namespace {

/// Looking for nodes in the way of links costs their product.
constexpr std::size_t mostObstacleChecks = 1'000'000;

QPolygonF arcBetween(QPointF from, QPointF to)
{
    const QLineF normal = QLineF(from, to).normalVector().unitVector();
    const QPointF bulge(normal.dx() * (nodeExtent.x / 2 + 18), normal.dy() * (nodeExtent.y / 2 + 18));
    constexpr int segments = 12;
    QPolygonF arc;
    for (int step = 0; step <= segments; ++step) {
        const double angle = M_PI * step / segments;
        arc << from + (to - from) * (1 - std::cos(angle)) / 2 + bulge * std::sqrt(std::max(0.0, std::sin(angle)));
    }
    return arc;
}

SystemScene::NodeShape shapeOfNode(const System& system, const Node& node)
{
    SystemScene::NodeShape shape{
        .area = {node.position->x - nodeExtent.x / 2, node.position->y - nodeExtent.y / 2, nodeExtent.x, nodeExtent.y},
        .kind = node.kind,
        .name = qt(node.name)};
    if (node.kind == NodeKind::Memory) {
        shape.area.adjust(4, 8, -4, -8);
        shape.capacity = node.memory;
    } else if (node.kind != NodeKind::Accelerator) {
        shape.area.adjust(4, 12, -4, -12);
    } else if (!node.parts.empty()) {
        shape.caption =
            node.parts.size() == 1 ? qt(system.parts[node.parts.front()].name) : counted(node.parts.size(), "part");
    } else if (node.designs.size() == 1) {
        shape.design = node.designs.front();
        shape.caption = qt(system.designs[shape.design].name);
    } else {
        shape.caption = counted(node.designs.size(), "design");
    }
    return shape;
}

SystemScene::LinkShape shapeOfLink(const SystemScene& scene, const Link& link, bool avoidNodes)
{
    const QPointF from = scene.nodes[link.ends[0]].area.center();
    const QPointF to = scene.nodes[link.ends[1]].area.center();
    const auto inTheWay = [&](const SystemScene::NodeShape& node) {
        const QPointF centre = node.area.center();
        return distanceToSegment(centre, from, to) < 8 && centre != from && centre != to;
    };
    const bool neighbours = (to - from).manhattanLength() <= nodePitch.x;
    const bool blocked = avoidNodes && !neighbours && std::ranges::any_of(scene.nodes, inTheWay);
    SystemScene::LinkShape shape{.line = blocked ? arcBetween(from, to) : QPolygonF{from, to}};
    shape.bounds = shape.line.boundingRect().adjusted(-2, -2, 2, 2);
    return shape;
}

void labelLinkClasses(SystemScene& scene)
{
    for (const LinkClass& linkClass : findLinkClasses(*scene.system)) {
        const auto clear = std::ranges::find_if(
            linkClass.links, [&](LinkId link) { return !scene.nodeAt(scene.links[link].middle(), 22).valid(); });
        if (clear != linkClass.links.end()) {
            scene.links[*clear].labelled = true;
        }
    }
}

void labelTerminals(SystemScene& scene)
{
    const auto add = [&](NodeId node, const QString& text) {
        QString& label = scene.nodes[node].terminals;
        label += (label.isEmpty() ? "" : ", ") + text;
    };
    for (const Terminal& input : scene.system->inputs) {
        add(input.node, "in: " + qt(input.tensor));
    }
    for (const Terminal& output : scene.system->outputs) {
        add(output.node, "out: " + qt(output.tensor));
    }
}

/// `planned` is the node in the schedule's own system.
void showWorkOn(SystemScene::NodeShape& shape, const System& system, const Schedule& schedule, NodeId planned)
{
    const Evaluation& evaluation = schedule.evaluation;
    shape.memory = evaluation.peakMemory[planned];
    const Fitting fitting = schedule.plan().configuration.fitting(planned);
    if (!fitting.design.valid()) {
        return;
    }
    const std::string& design = schedule.system().designs[fitting.design].name;
    shape.caption = qt(fitting.part.valid() ? schedule.system().parts[fitting.part].name : design);
    shape.design = system.findDesign(design).value_or(DesignId());
    // A co-designed chip's name is that of the design that it came from, and then its values.
    for (const DesignId open : shape.design.valid() ? IdRange<DesignId>() : system.designs.ids()) {
        if (const std::string& family = system.designs[open].name; design.find(family) != std::string::npos) {
            shape.design = open;
            shape.caption = qt(design.starts_with(family + " ") ? design.substr(family.size() + 1) : design);
        }
    }
    shape.caption = shape.caption.section(", ", 0, 0); // Of such a name, only the shape has room.
    shape.stage = stageOn(schedule.plan(), planned);
    shape.busy = evaluation.busyTime[planned] / evaluation.span;
    shape.capacity = schedule.capacityOf(planned);
    if (shape.capacity == Bytes{} && !evaluation.peakBuffer.empty()) {
        shape.memory = evaluation.peakBuffer[planned];
        shape.capacity = schedule.capacityOf(planned, Tier::Buffer);
    }
}

void showPlanOn(SystemScene& scene, const Schedule& schedule)
{
    const System& planned = schedule.system();
    std::unordered_map<std::string_view, NodeId> plannedNodes;
    for (const NodeId node : planned.nodes.ids()) {
        plannedNodes.emplace(planned.nodes[node].name, node);
    }
    IdVector<NodeId, NodeId> counterparts;
    for (const NodeId node : scene.nodes.ids()) {
        const auto found = plannedNodes.find(scene.system->nodes[node].name);
        const NodeId same = counterparts.emplace_back(found == plannedNodes.end() ? NodeId() : found->second);
        if (same.valid() && planned.nodes[same].kind == scene.nodes[node].kind) {
            showWorkOn(scene.nodes[node], *scene.system, schedule, same);
        }
    }
    const auto key = [](NodeId a, NodeId b) { return std::pair(std::min(a, b), std::max(a, b)); };
    std::map<std::pair<NodeId, NodeId>, Bytes> traffic;
    Bytes most{1};
    for (const LinkId link : planned.links.ids()) {
        const auto& carried = schedule.evaluation.traffic;
        const Bytes total = carried[resourceOf(link, false)] + carried[resourceOf(link, true)];
        traffic[key(planned.links[link].ends[0], planned.links[link].ends[1])] = total;
        most = std::max(most, total);
    }
    for (const LinkId link : scene.links.ids()) {
        const auto [a, b] = scene.system->links[link].ends;
        scene.links[link].traffic = traffic[key(counterparts[a], counterparts[b])];
        scene.links[link].load = scene.links[link].traffic / most;
    }
    scene.hasPlan = true;
}

} // namespace

QPointF SystemScene::LinkShape::middle() const
{
    return (line[(line.size() - 1) / 2] + line[line.size() / 2]) / 2;
}

NodeId SystemScene::nodeAt(QPointF point, double margin) const
{
    for (NodeId node(std::ssize(nodes) - 1); node.valid(); --node.value) {
        if (nodes[node].area.adjusted(-margin, -margin, margin, margin).contains(point)) {
            return node;
        }
    }
    return {};
}

LinkId SystemScene::linkAt(QPointF point, double margin) const
{
    LinkId nearest;
    for (const LinkId link : links.ids()) {
        const QPolygonF& line = links[link].line;
        for (qsizetype end = 1; end < line.size(); ++end) {
            if (const double distance = distanceToSegment(point, line[end - 1], line[end]); distance < margin) {
                margin = distance;
                nearest = link;
            }
        }
    }
    return nearest;
}

bool SystemScene::crosses(LinkId link, const QRectF& area) const
{
    const QPolygonF& line = links[link].line;
    for (qsizetype end = 1; end < line.size(); ++end) {
        // Whatever passes through a rectangle cuts one of its diagonals.
        const QLineF segment(line[end - 1], line[end]);
        if (segment.intersects({area.topLeft(), area.bottomRight()}, nullptr) == QLineF::BoundedIntersection ||
            segment.intersects({area.topRight(), area.bottomLeft()}, nullptr) == QLineF::BoundedIntersection) {
            return true;
        }
    }
    return false;
}

SystemScene makeSystemScene(std::shared_ptr<const System> system, const Schedule* schedule,
                            const std::vector<Fault>& faults)
{
    SystemScene scene{.system = std::move(system)};
    for (const Node& node : scene.system->nodes) {
        scene.bounds |= scene.nodes.emplace_back(shapeOfNode(*scene.system, node)).area;
    }
    const bool avoidNodes = scene.nodes.size() * scene.system->links.size() <= mostObstacleChecks;
    for (const Link& link : scene.system->links) {
        scene.bounds |= scene.links.emplace_back(shapeOfLink(scene, link, avoidNodes)).bounds;
    }
    if (avoidNodes) {
        labelLinkClasses(scene);
    }
    labelTerminals(scene);
    if (schedule != nullptr) {
        showPlanOn(scene, *schedule);
    }
    for (const Fault& fault : faults) {
        if (fault.link.valid()) {
            scene.links[fault.link].fault = qt(fault.message);
        } else if (fault.node.valid()) {
            scene.nodes[fault.node].fault = qt(fault.message);
        }
    }
    return scene;
}

} // namespace shardscape::ui
