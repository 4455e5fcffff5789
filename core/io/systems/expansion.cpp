#include "core/io/systems/expansion.h"

#include "core/base/required.h"
#include "core/base/text.h"
#include "core/hardware/faults.h"
#include "core/hardware/groups.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

namespace shardscape {
namespace {

/// Of designs, parts, backing memories and open values, in all copies together, or a few lines could fill the memory.
constexpr std::size_t maxChoices = 256 * maxGroupedAccelerators;

void listKnownNames(const NodeEntry& group, const std::string& prefix, std::vector<std::string>& names)
{
    for (const NodeEntry& entry : group.members) {
        if (entry.isGroup()) {
            listKnownNames(entry, prefix + entry.id + ".", names);
        } else {
            names.push_back(prefix + entry.id);
        }
    }
}

[[noreturn]] void refuseUnknownNode(const NameScope& scope, const JsonValue& place)
{
    const std::string name = place.name();
    std::vector<std::string> known;
    for (const NameScope* around = &scope; around != nullptr; around = around->outer()) {
        listKnownNames(around->group(), "", known);
    }
    const auto member = std::ranges::find_if(
        known, [group = foldedName(name) + "."](const std::string& each) { return each.starts_with(group); });
    if (member != known.end()) {
        place.fail(fmt::format("{} is a group; name one of its nodes, as in {}", inQuotes(name), inQuotes(*member)));
    }
    const auto near = nearest(name, known);
    place.fail(fmt::format("unknown node {}; {}", inQuotes(name),
                           near ? "the nearest known one is " + inQuotes(*near) : "the file defines none"));
}

/// For each of the names that a key of the source gives, how many nodes it stands for.
std::vector<std::size_t> countNamed(NameScope& scope, std::span<const std::string> names, const JsonValue& source,
                                    std::string_view key)
{
    std::vector<std::size_t> counts;
    for (const std::string& name : names) {
        if (const std::size_t count = scope.find(name).size(); count > 0) {
            counts.push_back(count);
        } else {
            const JsonValue list = source.object().at(key);
            refuseUnknownNode(scope, list.isArray() ? list.elements()[counts.size()] : list);
        }
    }
    return counts;
}

/// Goes through the entries once, whatever their counts.
class OutlineCheck {
public:
    explicit OutlineCheck(bool grouped) : m_grouped(grouped) {}

    /// `copies` is the number of the group's in the whole system.
    void checkGroup(NameScope& scope, std::size_t copies, std::size_t prefixBytes)
    {
        const NodeEntry& group = scope.group();
        for (std::size_t member = 0; member < group.members.size(); ++member) {
            const NodeEntry& entry = group.members[member];
            const std::size_t nameBytes = prefixBytes + entry.labelOf(entry.count - 1).size();
            if (copies * entry.count > 1 && nameBytes > maxCopyNameBytes) {
                required(entry.source).fail("gives its copies ids of more than the limit of 256 bytes");
            }
            entry.isGroup() ? checkGroup(scope.inner(member), copies * entry.count, nameBytes + 1)
                            : checkNode(scope, entry, copies * entry.count);
        }
        for (const LinkEntry& entry : group.links) {
            checkLink(scope, entry, copies);
        }
    }

    [[nodiscard]] std::size_t linkCount() const { return m_links; }

private:
    void checkNode(NameScope& scope, const NodeEntry& entry, std::size_t copies)
    {
        const JsonValue& source = required(entry.source);
        if (entry.positions.size() != 1 && entry.positions.size() != copies) {
            source.object()
                .at("position")
                .fail(fmt::format("expected [x, y], or a list with one for each of its {} copies", copies));
        }
        m_choices += copies * (entry.node.designs.size() + entry.node.parts.size());
        for (const auto& [parameter, values] : entry.node.ranges) {
            m_choices += copies * values.size();
        }
        for (const std::size_t memories : countNamed(scope, entry.backing, source, "backing")) {
            m_choices += copies * memories;
        }
        if (m_grouped && m_choices > maxChoices) {
            source.fail("the nodes list more than the limit of 16,777,216 designs, parts, backings and open values");
        }
    }

    void checkLink(NameScope& scope, const LinkEntry& entry, std::size_t copies)
    {
        const std::vector<std::size_t> ends = countNamed(scope, entry.between, required(entry.source), "between");
        const bool amongOneSet = scope.find(entry.between[0]).isSameAs(scope.find(entry.between[1]));
        m_links += copies * (amongOneSet ? ends[0] * (ends[0] - 1) / 2 : ends[0] * ends[1]);
        if (const auto excess = findExcess({.links = m_links}, m_grouped)) {
            required(entry.source).fail("the system " + *excess);
        }
    }

    bool m_grouped;
    std::size_t m_links = 0;
    std::size_t m_choices = 0;
};

/// Repeats are dropped.
std::vector<NodeId> backingOf(NameScope& scope, const NodeEntry& entry)
{
    std::vector<NodeId> memories;
    std::unordered_set<std::size_t> taken;
    for (const std::string& name : entry.backing) {
        const NamedNodes named = scope.find(name);
        for (std::size_t place = 0; place < named.size(); ++place) {
            if (entry.backing.size() == 1 || taken.insert(named[place].index()).second) {
                memories.push_back(named[place]);
            }
        }
    }
    return memories;
}

/// `instance` counts the group's copies in the whole system.
void expandCopy(NameScope& scope, const std::string& prefix, std::size_t instance, System& system, StatedPlaces& places)
{
    scope.base = system.nodes.size();
    const NodeEntry& group = scope.group();
    for (std::size_t member = 0; member < group.members.size(); ++member) {
        const NodeEntry& entry = group.members[member];
        for (std::size_t copy = 0; copy < entry.count; ++copy) {
            const std::size_t own = instance * entry.count + copy;
            if (entry.isGroup()) {
                expandCopy(scope.inner(member), prefix + entry.labelOf(copy) + ".", own, system, places);
                continue;
            }
            Node& node = system.nodes.emplace_back(entry.node);
            node.name = prefix + entry.labelOf(copy);
            node.position = entry.positions[own % entry.positions.size()];
            node.backing = backingOf(scope, entry);
            places.nodes.push_back(required(entry.source));
        }
    }
    for (const LinkEntry& entry : group.links) {
        forEachPair(scope.find(entry.between[0]), scope.find(entry.between[1]), [&](NodeId a, NodeId b) {
            system.links.emplace_back(entry.link).ends = {a, b};
            places.links.push_back(required(entry.source));
            return true;
        });
    }
}

} // namespace

StatedPlaces expandOutline(NameScope& whole, System& system)
{
    OutlineCheck check(system.grouped);
    check.checkGroup(whole, 1, 0);
    system.nodes.reserve(whole.group().nodeCount);
    system.links.reserve(check.linkCount());
    StatedPlaces places;
    expandCopy(whole, "", 0, system, places);
    return places;
}

NodeId resolveNode(NameScope& scope, const JsonValue& name)
{
    const NamedNodes named = scope.find(name.name());
    if (named.size() == 0) {
        refuseUnknownNode(scope, name);
    }
    if (named.size() > 1) {
        name.fail(
            fmt::format("{} stands for {} nodes; name one of them by its number", inQuotes(name.name()), named.size()));
    }
    return named[0];
}

} // namespace shardscape
