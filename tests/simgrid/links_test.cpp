#include "core/io/systems/system_file.h"
#include "core/simulate/simulator.h"
#include "tests/support/paths.h"
#include "tests/support/registry.h"

#include <QTest>

#include <deque>
#include <fmt/core.h>
#include <random>
#include <set>
#include <simgrid/s4u.hpp>

namespace shardscape {
namespace {

namespace s4u = simgrid::s4u;

constexpr std::size_t flowsPerTrial = 60;

System unlinkedNodes(int count)
{
    System system{.designs = {{.name = "any", .clock = {1e9}, .buffer = {1e6}}}, .nodes = {{"host", NodeKind::Host}}};
    for (int node = 1; node < count; ++node) {
        system.nodes.add(
            {.name = std::to_string(node), .designs = {DesignId(0)}, .memory = {1e9}, .memoryBandwidth = {1e9}});
    }
    return system;
}

void linkAtRandom(System& system, int a, int b, std::mt19937_64& random)
{
    system.links.add({{NodeId(a), NodeId(b)},
                      {1e8 * static_cast<double>(1 + random() % 4)},
                      {1e-6 * static_cast<double>(random() % 50)}});
}

System gridOf(int rows, int columns, bool ring, std::mt19937_64& random)
{
    System system = unlinkedNodes(rows * columns);
    for (int node = 0; node < rows * columns; ++node) {
        if (ring || node % columns + 1 < columns) {
            linkAtRandom(system, node, (node + 1) % (rows * columns), random);
        }
        if (node + columns < rows * columns) {
            linkAtRandom(system, node, node + columns, random);
        }
    }
    return system;
}

/// Nodes 1 to 3 are switches under the host, with three accelerators each.
System switchesOf(std::mt19937_64& random)
{
    System system = unlinkedNodes(13);
    for (int node = 1; node < 13; ++node) {
        system.nodes.at(node).kind = node <= 3 ? NodeKind::Switch : NodeKind::Accelerator;
        linkAtRandom(system, (node - 1) / 3, node, random);
    }
    return system;
}

/// Random flows on one system, half of which start when an earlier one ends.
///
/// SimGrid gets our routes, so this compares how links are shared. It would give a flow with less latency a larger
/// share, as TCP does, so its links have none, and a flow waits out its route's latency at the end.
class Trial {
public:
    Trial(const System& system, std::mt19937_64& random)
        : m_fabric(std::make_shared<System>(system)), m_theirs(flowsPerTrial)
    {
        const std::size_t nodes = system.nodes.size();
        for (std::size_t flow = 0; flow < flowsPerTrial; ++flow) {
            const std::size_t source = random() % nodes;
            m_graph.tasks.add({.kind = TaskKind::Activations,
                               .source = NodeId(source),
                               .target = NodeId((source + 1 + random() % (nodes - 1)) % nodes),
                               .bytes = {static_cast<double>(1000 + random() % 4'000'000)}});
            if (flow > 0 && random() % 2 == 0) {
                m_graph.waits.emplace_back(random() % flow);
            }
            m_graph.firstWait.push_back(m_graph.waits.size());
        }
    }

    void build(s4u::NetZone& zone, std::size_t number)
    {
        const System& system = m_fabric.system();
        for (const Node& node : system.nodes) {
            m_hosts.add(zone.create_host(fmt::format("{}.{}", number, node.name), 1e9)->seal());
        }
        std::map<std::pair<NodeId, NodeId>, const s4u::Link*> directions;
        for (const Link& link : system.links) {
            for (const auto& ends : {std::pair(link.ends[0], link.ends[1]), std::pair(link.ends[1], link.ends[0])}) {
                directions[ends] =
                    zone.create_link(fmt::format("{}:{}>{}", number, ends.first.value, ends.second.value),
                                     link.bandwidth.value)
                        ->seal();
                m_latencies[ends] = link.latency;
            }
        }
        std::set<std::pair<NodeId, NodeId>> routed;
        for (const Task& task : m_graph.tasks) {
            std::vector<s4u::LinkInRoute> route;
            for (const auto& hop : hopsOf(task)) {
                route.emplace_back(directions.at(hop));
            }
            if (routed.emplace(task.source, task.target).second) {
                zone.add_route(m_hosts[task.source]->get_netpoint(), m_hosts[task.target]->get_netpoint(), nullptr,
                               nullptr, route, false);
            }
        }
    }

