#include "core/simulate/simulator.h"

#include "core/hardware/routing.h"
#include "core/simulate/fair_flows.h"
#include "core/simulate/lean_routes.h"

#include <deque>
#include <numeric>
#include <queue>
#include <utility>

namespace shardscape {
namespace {

/// Events this close together differ only by rounding, and are handled as one.
constexpr double sameInstant = 1 + 1e-12;

template <typename Value>
using MinHeap = std::priority_queue<Value, std::vector<Value>, std::greater<>>;

class Simulation {
public:
    Simulation(const TaskGraph& graph, const Fabric& fabric)
        : m_graph(graph), m_fabric(fabric), m_timeline(graph.tasks.size()), m_unmetWaits(graph.tasks.size()),
          m_devices(fabric.system().nodes.size()), m_flows(fabric.capacities()), m_leanRoutes(graph, fabric),
          m_tree(fabric)
    {
        listFollowers();
        listRiders();
    }

    Timeline run(const Cancellation& cancellation)
    {
        for (const TaskId task : m_graph.tasks.ids()) {
            if (m_unmetWaits[task] == 0) {
                release(task);
            }
        }
        for (std::size_t step = 0; m_ended < m_graph.tasks.size(); ++step) {
            if (step % 64 == 0) {
                cancellation.throwIfDue();
            }
            startComputing();
            if (m_events.empty() || m_events.top().time > m_now.value * sameInstant) {
                m_flows.share(m_now);
            }
            advance();
        }
        return std::move(m_timeline);
    }

private:
    struct Device {
        MinHeap<TaskId> ready;
        /// How many of the running task's engine and its riders are not done yet.
        int unfinished = 0;
        /// When it will have prepared all messages so far.
        Seconds sendsUntil;
    };

    enum class Happening : std::uint8_t { InputArrives, MessageLeaves, TaskEnds };

    struct Event {
        double time;
        TaskId task;
        Happening happening = Happening::TaskEnds;

        bool operator>(const Event& other) const { return time > other.time; }
    };

    /// The arrays of a multicast's route.
    struct KeptTree {
        std::vector<ResourceId> resources;
        std::vector<double> shares;
    };

    void listFollowers()
    {
        m_firstFollower.assign(m_graph.tasks.size() + 1, 0);
        for (const TaskId awaited : m_graph.waits) {
            ++m_firstFollower[awaited.index()];
        }
        std::partial_sum(m_firstFollower.begin(), m_firstFollower.end(), m_firstFollower.begin());
        m_followers.resize(m_graph.waits.size());
        for (const TaskId task : m_graph.tasks.ids()) {
            m_unmetWaits[task] = static_cast<int>(m_graph.after(task).size());
            for (const TaskId awaited : m_graph.after(task)) {
                m_followers[--m_firstFollower[awaited.index()]] = task;
            }
        }
    }

    void listRiders()
    {
        for (std::size_t index = m_graph.tasks.size(); index-- > 0;) {
            if (const int distance = m_graph.tasks[TaskId(index)].ridesWith; distance > 0) {
                m_nextRider.resize(m_graph.tasks.size());
                m_nextRider[TaskId(index)] = std::exchange(m_nextRider[TaskId(index - distance)], TaskId(index));
            }
        }
    }

    /// A task's first rider, or a rider's next one.
    [[nodiscard]] TaskId nextRider(TaskId task) const { return m_nextRider.empty() ? TaskId() : m_nextRider[task]; }
    [[nodiscard]] const Route& routeOf(TaskId id) const { return m_graph.routeOf(id, m_fabric); }
    [[nodiscard]] bool leadsMulticast(TaskId transfer) const
    {
        return nextRider(transfer).valid() && m_graph.tasks[transfer].ridesWith == 0;
    }

    void release(TaskId id)
    {
        const Task& task = m_graph.tasks[id];
        if (task.ridesWith > 0) {
            return;
        }
        if (task.notBefore > m_now) {
            m_events.push({task.notBefore.value, id, Happening::InputArrives});
        } else if (task.isTransfer()) {
            post(id);
        } else {
            m_devices[task.target].ready.push(id);
            m_stirred.push_back(task.target);
        }
    }

    /// Hands a transfer to its sender.
    void post(TaskId id)
    {
        const NodeId sender = m_graph.tasks[id].source;
        const Seconds overhead = m_fabric.system().nodes[sender].messageOverhead;
        m_timeline[id].start = m_now;
        if (overhead.value > 0) {
            Seconds& until = m_devices[sender].sendsUntil;
            until = std::max(until, m_now) + overhead;
            m_events.push({until.value, id, Happening::MessageLeaves});
        } else {
            send(id);
        }
    }

