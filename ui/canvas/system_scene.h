#pragma once

#include "core/analysis/schedule.h"
#include "core/hardware/faults.h"

#include <QPolygonF>
#include <QString>

namespace shardscape::ui {

/// A system as shapes on a plane, with what a plan does on each. It knows nothing of widgets.
struct SystemScene {
    struct NodeShape {
        QRectF area{};
        NodeKind kind = NodeKind::Accelerator;
        QString name{};
        /// The plan's design, or else what the accelerator offers.
        QString caption{};
        /// Invalid where there is no single design to show.
        DesignId design{};
        /// The share of the run for which it computes. Nothing unless the plan uses it.
        std::optional<double> busy{};
        /// The peak in its DRAM, or in its buffer if it has a backing, and how much that holds.
        Bytes memory{};
        Bytes capacity{};
        /// The inputs that arrive here and the outputs that leave: "in: rgb".
        QString terminals{};
        /// Of a pipeline with several.
        std::optional<int> stage{};
        QString fault{};
    };

    struct LinkShape {
        /// Two points, or an arc where a straight line would run through the middle of another node.
        QPolygonF line{};
        QRectF bounds{};
        /// Both directions together, and that as a share of the busiest link's.
        Bytes traffic{};
        double load = 0;
        /// One link of each class shows its speed.
        bool labelled = false;
        QString fault{};

        [[nodiscard]] QPointF middle() const;
    };

    std::shared_ptr<const System> system = std::make_shared<const System>();
    IdVector<NodeId, NodeShape> nodes{};
    IdVector<LinkId, LinkShape> links{};
    QRectF bounds{};
    bool hasPlan = false;

    /// The topmost node within `margin` of the point, or an invalid id.
    [[nodiscard]] NodeId nodeAt(QPointF point, double margin = 0) const;
    [[nodiscard]] LinkId linkAt(QPointF point, double margin) const;
    [[nodiscard]] bool crosses(LinkId link, const QRectF& area) const;
};

/// Every node must have a position. `schedule` may be null, or for an earlier system, which is matched by names.
[[nodiscard]] SystemScene makeSystemScene(std::shared_ptr<const System> system, const Schedule* schedule,
                                          const std::vector<Fault>& faults = {});

} // namespace shardscape::ui