    void start() { startAfter({}); }

    [[nodiscard]] double worstError() const
    {
        const Timeline ours = simulate(m_graph, m_fabric);
        double worst = 0;
        for (const TaskId flow : ours.ids()) {
            worst = std::max({worst, std::abs(m_theirs[flow].length() / ours[flow].length() - 1),
                              std::abs(m_theirs[flow].end / ours[flow].end - 1)});
        }
        return worst;
    }

private:
    [[nodiscard]] std::vector<std::pair<NodeId, NodeId>> hopsOf(const Task& task) const
    {
        const auto path = m_fabric.path(task.source, task.target);
        std::vector<std::pair<NodeId, NodeId>> hops;
        for (std::size_t hop = 1; hop < path.size(); ++hop) {
            hops.emplace_back(path[hop - 1], path[hop]);
        }
        return hops;
    }

    void startAfter(TaskId ended)
    {
        for (const TaskId flow : m_graph.tasks.ids()) {
            if (const auto after = m_graph.after(flow); (after.empty() ? TaskId() : after.front()) == ended) {
                s4u::Actor::create("flow", m_hosts.front(), [this, flow] { send(flow); });
            }
        }
    }

    void send(TaskId flow)
    {
        const Task& task = m_graph.tasks[flow];
        m_theirs[flow].start = {s4u::Engine::get_clock()};
        s4u::Comm::sendto(m_hosts[task.source], m_hosts[task.target], static_cast<std::uint64_t>(task.bytes.value));
        for (const auto& hop : hopsOf(task)) {
            s4u::this_actor::sleep_for(m_latencies.at(hop).value);
        }
        m_theirs[flow].end = {s4u::Engine::get_clock()};
        startAfter(flow);
    }

    Fabric m_fabric;
    TaskGraph m_graph;
    IdVector<NodeId, s4u::Host*> m_hosts;
    std::map<std::pair<NodeId, NodeId>, Seconds> m_latencies;
    Timeline m_theirs;
};

} // namespace

class LinksTest : public QObject {
    Q_OBJECT

private slots:
    void randomFlowsEndWhenTheyDoInSimGrid()
    {
        // There is one engine to a process, so all trials run side by side in it, each on hosts of its own.
        s4u::Engine engine("links");
        for (const char* setting :
             {"network/model:CM02", "network/crosstraffic:0", "network/TCP-gamma:0", "surf/precision:1e-13"}) {
            s4u::Engine::set_config(setting);
        }
        s4u::NetZone* zone = s4u::create_full_zone("all");
        std::mt19937_64 random(1);
        std::deque<Trial> trials;
        for (int round = 0; round < 8; ++round) {
            for (const System& system : {gridOf(1, 8, true, random), gridOf(4, 4, false, random), switchesOf(random),
                                         readSystem(testing::examplePath("two-groups.json")).system}) {
                Trial& trial = trials.emplace_back(system, random);
                trial.build(*zone, trials.size());
            }
        }
        zone->seal();
        std::ranges::for_each(trials, &Trial::start);
        engine.run();

        double worst = 0;
        for (const Trial& trial : trials) {
            worst = std::max(worst, trial.worstError());
        }
        qInfo("The worst error in the duration of %zu flows is %.2g", trials.size() * flowsPerTrial, worst);
        QVERIFY(worst < 0.01);
    }
};

SHARDSCAPE_TEST(LinksTest)

} // namespace shardscape

#include "links_test.moc"
