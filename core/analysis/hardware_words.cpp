#include "core/analysis/hardware_words.h"

#include "core/base/format.h"

#include <fmt/core.h>

#include <cmath>

namespace shardscape {

std::map<DesignId, std::vector<NodeId>> nodesByDesign(const Plan& plan)
{
    std::map<DesignId, std::vector<NodeId>> groups;
    for (const NodeId node : plan.configuration.ids()) {
        groups[plan.configuration[node]].push_back(node);
    }
    groups.erase(DesignId());
    return groups;
}

std::map<Fitting, std::vector<NodeId>> nodesByFitting(const Plan& plan)
{
    std::map<Fitting, std::vector<NodeId>> groups;
    for (const auto& [design, nodes] : nodesByDesign(plan)) {
        for (const NodeId node : nodes) {
            groups[plan.configuration.fitting(node)].push_back(node);
        }
    }
    return groups;
}

std::string fittingText(const System& system, Fitting fitting)
{
    const std::string& design = system.designs[fitting.design].name;
    return fitting.part.valid() ? fmt::format("{} ({})", system.parts[fitting.part].name, design) : design;
}

std::string designsText(const System& system, const Plan& plan)
{
    std::vector<std::string> parts;
    for (const auto& [fitting, nodes] : nodesByFitting(plan)) {
        parts.push_back(fmt::format("{} × {}", nodes.size(), fittingText(system, fitting)));
    }
    return joinedWith(parts, " + ");
}

} // namespace shardscape
