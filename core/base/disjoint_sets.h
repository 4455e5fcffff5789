#pragma once

#include "core/base/ids.h"

namespace shardscape {

/// Ids that are joined into ever fewer sets.
template <typename Key>
class DisjointSets {
public:
    explicit DisjointSets(std::size_t count) : m_parents(count)
    {
        for (const Key key : m_parents.ids()) {
            m_parents[key] = key;
        }
    }

    /// The same member for all of a set.
    Key rootOf(Key key)
    {
        while (m_parents[key] != key) {
            key = m_parents[key] = m_parents[m_parents[key]];
        }
        return key;
    }

    bool areJoined(Key a, Key b) { return rootOf(a) == rootOf(b); }

    void join(Key a, Key b)
    {
        const Key root = rootOf(b);
        m_parents[rootOf(a)] = root;
    }

private:
    IdVector<Key, Key> m_parents;
};

} // namespace shardscape
