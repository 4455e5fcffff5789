#pragma once

#include "core/base/ids.h"
#include "core/base/text.h"
#include "core/io/json/json.h"

#include <fmt/core.h>

#include <map>

namespace shardscape {

/// Finds what a name refers to. Another letter case will do where only one name fits.
template <typename Key>
class NameIndex {
public:
    template <typename Item>
    NameIndex(const IdVector<Key, Item>& items, std::string_view kind) : m_kind(kind)
    {
        for (const Key id : items.ids()) {
            m_names.push_back(items[id].name);
            m_exact.emplace(items[id].name, id);
            m_byLowerCase.emplace(lowered(items[id].name), id);
        }
    }

    /// Throws `InputError`.
    [[nodiscard]] Key resolve(const JsonValue& reference) const { return resolve(reference.name(), reference); }

    /// The same for a name that is not itself the value at `reference`, but its key.
    [[nodiscard]] Key resolve(const std::string& name, const JsonValue& reference) const
    {
        if (const auto exact = m_exact.find(name); exact != m_exact.end()) {
            return exact->second;
        }
        if (m_byLowerCase.count(lowered(name)) == 1) {
            return m_byLowerCase.find(lowered(name))->second;
        }
        const auto near = nearest(name, m_names);
        reference.fail(fmt::format("unknown {} {}; {}", m_kind, inQuotes(name),
                                   near ? "the nearest known one is " + inQuotes(*near) : "the file defines none"));
    }

private:
    std::string_view m_kind;
    std::vector<std::string> m_names;
    std::map<std::string, Key> m_exact;
    std::multimap<std::string, Key> m_byLowerCase;
};

} // namespace shardscape
