#include "core/profiles/piper.h"

#include "core/base/arithmetic.h"
#include "core/base/format.h"
#include "core/profiles/knapsack.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <tuple>

namespace shardscape {
namespace {

using PiperWay = PiperCosts::Way;

double memoryOf(const PiperWay& way, int kept)
{
    return way.memoryPerMicrobatch.value * kept + way.fixedMemory.value;
}

double syncBytesOf(const PiperWay& way, int neighbour)
{
    const auto found = way.syncBytes.find(neighbour);
    return found == way.syncBytes.end() ? 0 : found->second.value;
}

template <typename Projection>
double leastOf(std::span<const PiperWay> ways, const Projection& project)
{
    double least = ways.empty() ? 0 : unlimited;
    for (const PiperWay& way : ways) {
        least = std::min(least, project(way));
    }
    return least;
}

/// With memory at any price, a stage that fits takes at least its nodes' cheapest time plus rent, less the rent of the
/// whole memory. That sum adds up over nodes, so totals by ideal rule most stages out without a look at their nodes.
struct MemoryBounds {
    static constexpr std::size_t priceCount = 7;

    std::array<double, priceCount> timePerByte{};
    /// By price, and last the least memory.
    IdVector<IdealId, std::array<double, priceCount + 1>> totals{};
};

MemoryBounds boundsFor(const std::vector<std::span<const PiperWay>>& ways, int kept, const Lattice& lattice)
{
    std::vector<double> prices;
    for (const auto options : ways) {
        for (const PiperWay& way : options) {
            const PiperWay& fastest = *std::ranges::min_element(options, {}, &PiperWay::time);
            const double saved = memoryOf(fastest, kept) - memoryOf(way, kept);
            if (saved > 0 && way.time > fastest.time) {
                prices.push_back((way.time - fastest.time) / saved);
            }
        }
    }
    std::ranges::sort(prices);
    MemoryBounds bounds;
    std::vector<std::array<double, MemoryBounds::priceCount + 1>> byNode(ways.size());
    for (std::size_t column = 0; column < MemoryBounds::priceCount; ++column) {
        const double price = prices.empty() ? 0 : prices[prices.size() * column / MemoryBounds::priceCount];
        bounds.timePerByte[column] = price;
        for (std::size_t node = 0; node < ways.size(); ++node) {
            byNode[node][column] =
                leastOf(ways[node], [&](const PiperWay& way) { return way.time + price * memoryOf(way, kept); });
        }
    }
    for (std::size_t node = 0; node < ways.size(); ++node) {
        byNode[node].back() = leastOf(ways[node], [&](const PiperWay& way) { return memoryOf(way, kept); });
    }
    bounds.totals = lattice.totals(byNode);
    return bounds;
}

/// All that depends on the tensor-parallel degree alone.
struct PiperDegree {
    enum Column { LeastTime, LeastWeights, NotOffered, MostMemory };

    int shards = 1;
    /// By node. Empty where it does not offer the degree.
    std::vector<std::span<const PiperWay>> ways{};
    /// By edge: the fewest bytes that it costs the stage of its target, and of its source.
    std::vector<std::array<double, 2>> leastBytes{};
    IdVector<IdealId, std::array<double, 4>> totals{};
    /// By microbatches kept.
    std::map<int, MemoryBounds> bounds{};
};

/// Stages are chosen last to first, as what one keeps depends on the replicas after it. `Usage` counts devices and
/// replicas.
class PiperStageCosts final : public StageCosts {
public:
    explicit PiperStageCosts(const Profile& profile)
        : m_profile(profile), m_costs(std::get<PiperCosts>(profile.costs)), m_crossingsAt(profile.nodes.size()),
          m_memory(profile.memory.value * (1 + 1e-13))
    {
        std::set<int> offered;
        for (const auto& byDegree : m_costs.ways) {
            std::ranges::for_each(byDegree, [&](const auto& entry) { offered.insert(entry.first); });
        }
        std::for_each(offered.begin(), offered.upper_bound(profile.devices), [&](int shards) { addDegree(shards); });
        for (std::size_t degree = 0; degree < m_degrees.size(); ++degree) {
            const int shards = m_degrees[degree].shards;
            for (int replicas = 1; replicas <= profile.devices / shards; ++replicas) {
                if (m_costs.microbatches % replicas == 0) {
                    const double timePerWeight = 4.0 * (replicas - 1) / replicas / m_costs.microbatches;
                    m_shapes.push_back({degree, {replicas * shards, replicas}, timePerWeight / m_costs.bandwidth});
                }
            }
        }
        std::ranges::sort(m_shapes, {}, &Shape::takes);
    }