    void send(TaskId id)
    {
        Route route = m_leanRoutes.of(routeOf(id));
        if (route.resources.empty()) {
            m_events.push({(m_now + route.latency).value, id});
            return;
        }
        if (leadsMulticast(id)) {
            m_tree.clear();
            for (TaskId copy = id; copy.valid(); copy = nextRider(copy)) {
                m_timeline[copy].start = m_timeline[id].start;
                m_tree.add(routeOf(copy));
            }
            route = m_tree.route();
            KeptTree& kept = m_keptTrees.emplace_back();
            kept.resources.assign(route.resources.begin(), route.resources.end());
            kept.shares.assign(route.shares, route.shares + route.resources.size());
            route.resources = kept.resources;
            route.shares = kept.shares.data();
        }
        m_flows.start(id, route, m_graph.tasks[id].bytes);
    }

    void startComputing()
    {
        for (const NodeId node : m_stirred) {
            Device& device = m_devices[node];
            if (device.unfinished > 0 || device.ready.empty()) {
                continue;
            }
            const TaskId task = device.ready.top();
            device.ready.pop();
            device.unfinished = 1;
            m_timeline[task].start = m_now;
            m_events.push({(m_now + m_graph.tasks[task].duration).value, task});
            for (TaskId rider = nextRider(task); rider.valid(); rider = nextRider(rider)) {
                ++device.unfinished;
                post(rider);
            }
        }
        m_stirred.clear();
    }

    /// Moves to the next instant at which anything happens, and handles all that does.
    void advance()
    {
        m_now = m_events.empty() ? m_flows.nextDrain() : std::min(m_flows.nextDrain(), Seconds{m_events.top().time});
        const Seconds horizon = m_now * sameInstant;
        m_drained.clear();
        m_flows.drain(horizon, m_drained);
        for (const TaskId id : m_drained) {
            const bool hasCopies = leadsMulticast(id);
            for (TaskId copy = id; copy.valid(); copy = hasCopies ? nextRider(copy) : TaskId()) {
                m_events.push({(m_now + routeOf(copy).latency).value, copy});
            }
        }
        m_batch.clear();
        for (; !m_events.empty() && m_events.top().time <= horizon.value; m_events.pop()) {
            m_now.value = std::max(m_now.value, m_events.top().time);
            m_batch.push_back(m_events.top());
        }
        for (const Event& event : m_batch) {
            handle(event);
        }
    }

    void handle(const Event& event)
    {
        const Task& task = m_graph.tasks[event.task];
        if (event.happening == Happening::InputArrives) {
            release(event.task);
        } else if (event.happening == Happening::MessageLeaves) {
            send(event.task);
        } else if (!task.isTransfer()) {
            finishPartOf(event.task);
        } else {
            end(event.task);
            if (const TaskId leader(event.task.value - task.ridesWith); !m_graph.tasks[leader].isTransfer()) {
                finishPartOf(leader);
            }
        }
    }

    void finishPartOf(TaskId compute)
    {
        const NodeId node = m_graph.tasks[compute].target;
        --m_devices[node].unfinished;
        if (m_devices[node].unfinished == 0) {
            m_stirred.push_back(node);
            end(compute);
        }
    }

    void end(TaskId id)
    {
        ++m_ended;
        m_timeline[id].end = m_now;
        for (auto next = m_firstFollower[id.index()]; next < m_firstFollower[id.index() + 1]; ++next) {
            const TaskId follower = m_followers[next];
            --m_unmetWaits[follower];
            if (m_unmetWaits[follower] == 0) {
                release(follower);
            }
        }
    }

    const TaskGraph& m_graph;
    const Fabric& m_fabric;
    Timeline m_timeline;
    IdVector<TaskId, int> m_unmetWaits;
    /// The tasks that wait for each task, end to end, and where each list starts.
    std::vector<TaskId> m_followers;
    std::vector<std::uint32_t> m_firstFollower;
    /// Empty if no task has riders.
    IdVector<TaskId, TaskId> m_nextRider;

    Seconds m_now;
    std::size_t m_ended = 0;
    IdVector<NodeId, Device> m_devices;
    /// Devices that may be able to start a task.
    std::vector<NodeId> m_stirred;
    FairFlows m_flows;
    LeanRoutes m_leanRoutes;
    MinHeap<Event> m_events;
    std::vector<TaskId> m_drained;
    std::vector<Event> m_batch;
    MulticastTree m_tree;
    std::deque<KeptTree> m_keptTrees;
};

} // namespace

Timeline simulate(const TaskGraph& graph, const Fabric& fabric, const Cancellation& cancellation)
{
    return Simulation(graph, fabric).run(cancellation);
}

} // namespace shardscape
