#include "core/io/systems/folding.h"

#include "core/hardware/groups.h"
#include "core/hardware/node_keys.h"

#include <algorithm>

namespace shardscape {
namespace {

NodeEntry entryOfNode(std::string_view id, const Node& node)
{
    return {.id = std::string(id), .node = node, .positions = {node.position}};
}

Link withoutEnds(Link link)
{
    link.ends = {};
    return link;
}

/// Members whose labels differ only in their numbers become copies of one id.
void numberCopies(NodeEntry& group)
{
    std::unordered_map<std::string, int> uses;
    for (const NodeEntry& entry : group.members) {
        if (const std::optional<CopyLabel> label = parseCopyLabel(entry.id)) {
            ++uses[std::string(label->id)];
        }
    }
    for (NodeEntry& entry : group.members) {
        if (const auto label = parseCopyLabel(entry.id); label && uses[std::string(label->id)] > 1) {
            entry.first = label->number;
            entry.id = std::string(label->id);
        }
    }
}

/// Whether they differ at most in their numbers, their counts and their positions.
bool areAlike(const NodeEntry& a, const NodeEntry& b)
{
    const auto sameMember = [](const NodeEntry& one, const NodeEntry& other) {
        return one.first == other.first && one.count == other.count && areAlike(one, other);
    };
    const auto sameLink = [](const LinkEntry& one, const LinkEntry& other) {
        return one.between == other.between && one.link == other.link;
    };
    return a.id == b.id && hardwareKey(a.node) == hardwareKey(b.node) && a.backing == b.backing &&
           std::ranges::equal(a.members, b.members, sameMember) && std::ranges::equal(a.links, b.links, sameLink);
}

void appendPositions(NodeEntry& run, const NodeEntry& next)
{
    run.positions.insert(run.positions.end(), next.positions.begin(), next.positions.end());
    for (std::size_t member = 0; member < run.members.size(); ++member) {
        appendPositions(run.members[member], next.members[member]);
    }
}

void joinRuns(NodeEntry& group)
{
    std::vector<NodeEntry> runs;
    for (NodeEntry& entry : group.members) {
        joinRuns(entry);
        NodeEntry* const run = runs.empty() ? nullptr : &runs.back();
        if (run != nullptr && run->first && entry.first == *run->first + static_cast<std::int64_t>(run->count) &&
            areAlike(*run, entry)) {
            ++run->count;
            appendPositions(*run, entry);
        } else {
            runs.push_back(std::move(entry));
        }
    }
    group.members = std::move(runs);
}

/// Gives each copy an entry of its own, and only names that the reader's own scopes have resolved. Joining like
/// neighbours then changes the meaning of no name, so the file must read back equal.
class SystemFolder {
public:
    explicit SystemFolder(const System& system) : m_system(system)
    {
        for (const Node& node : system.nodes) {
            m_labels.push_back(labelsOf(node.name));
        }
    }

    std::optional<NodeEntry> fold()
    {
        NodeEntry whole = groupOf("", NodeId(0), NodeId(m_system.nodes.size()), 0);
        NameScope scope(whole);
        const auto canBeNamed = [&](const Terminal& terminal) {
            const NamedNodes named = scope.find(m_system.nodes[terminal.node].name);
            return named.size() == 1 && named[0] == terminal.node;
        };
        if (!connect(whole, scope) || m_nextLink < m_system.links.size() ||
            !std::ranges::all_of(m_system.inputs, canBeNamed) || !std::ranges::all_of(m_system.outputs, canBeNamed)) {
            return std::nullopt;
        }
        joinRuns(whole);
        return whole;
    }

private:
    struct Naming {
        std::string name;
        NamedNodes nodes;
    };

    /// Of nodes that share their first `depth` labels.
    [[nodiscard]] NodeEntry groupOf(std::string_view id, NodeId begin, NodeId end, std::size_t depth) const
    {
        NodeEntry group{.id = std::string(id), .nodeCount = end.index() - begin.index()};
        for (NodeId first = begin; first < end;) {
            const std::string_view label = m_labels[first][depth];
            NodeId next = first;
            while (next < end && m_labels[next].size() > depth + 1 && m_labels[next][depth] == label) {
                ++next.value;
            }
            group.members.push_back(next > first ? groupOf(label, first, next, depth + 1)
                                                 : entryOfNode(label, m_system.nodes[first]));
            first = NodeId(first.index() + group.members.back().nodeCount);
        }
        numberCopies(group);
        return group;
    }

    static bool holds(const NameScope& scope, NodeId node)
    {
        return node.index() >= scope.base && node.index() < scope.base + scope.group().nodeCount;
    }