    /// The least device time and device memory that each node takes, at any degree.
    [[nodiscard]] std::vector<Loads> nodeLoads() const override
    {
        std::vector<Loads> loads;
        for (const auto& byDegree : m_costs.ways) {
            Loads& least = loads.emplace_back(Loads{unlimited, unlimited, 0, 0});
            for (const auto& [shards, ways] : byDegree) {
                for (const PiperWay& way : ways) {
                    least = {std::min(least[0], way.time * shards), std::min(least[1], memoryOf(way, 1) * shards)};
                }
            }
        }
        return loads;
    }

    [[nodiscard]] double lowerBound() const override
    {
        double total = 0;
        std::ranges::for_each(nodeLoads(), [&](const Loads& loads) { total += loads[0]; });
        return total / std::max(m_profile.devices, 1);
    }

    void prepare(const Lattice& lattice) override
    {
        m_lattice = &lattice;
        m_boundedIdeals = 0;
        for (PiperDegree& degree : m_degrees) {
            std::vector<std::array<double, 4>> byNode;
            byNode.reserve(degree.ways.size());
            for (const auto ways : degree.ways) {
                byNode.push_back({leastOf(ways, [](const PiperWay& way) { return way.time; }),
                                  leastOf(ways, [](const PiperWay& way) { return way.weights.value; }),
                                  ways.empty() ? 1.0 : 0.0,
                                  -leastOf(ways, [](const PiperWay& way) { return -memoryOf(way, 1); })});
            }
            degree.totals = lattice.totals(byNode);
            degree.bounds.clear();
        }
    }

    void listOptions(Usage before, double limit, std::vector<StageOption>& options) override
    {
        for (int index = 0; index < std::ssize(m_shapes); ++index) {
            const Usage takes = m_shapes[index].takes;
            const Usage after{before.devices + takes.devices, before.others + takes.others};
            if (after.isWithin({m_profile.devices, m_costs.microbatches})) {
                const int left = after.others == m_costs.microbatches ? 0 : m_profile.devices - after.devices;
                options.push_back({index,
                                   after,
                                   {takes.devices * limit, m_degrees[m_shapes[index].degree].shards * m_memory},
                                   {timesOrNone(left, limit), left * m_memory}});
            }
        }
    }

    std::optional<double> timeWithin(IdealId from, IdealId to, int shapeIndex, Usage before, double limit) override
    {
        const Shape& shape = m_shapes[shapeIndex];
        PiperDegree& degree = m_degrees[shape.degree];
        const auto held = [&](int column) { return degree.totals[to][column] - degree.totals[from][column]; };
        // What the nodes' own times may add up to. The margin leaves the last word to the exact sum.
        double room = (limit * (1 + 1e-12) - held(PiperDegree::LeastWeights) * shape.timePerWeight) * shape.replicas();
        if (held(PiperDegree::NotOffered) > 0 || held(PiperDegree::LeastTime) > room) {
            return std::nullopt;
        }
        const int kept = shape.keptAfter(before);
        const double work = held(PiperDegree::MostMemory) * kept <= m_memory
                                ? held(PiperDegree::LeastTime)
                                : std::max(held(PiperDegree::LeastTime), leastWork(degree, kept, from, to));
        if (work > room || work == unlimited) {
            return std::nullopt;
        }
        m_crossings.clear();
        m_lattice->forEachCrossing(from, to, [&](int edge, bool holdsSource) {
            room -= 2 * degree.leastBytes[edge][holdsSource ? 1 : 0] / m_costs.bandwidth;
            m_crossings.emplace_back(edge, holdsSource);
        });
        if (work > room) {
            return std::nullopt;
        }
        m_nodes.clear();
        m_lattice->forEachNode(from, to, [&](int node) { m_nodes.push_back(node); });
        offerWays(shape, kept);
        return m_picker.pick(m_memory, limit, WayPicker::Goal::AnyInTime);
    }

