#include "ui/canvas/system_scene.h"

#include "core/editing/layout.h"
#include "ui/look/painting.h"
#include "ui/look/text.h"

#include <QLineF>

#include <algorithm>
#include <cmath>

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

QRectF areaOfNode(const Node& node)
{
    const Position centre = node.position.value_or(Position());
    const QRectF area(centre.x - nodeExtent.x / 2, centre.y - nodeExtent.y / 2, nodeExtent.x, nodeExtent.y);
    const double inset = node.kind == NodeKind::Memory ? 8 : 12;
    return node.kind == NodeKind::Accelerator ? area : area.adjusted(4, inset, -4, -inset);
}

QPolygonF lineOfLink(const SystemScene& scene, const Link& link, bool avoidNodes)
{
    const QPointF from = scene.nodes[link.ends[0]].area.center();
    const QPointF to = scene.nodes[link.ends[1]].area.center();
    const auto inTheWay = [&](const SystemScene::NodeShape& node) {
        const QPointF centre = node.area.center();
        return distanceToSegment(centre, from, to) < 8 && centre != from && centre != to;
    };
    const bool neighbours = (to - from).manhattanLength() <= nodePitch.x;
    const bool blocked = avoidNodes && !neighbours && std::ranges::any_of(scene.nodes, inTheWay);
    return blocked ? arcBetween(from, to) : QPolygonF{from, to};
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
    SystemScene scene{.system = std::move(system), .hasPlan = schedule != nullptr};
    const chart::SystemChart content = chart::systemChart(*scene.system, schedule);
    for (const NodeId node : content.boxes.ids()) {
        scene.nodes.push_back({content.boxes[node], areaOfNode(scene.system->nodes[node])});
        scene.bounds |= scene.nodes.back().area;
    }
    const bool avoidNodes = scene.nodes.size() * scene.system->links.size() <= mostObstacleChecks;
    for (const LinkId link : content.wires.ids()) {
        const QPolygonF line = lineOfLink(scene, scene.system->links[link], avoidNodes);
        scene.links.push_back({content.wires[link], line, line.boundingRect().adjusted(-2, -2, 2, 2)});
        scene.bounds |= scene.links.back().bounds;
    }
    if (avoidNodes) {
        labelLinkClasses(scene);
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
