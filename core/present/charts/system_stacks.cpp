#include "core/present/charts/system_stacks.h"

#include "core/base/format.h"
#include "core/hardware/groups.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <unordered_map>
#include <unordered_set>

namespace shardscape::chart {
namespace {

std::string_view lastLabelOf(std::string_view name)
{
    return labelsOf(name).back();
}

/// "× 8" if each copy of the group around them has eight, or else "63 in all". Empty for one each.
std::string copiesText(const std::unordered_set<std::string_view>& names)
{
    std::unordered_map<std::string_view, std::int64_t> byGroup;
    for (const std::string_view name : names) {
        ++byGroup[name.substr(0, name.size() - lastLabelOf(name).size())];
    }
    const std::int64_t each = byGroup.begin()->second;
    if (std::ranges::any_of(byGroup, [&](const auto& group) { return group.second != each; })) {
        return withThousands(std::ssize(names)) + " in all";
    }
    return each > 1 ? "× " + withThousands(each) : "";
}

/// The first box comes to show what the plan does on all of them.
void mergeBoxes(SystemChart& chart, const System& system, const std::vector<NodeId>& stack)
{
    const auto isUsed = [&](NodeId node) { return chart.boxes[node].busy.has_value(); };
    const auto firstUsed = std::ranges::find_if(stack, isUsed);
    SystemChart::Box merged = chart.boxes[firstUsed == stack.end() ? stack.front() : *firstUsed];
    merged.terminals.clear();
    std::unordered_set<std::string_view> names;
    double busy = 0;
    for (const NodeId node : stack) {
        SystemChart::Box& box = chart.boxes[node];
        box.top = stack.front();
        names.insert(system.nodes[node].name);
        merged.memory = std::max(merged.memory, box.memory);
        merged.terminals += (merged.terminals.empty() || box.terminals.empty() ? "" : ", ") + box.terminals;
        merged.used += isUsed(node) ? 1 : 0;
        busy += box.busy.value_or(0);
        if (isUsed(node) || firstUsed == stack.end()) {
            merged.stage = box.stage == merged.stage ? merged.stage : std::nullopt;
            merged.colour = box.colour == merged.colour ? merged.colour : Colour{Ink::Muted};
            merged.caption = box.caption == merged.caption ? merged.caption : "mixed";
        }
    }
    merged.top = stack.front();
    merged.name = lastLabelOf(foldedName(merged.name));
    merged.copies = stack.size();
    merged.count = copiesText(names);
    merged.busy = merged.used > 0 ? std::optional(busy / static_cast<double>(merged.used)) : std::nullopt;
    chart.boxes[stack.front()] = std::move(merged);
}

/// The slowest link stands for all, so that none hides behind faster ones. It shows the busiest one's traffic.
void mergeWires(SystemChart& chart, const System& system)
{
    std::map<std::pair<NodeId, NodeId>, std::vector<LinkId>> bundles;
    for (const LinkId link : system.links.ids()) {
        const auto [a, b] = system.links[link].ends;
        bundles[std::minmax(chart.boxes[a].top, chart.boxes[b].top)].push_back(link);
    }
    for (const auto& [ends, links] : bundles) {
        const LinkId top = std::ranges::min(links, {}, [&](LinkId link) { return system.links[link].payloadRate(); });
        chart.wires[top] =
            chart.wires[std::ranges::max(links, {}, [&](LinkId link) { return chart.wires[link].load; })];
        chart.wires[top].copies = links.size();
        std::ranges::for_each(links, [&](LinkId link) { chart.wires[link].top = top; });
    }
}

void frameGroups(SystemChart& chart, const System& system)
{
    struct Group {
        std::unordered_set<std::string_view> copies;
        SystemChart::Frame frame;
    };
    std::map<std::string, Group> groups;
    for (const NodeId node : system.nodes.ids()) {
        const std::string_view name = system.nodes[node].name;
        const std::vector<std::string_view> labels = labelsOf(name);
        for (std::size_t depth = 0, end = 0; depth + 1 < labels.size(); ++depth, ++end) {
            end += labels[depth].size();
            Group& group = groups[foldedName(name.substr(0, end))];
            group.copies.insert(name.substr(0, end));
            if (chart.boxes[node].top == node) {
                group.frame.boxes.emplace_back(node, labels.size() - 1 - depth);
            }
        }
    }
    for (auto& [name, group] : groups) {
        const std::string count = copiesText(group.copies);
        group.frame.title = std::string(lastLabelOf(name)).append(count.empty() ? "" : " ").append(count);
        chart.frames.push_back(std::move(group.frame));
    }
}

} // namespace

void stackCopies(SystemChart& chart, const System& system)
{
    std::map<std::tuple<double, double, NodeKind, std::string>, std::vector<NodeId>> stacks;
    for (const NodeId id : system.nodes.ids()) {
        const Node& node = system.nodes[id];
        const Position place = node.position.value_or(Position());
        stacks[{place.x, place.y, node.kind, foldedName(node.name)}].push_back(id);
    }
    if (stacks.size() == system.nodes.size()) {
        return;
    }
    for (const auto& [key, stack] : stacks) {
        if (stack.size() > 1) {
            mergeBoxes(chart, system, stack);
        }
    }
    mergeWires(chart, system);
    frameGroups(chart, system);
}

} // namespace shardscape::chart