    /// The stage with its fastest ways.
    ProfileStage finish(const PlannedStage& planned)
    {
        const Shape& shape = m_shapes[planned.shape];
        const PiperDegree& degree = m_degrees[shape.degree];
        m_nodes = planned.nodes;
        std::ranges::sort(m_nodes);
        m_crossings.clear();
        for (int edge = 0; edge < std::ssize(m_profile.edges); ++edge) {
            const bool holdsSource = std::ranges::binary_search(m_nodes, m_profile.edges[edge].source);
            if (holdsSource != std::ranges::binary_search(m_nodes, m_profile.edges[edge].target)) {
                m_crossings.emplace_back(edge, holdsSource);
            }
        }
        ProfileStage stage{.nodes = m_nodes, .replicas = shape.replicas(), .shards = degree.shards};
        stage.microbatchesKept = shape.keptAfter(planned.before);
        offerWays(shape, stage.microbatchesKept);
        std::ignore = m_picker.pick(m_memory * (1 + 1e-13), unlimited, WayPicker::Goal::Fastest);
        stage.ways = m_picker.choice();
        for (std::size_t at = 0; at < m_nodes.size(); ++at) {
            const PiperWay& way = degree.ways[m_nodes[at]][stage.ways[at]];
            stage.compute += way.time / stage.replicas;
            stage.transfers += transferTime(m_nodes[at], way) / stage.replicas;
            stage.allReduce += way.weights.value * shape.timePerWeight;
            stage.memory.value += memoryOf(way, stage.microbatchesKept);
        }
        return stage;
    }

    [[nodiscard]] bool wasAlwaysExact() const { return m_picker.wasAlwaysExact(); }

private:
    struct Shape {
        std::size_t degree;
        Usage takes;
        /// The all-reduce's share of the time per sample, for each byte of weights.
        double timePerWeight;

        [[nodiscard]] int replicas() const { return takes.others; }
        [[nodiscard]] int keptAfter(Usage later) const
        {
            return 1 + static_cast<int>(divideUp(later.others, replicas()));
        }
    };

    void addDegree(int shards)
    {
        PiperDegree& degree = m_degrees.emplace_back(PiperDegree{.shards = shards});
        for (const auto& byDegree : m_costs.ways) {
            const auto found = byDegree.find(shards);
            degree.ways.push_back(found == byDegree.end() ? std::span<const PiperWay>() : found->second);
        }
        for (const ProfileEdge& edge : m_profile.edges) {
            const auto leastAt = [&](int inner, int outer) {
                return edge.cost +
                       leastOf(degree.ways[inner], [&](const PiperWay& way) { return syncBytesOf(way, outer); });
            };
            degree.leastBytes.push_back({leastAt(edge.target, edge.source), leastAt(edge.source, edge.target)});
        }
    }

    /// A bound on the summed time of ways that fit; `unlimited` if none do.
    double leastWork(PiperDegree& degree, int kept, IdealId from, IdealId to)
    {
        constexpr std::size_t mostBoundedIdeals = 600'000; // It caps the memory of the tables.
        // Keeping fewer needs no more memory, so rounding down to three binary digits keeps the tables few.
        const int dropped = std::max(static_cast<int>(std::bit_width(static_cast<unsigned>(kept))) - 3, 0);
        kept = kept >> dropped << dropped;
        auto found = degree.bounds.find(kept);
        if (found == degree.bounds.end()) {
            if (m_boundedIdeals > mostBoundedIdeals) {
                return 0;
            }
            m_boundedIdeals += m_lattice->size();
            found = degree.bounds.emplace(kept, boundsFor(degree.ways, kept, *m_lattice)).first;
        }
        const auto& early = found->second.totals[from];
        const auto& late = found->second.totals[to];
        constexpr double rounding = 1 - 1e-12;
        double least = late.back() * rounding - early.back() > m_memory ? unlimited : 0;
        for (std::size_t column = 0; column < MemoryBounds::priceCount; ++column) {
            const double rent = found->second.timePerByte[column] * m_memory;
            least = std::max(least, late[column] * rounding - early[column] - rent);
        }
        return least;
    }

