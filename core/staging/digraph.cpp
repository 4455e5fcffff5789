#include "core/staging/digraph.h"

#include <algorithm>

namespace shardscape {
namespace {

/// Tarjan's algorithm, with a stack of its own, as a chain may be longer than the call stack is deep.
class ComponentFinder {
public:
    explicit ComponentFinder(const Predecessors& graph)
        : m_graph(graph), m_component(graph.size(), -1), m_visit(graph.size(), -1), m_earliest(graph.size())
    {
    }

    void explore(int root)
    {
        if (m_visit[root] < 0) {
            enter(root);
        }
        while (!m_path.empty()) {
            auto& [node, edge] = m_path.back();
            if (edge == m_graph[node].size()) {
                leave(node);
            } else if (const int next = m_graph[node][edge]; m_visit[next] < 0) {
                enter(next);
            } else {
                if (m_component[next] < 0) {
                    m_earliest[node] = std::min(m_earliest[node], m_earliest[next]);
                }
                ++edge;
            }
        }
    }

    std::vector<int> take() { return std::move(m_component); }

private:
    void enter(int node)
    {
        m_visit[node] = m_earliest[node] = m_visits++;
        m_path.emplace_back(node, 0);
        m_open.push_back(node);
    }

    void leave(int node)
    {
        m_path.pop_back();
        if (m_earliest[node] == m_visit[node]) {
            for (; m_component[node] < 0; m_open.pop_back()) {
                m_component[m_open.back()] = m_components;
            }
            ++m_components;
        }
    }

    const Predecessors& m_graph;
    std::vector<int> m_component;
    std::vector<int> m_visit;
    std::vector<int> m_earliest;
    /// Each node on the way from the root, with the position of the edge that it follows.
    std::vector<std::pair<int, std::size_t>> m_path;
    std::vector<int> m_open;
    int m_visits = 0;
    int m_components = 0;
};

} // namespace

std::vector<int> orderedComponents(const Predecessors& graph)
{
    std::vector<bool> isNeeded(graph.size());
    for (const auto& earlier : graph) {
        std::ranges::for_each(earlier, [&](int node) { isNeeded[node] = true; });
    }
    // A source that only a later node needs waits for that node. Any other node keeps its place in the list.
    ComponentFinder finder(graph);
    for (int node = 0; node < std::ssize(graph); ++node) {
        if (!graph[node].empty() || !isNeeded[node]) {
            finder.explore(node);
        }
    }
    return finder.take();
}

std::vector<int> findCycle(const Predecessors& graph)
{
    const std::vector<int> component = orderedComponents(graph);
    const auto earlierOnCycle = [&](int node) {
        const auto found = std::ranges::find(graph[node], component[node], [&](int other) { return component[other]; });
        return found == graph[node].end() ? -1 : *found;
    };
    for (int node = 0; node < std::ssize(graph); ++node) {
        if (earlierOnCycle(node) < 0) {
            continue;
        }
        std::vector<int> walk;
        std::vector<bool> seen(graph.size());
        int at = node;
        for (; !seen[at]; at = earlierOnCycle(at)) {
            seen[at] = true;
            walk.push_back(at);
        }
        walk.erase(walk.begin(), std::ranges::find(walk, at));
        std::reverse(walk.begin() + 1, walk.end());
        return walk;
    }
    return {};
}

} // namespace shardscape