    /// The node's name as seen from the scope, and each that leaves out some of its numbers.
    [[nodiscard]] std::vector<Naming> namingsOf(NameScope& scope, NodeId node) const
    {
        std::size_t sharedLabels = 0;
        for (const NameScope* around = &scope; around->outer() != nullptr; around = around->outer()) {
            sharedLabels += holds(*around, node) ? 1 : 0;
        }
        std::vector<Naming> namings(1);
        for (const std::string_view label : std::span(m_labels[node]).subspan(sharedLabels)) {
            const std::optional<CopyLabel> copy = parseCopyLabel(label);
            for (std::size_t index = 0, count = namings.size(); index < count; ++index) {
                const std::string prefix = namings[index].name.empty() ? "" : namings[index].name + ".";
                namings[index].name = prefix + std::string(label);
                if (copy) {
                    namings.push_back({prefix + std::string(copy->id), {}});
                }
            }
        }
        for (Naming& naming : namings) {
            naming.nodes = scope.find(naming.name);
        }
        return namings;
    }

    /// Names the backings in one copy of a group, and takes the next links for as long as they touch it.
    bool connect(NodeEntry& group, NameScope& scope)
    {
        std::size_t base = scope.base;
        for (std::size_t member = 0; member < group.members.size(); ++member) {
            NodeEntry& entry = group.members[member];
            if (entry.isGroup()) {
                scope.inner(member).base = base;
            }
            if (entry.isGroup() ? !connect(entry, scope.inner(member)) : !nameBacking(entry, scope)) {
                return false;
            }
            base += entry.nodeCount;
        }
        for (bool taken = true; taken && m_nextLink < m_system.links.size();) {
            taken = takeLinks(group, scope);
        }
        return true;
    }

    bool nameBacking(NodeEntry& entry, NameScope& scope) const
    {
        for (std::span<const NodeId> rest = entry.node.backing; !rest.empty();) {
            Naming widest;
            for (Naming& naming : namingsOf(scope, rest.front())) {
                std::size_t agreed = 0;
                while (agreed < std::min(rest.size(), naming.nodes.size()) && naming.nodes[agreed] == rest[agreed]) {
                    ++agreed;
                }
                if (agreed == naming.nodes.size() && agreed > widest.nodes.size()) {
                    widest = std::move(naming);
                }
            }
            if (widest.nodes.size() == 0) {
                return false;
            }
            entry.backing.push_back(widest.name);
            rest = rest.subspan(widest.nodes.size());
        }
        return true;
    }

    /// How many links an entry between such ends stands for, if those are just the next ones. Otherwise 0.
    [[nodiscard]] std::size_t linksCoveredBy(const NamedNodes& from, const NamedNodes& to) const
    {
        Link expected = m_system.links[LinkId(m_nextLink)];
        std::size_t end = m_nextLink;
        const bool agree = forEachPair(from, to, [&](NodeId a, NodeId b) {
            expected.ends = {a, b};
            const LinkId link(end++);
            return link.index() < m_system.links.size() && m_system.links[link] == expected;
        });
        return agree ? end - m_nextLink : 0;
    }

    /// Adds the entry that covers most of the next links, if there is one.
    bool takeLinks(NodeEntry& group, NameScope& scope)
    {
        const Link& link = m_system.links[LinkId(m_nextLink)];
        if (!holds(scope, link.ends[0]) && !holds(scope, link.ends[1])) {
            return false;
        }
        LinkEntry widest{.link = withoutEnds(link)};
        std::size_t most = 0;
        const std::vector<Naming> targets = namingsOf(scope, link.ends[1]);
        for (const Naming& from : namingsOf(scope, link.ends[0])) {
            for (const Naming& to : targets) {
                if (const std::size_t covered = linksCoveredBy(from.nodes, to.nodes); covered > most) {
                    most = covered;
                    widest.between = {from.name, to.name};
                }
            }
        }
        if (most > 0) {
            group.links.push_back(std::move(widest));
            m_nextLink += most;
        }
        return most > 0;
    }

    const System& m_system;
    IdVector<NodeId, std::vector<std::string_view>> m_labels;
    std::size_t m_nextLink = 0;
};

} // namespace

NodeEntry flatOutlineOf(const System& system)
{
    NodeEntry whole{.nodeCount = system.nodes.size()};
    for (const Node& node : system.nodes) {
        NodeEntry& entry = whole.members.emplace_back(entryOfNode(node.name, node));
        for (const NodeId memory : node.backing) {
            entry.backing.push_back(system.nodes[memory].name);
        }
    }
    for (const Link& link : system.links) {
        whole.links.push_back({{system.nodes[link.ends[0]].name, system.nodes[link.ends[1]].name}, withoutEnds(link)});
    }
    return whole;
}

std::optional<NodeEntry> foldedOutlineOf(const System& system)
{
    const auto isShort = [](const Node& node) { return node.name.size() <= maxCopyNameBytes; };
    return std::ranges::all_of(system.nodes, isShort) ? SystemFolder(system).fold() : std::nullopt;
}

} // namespace shardscape