    [[nodiscard]] double transferTime(int node, const PiperWay& way) const
    {
        double bytes = 0;
        for (const auto& [neighbour, edgeBytes] : m_crossingsAt[node]) {
            bytes += edgeBytes + syncBytesOf(way, neighbour);
        }
        return 2 * bytes / m_costs.bandwidth;
    }

    /// Gives the picker the ways of `m_nodes`, each with its share of the stage's time.
    void offerWays(const Shape& shape, int kept)
    {
        std::ranges::for_each(m_nodes, [&](int node) { m_crossingsAt[node].clear(); });
        for (const auto& [index, holdsSource] : m_crossings) {
            const ProfileEdge& edge = m_profile.edges[index];
            m_crossingsAt[holdsSource ? edge.source : edge.target].emplace_back(holdsSource ? edge.target : edge.source,
                                                                                edge.cost);
        }
        m_picker.clear();
        for (const int node : m_nodes) {
            m_picker.addNode();
            for (const PiperWay& way : m_degrees[shape.degree].ways[node]) {
                const double own = (way.time + transferTime(node, way)) / shape.replicas();
                m_picker.addWay(own + way.weights.value * shape.timePerWeight, memoryOf(way, kept));
            }
        }
    }

    const Profile& m_profile;
    const PiperCosts& m_costs;
    std::vector<PiperDegree> m_degrees;
    std::vector<Shape> m_shapes;
    const Lattice* m_lattice = nullptr;
    std::size_t m_boundedIdeals = 0;

    // Of the stage at hand.
    std::vector<int> m_nodes;
    /// Each edge over its boundary, and whether the source is the end inside.
    std::vector<std::pair<int, bool>> m_crossings;
    /// By node: the outer end and the bytes of each such edge.
    std::vector<std::vector<std::pair<int, double>>> m_crossingsAt;
    WayPicker m_picker;
    double m_memory;
};

std::string piperRejection(const Profile& profile)
{
    const auto& costs = std::get<PiperCosts>(profile.costs);
    Bytes total;
    for (int node = 0; node < std::ssize(costs.ways); ++node) {
        double onOneDevice = unlimited;
        double onAllDevices = unlimited;
        for (const auto& [shards, ways] : costs.ways[node]) {
            if (shards <= profile.devices) {
                const double least = leastOf(ways, [](const PiperWay& way) { return memoryOf(way, 1); });
                onOneDevice = std::min(onOneDevice, least);
                onAllDevices = std::min(onAllDevices, least * shards);
            }
        }
        if (onOneDevice == unlimited) {
            return fmt::format("node {} needs at least {} devices, but there are {}", profile.labelOf(node),
                               costs.ways[node].begin()->first, profile.devices);
        }
        if (onOneDevice > profile.memory.value) {
            return fmt::format("node {} needs at least {} of memory on a device, but each has {}",
                               profile.labelOf(node), toText(Bytes{onOneDevice}), toText(profile.memory));
        }
        total.value += onAllDevices;
    }
    return fmt::format("the nodes need at least {} of memory, and more for each microbatch in flight; no chain of "
                       "stages fits {} x {} with {} microbatches in a batch",
                       toText(total), profile.devices, toText(profile.memory), costs.microbatches);
}

} // namespace

ProfilePlan planPiper(const Profile& profile, const PlannerLimits& limits)
{
    StageGraph reversed{.order = Predecessors(profile.nodes.size())};
    for (const ProfileEdge& edge : profile.edges) {
        reversed.order[edge.source].push_back(edge.target);
        reversed.nets.push_back({edge.source, edge.target});
    }
    PiperStageCosts costs(profile);
    const StageChain chain = planStages(reversed, costs, limits);
    ProfilePlan plan;
    std::for_each(chain.stages.rbegin(), chain.stages.rend(),
                  [&](const PlannedStage& stage) { plan.stages.push_back(costs.finish(stage)); });
    plan.provenOptimal = chain.proven && costs.wasAlwaysExact();
    if (plan.stages.empty()) {
        plan.rejection = piperRejection(profile);
    }
    return plan;
}

} // namespace shardscape
