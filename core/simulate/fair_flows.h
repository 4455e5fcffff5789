#pragma once

#include "core/hardware/fabric.h"

#include <limits>
#include <span>
#include <vector>

namespace shardscape {

/// Transfers in flight, sharing resources max-min fairly: no rate can rise without lowering one that is no higher.
///
/// A full resource has a level, the rate of the flows that it holds back, and a flow runs at the lowest level on its
/// route. When a flow starts or ends, only the levels that this disturbs are found again, from the lowest up.
class FairFlows {
public:
    explicit FairFlows(const IdVector<ResourceId, BytesPerSecond>& capacities);

    /// The flow has a rate after the next `share`. The route has resources, and its arrays outlive the flow.
    void start(TaskId task, const Route& route, Bytes bytes);
    /// Removes the flows that have sent their last byte by `time`, and appends them to `drained`.
    void drain(Seconds time, std::vector<TaskId>& drained);
    /// Brings the rates up to date after flows have started or drained at `now`.
    void share(Seconds now);
    /// When the next flow sends its last byte; infinite if there is none. Flows that await `share` don't count.
    [[nodiscard]] Seconds nextDrain() const { return {m_ends[1]}; }

private:
    static constexpr double unbounded = std::numeric_limits<double>::infinity();
    using FlowId = Id<struct FlowTag>;

    struct Flow {
        std::span<const ResourceId> resources;
        const double* shares;
        TaskId task;
        /// The resource whose level is its rate.
        ResourceId bottleneck{};
        double rate = 0;
        /// The rate by which its end was last worked out; 0 for a new flow.
        double timedRate = 0;
        double bytes = 0;
        bool hasChanged = false;

        [[nodiscard]] double shareOf(std::size_t position) const { return shares == nullptr ? 1 : shares[position]; }
    };

    struct Crossing {
        FlowId flow;
        double share;
    };

    struct Resource {
        double capacity = 0;
        double level = unbounded;
        /// The sums of its flows' rates, and of their shares.
        double load = 0;
        double weight = 0;
        bool isDisturbed = false;
        std::vector<Crossing> crossings{};
    };

    /// The rate that the rest of its route allows a flow.
    struct Allowance {
        double rate;
        ResourceId by;
    };

    /// Its level must be found again.
    void disturb(ResourceId id, double rate);
    [[nodiscard]] Allowance allowanceBeside(ResourceId id, const Flow& flow) const;
    void settle(ResourceId id);
    void setRate(FlowId id, double rate, ResourceId settled);
    void setEnd(FlowId id, double end);
    void remove(FlowId id);

    IdVector<ResourceId, Resource> m_resources;
    IdVector<FlowId, Flow> m_flows;
    std::vector<FlowId> m_unused;
    std::vector<FlowId> m_changed;
    /// A heap, by the lowest rate that may change.
    std::vector<std::pair<double, ResourceId>> m_disturbed;
    /// A tournament tree: the second half has each flow's end, and entry i the earlier of entries 2i and 2i + 1.
    std::vector<double> m_ends;
    std::vector<Allowance> m_allowances;
    /// The share by which a rate or a load must change to count.
    double m_tolerance = 0;
};

} // namespace shardscape
