#include "core/io/systems/outline.h"

#include "core/base/text.h"
#include "core/hardware/groups.h"

namespace shardscape {

std::string NodeEntry::labelOf(std::size_t copy) const
{
    return first ? toText(CopyLabel{id, *first + static_cast<std::int64_t>(copy)}) : id;
}

NameScope::NameScope(const NodeEntry& group, NameScope* outer) : m_group(group), m_outer(outer)
{
    index();
}

void NameScope::index()
{
    decltype(m_nodes) allNodes;
    decltype(m_groups) allGroups;
    std::size_t offset = 0;
    for (std::size_t member = 0; member < m_group.members.size(); ++member) {
        const NodeEntry& entry = m_group.members[member];
        for (std::size_t copy = 0; copy < entry.count; ++copy, offset += entry.nodeCount) {
            if (entry.isGroup()) {
                m_groups[entry.labelOf(copy)].push_back({member, offset});
            } else {
                m_nodes.try_emplace(entry.labelOf(copy), 1, offset);
            }
            if (entry.first) {
                entry.isGroup() ? allGroups[entry.id].push_back({member, offset})
                                : allNodes[entry.id].push_back(offset);
            }
        }
    }
    m_nodes.merge(allNodes);
    m_groups.merge(allGroups);
}

NameScope& NameScope::inner(std::size_t member)
{
    std::unique_ptr<NameScope>& scope = m_inner[member];
    if (!scope) {
        scope = std::make_unique<NameScope>(m_group.members[member], this);
    }
    return *scope;
}

NamedNodes NameScope::find(const std::string& name)
{
    for (const bool anyCase : {false, true}) {
        for (NameScope* scope = this; scope != nullptr; scope = scope->m_outer) {
            if (const auto offsets = scope->offsetsOf(name, anyCase); !offsets.empty()) {
                return {scope->base, offsets};
            }
        }
    }
    return {};
}

std::span<const std::size_t> NameScope::offsetsOf(const std::string& name, bool anyCase)
{
    if (const auto own = m_nodes.find(anyCase ? spellingOf(name) : name); own != m_nodes.end()) {
        return own->second;
    }
    const std::size_t dot = name.find('.');
    const std::string head = name.substr(0, dot);
    const auto copies = dot == std::string::npos ? m_groups.end() : m_groups.find(anyCase ? spellingOf(head) : head);
    if (copies == m_groups.end()) {
        return {};
    }
    const auto [path, isNew] = m_paths.at(anyCase ? 1 : 0).try_emplace(name);
    if (isNew) {
        const std::string rest = name.substr(dot + 1);
        for (const GroupCopy& copy : copies->second) {
            for (const std::size_t offset : inner(copy.member).offsetsOf(rest, anyCase)) {
                path->second.push_back(copy.offset + offset);
            }
        }
    }
    return path->second;
}

std::string NameScope::spellingOf(const std::string& label)
{
    const auto learn = [this](const auto& known) {
        for (const auto& [spelt, meaning] : known) {
            if (std::string& only = m_spellings.try_emplace(lowered(spelt), spelt).first->second; only != spelt) {
                only.clear();
            }
        }
    };
    if (m_spellings.empty()) {
        learn(m_nodes);
        learn(m_groups);
    }
    const auto found = m_spellings.find(lowered(label));
    return found == m_spellings.end() ? label : found->second;
}

} // namespace shardscape
