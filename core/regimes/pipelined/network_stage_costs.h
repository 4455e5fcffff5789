#pragma once

#include "core/regimes/pipelined/staging.h"

#include <map>

namespace shardscape {

/// A stage's totals of `GroupCosts`, and then the bytes of the network's inputs and outputs.
using StageTotals = std::array<double, GroupCosts::ColumnCount + 2>;
constexpr std::size_t inputColumn = GroupCosts::ColumnCount;
constexpr std::size_t outputColumn = inputColumn + 1;

/// Where a stage lies in the device order, and how long a byte takes on each of its ways when all its replicas move
/// theirs at once, so that shared links count.
struct StageSite {
    std::vector<int> starts{};
    double fromEarlier = 0;
    double toLater = 0;
    double fromInput = 0;
    double toOutput = 0;
    double allReduce = 0;
};

/// In seconds.
struct StageForecast {
    double forward = 0;
    /// With any recomputation.
    double backward = 0;
    double update = 0;
    // For one microbatch of one replica.
    double inflow = 0;
    double outflow = 0;
    bool recomputes = false;
    double spareMemory = 0;
};

/// `Usage` counts the places of the device order from its end, and the stages if those are limited.
class NetworkStageCosts final : public StageCosts {
public:
    NetworkStageCosts(const Workspace& workspace, const StagingGraph& graph, const StagingRequest& request);
    [[nodiscard]] bool hasGroups() const { return !m_groups.empty(); }

    /// The least accelerator time and memory that each layer takes on any group.
    [[nodiscard]] std::vector<Loads> nodeLoads() const override;
    [[nodiscard]] double lowerBound() const override;
    void prepare(const Lattice& lattice) override;
    void listOptions(Usage before, double limit, std::vector<StageOption>& options) override;
    std::optional<double> timeWithin(IdealId from, IdealId to, int shape, Usage before, double limit) override;
    [[nodiscard]] bool holdsTooMuch(IdealId from, IdealId to, int shape, Usage before, double limit) const override;

    /// Appends the stage to the plan, first to last. Nothing if it does not fit.
    std::optional<StageForecast> addStage(const PlannedStage& planned, const std::vector<int>& stageOfNode, Plan& plan);
    /// Of one replica. A stream's transfers overlap its computing. In training a stage waits for what its neighbours
    /// send back, and pays its share of the update.
    [[nodiscard]] double timePerMicrobatch(const StageForecast& stage) const;
    /// The others with as many replicas, and from half to twice as many shards.
    [[nodiscard]] std::vector<int> shapesNear(int shape) const;
    /// Gives each stage the places that follow from the shapes of those before it. False if they run out.
    [[nodiscard]] bool layOut(std::vector<PlannedStage>& chain) const;

private:
    struct Group {
        const GroupCosts* costs;
        std::vector<int> starts;
        double memory = 0;
        double mostScratch = 0;
        IdVector<IdealId, StageTotals> totals{};

        [[nodiscard]] int shards() const { return costs->group->shards(); }
    };

    [[nodiscard]] const Group& groupOf(int shape) const { return m_groups[shape % m_groups.size()]; }
    [[nodiscard]] int replicasOf(int shape) const { return shape / static_cast<int>(m_groups.size()) + 1; }

    /// How many of its places lie wholly before those that later stages have taken.
    [[nodiscard]] int freeGroups(const Group& group, Usage before) const;
    [[nodiscard]] StageTotals totalsOf(const Group& group, int node) const;
    /// The weights; in training also their gradients, the optimiser's state, and the second version of 2BW.
    [[nodiscard]] double fixedMemory(std::span<const double> totals) const;
    /// In training, how many microbatches a stage keeps at once.
    [[nodiscard]] int inFlight(Usage before) const;
    /// `crossing` is the bytes that enter and that leave for other stages. Nothing if the stage does not fit.
    std::optional<StageForecast> forecast(const StageTotals& totals, std::array<double, 2> crossing, double scratch,
                                          int shape, Usage before, double leeway = 1);
    /// Seconds for each byte of a total that the accelerators share evenly. `endsOf` gives the route of each.
    template <typename Ends>
    double timePerByte(const std::vector<NodeId>& devices, const Ends& endsOf);
    const StageSite& siteOf(int shape, Usage before);
    /// It takes each neighbour to be as wide as itself. A narrower one finds its own limit.
    StageSite surveySite(int shape, Usage before);
    /// Accelerators of the group that none of the stage's layers use stay unused.
    void placeLayers(const PlannedStage& planned, int index, Plan& plan);

    const StagingGraph& m_graph;
    const StagingRequest& m_request;
    const DeviceOrder& m_deviceOrder;
    Traffic m_traffic;
    std::vector<Group> m_groups;
    double m_mostMemory = 0;
    int m_widest = 1;
    const Lattice* m_lattice = nullptr;
    /// By shape and places taken.
    std::map<std::pair<int, int>, StageSite> m_sites;
    const std::pair<const std::pair<int, int>, StageSite>* m_lastSite = nullptr;
};

} // namespace shardscape
