#pragma once

#include "core/hardware/system.h"
#include "core/io/json/json.h"

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

// The nodes and links of a system as its file states them: in groups, with counts, and joined by names.
namespace shardscape {

/// Of the whole name of a node that a count multiplies.
constexpr std::size_t maxCopyNameBytes = 256;

struct LinkEntry {
    std::array<std::string, 2> between{};
    /// All but its ends.
    Link link{};
    std::optional<JsonValue> source{};
};

/// A node, or a group if it has members. The whole system is a group too.
struct NodeEntry {
    std::string id{};
    /// The number of its first copy. Nothing if it has no count, and so goes by its id alone.
    std::optional<std::int64_t> first{};
    std::size_t count = 1;

    /// All but its name, its backing and its position.
    Node node{};
    std::vector<std::string> backing{};
    /// One for all, or one for each of its copies in the whole system.
    std::vector<std::optional<Position>> positions{std::nullopt};

    std::vector<NodeEntry> members{};
    std::vector<LinkEntry> links{};
    /// In one copy.
    std::size_t nodeCount = 1;
    std::optional<JsonValue> source{};

    [[nodiscard]] bool isGroup() const { return !members.empty(); }
    [[nodiscard]] std::string labelOf(std::size_t copy) const;
};

/// The nodes that a name stands for in one copy of a group, ascending.
struct NamedNodes {
    std::size_t base = 0;
    std::span<const std::size_t> offsets{};

    [[nodiscard]] std::size_t size() const { return offsets.size(); }
    [[nodiscard]] NodeId operator[](std::size_t place) const { return NodeId(base + offsets[place]); }
    [[nodiscard]] bool isSameAs(const NamedNodes& other) const
    {
        return base == other.base && offsets.data() == other.offsets.data();
    }
};

/// Calls `visit(a, b)` for each link that an entry between such ends stands for, until that returns false. Returns
/// whether it never did.
template <typename Visit>
bool forEachPair(const NamedNodes& from, const NamedNodes& to, const Visit& visit)
{
    const bool isSingle = from.size() == 1 && to.size() == 1; // If it loops, that is a fault to report.
    for (std::size_t a = 0; a < from.size(); ++a) {
        for (std::size_t b = from.isSameAs(to) ? a : 0; b < to.size(); ++b) {
            if ((isSingle || from[a] != to[b]) && !visit(from[a], to[b])) {
                return false;
            }
        }
    }
    return true;
}

/// What names mean inside a group: its own nodes, or failing that those of the groups around it. An id with a count
/// means all its copies, and dots lead into groups. The entries must outlive it, unchanged in their ids and counts.
class NameScope {
public:
    explicit NameScope(const NodeEntry& group, NameScope* outer = nullptr);

    [[nodiscard]] const NodeEntry& group() const { return m_group; }
    [[nodiscard]] NameScope* outer() const { return m_outer; }
    [[nodiscard]] NameScope& inner(std::size_t member);
    /// Empty if the name is unknown. Another letter case will do where only one name fits.
    [[nodiscard]] NamedNodes find(const std::string& name);

    /// The id of the first node of the copy that names are meant for.
    std::size_t base = 0;

private:
    struct GroupCopy {
        std::size_t member;
        std::size_t offset;
    };

    void index();
    [[nodiscard]] std::span<const std::size_t> offsetsOf(const std::string& name, bool anyCase);
    [[nodiscard]] std::string spellingOf(const std::string& label);

    const NodeEntry& m_group;
    NameScope* m_outer;
    std::unordered_map<std::size_t, std::unique_ptr<NameScope>> m_inner;
    /// By label, and by the id of whatever has a count.
    std::unordered_map<std::string, std::vector<std::size_t>> m_nodes;
    std::unordered_map<std::string, std::vector<GroupCopy>> m_groups;
    /// By their lower case. Empty where several fit.
    std::unordered_map<std::string, std::string> m_spellings;
    /// The names with dots that were asked for, in their own case and in any.
    std::array<std::unordered_map<std::string, std::vector<std::size_t>>, 2> m_paths;
};

} // namespace shardscape
