#pragma once

#include "core/cost/metrics.h"
#include "core/plan/plan.h"

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <variant>
#include <vector>

namespace shardscape {

enum class Method { Auto, Exact, Genetic, Baseline, WholeLayer };
enum class Objective { Latency, Energy, Price, Throughput, Training };

/// Limits that the recommended plan must keep.
struct Budgets {
    std::optional<Seconds> latency{};
    std::optional<SquareMillimetres> area{};
    std::optional<Watts> power{};
    std::optional<Money> price{};
    std::optional<int> accelerators{};

    bool operator==(const Budgets&) const = default;
    [[nodiscard]] bool allow(const Metrics& metrics) const;
};

/// A layer's placement as the user fixed it. It holds names, so it outlives edits of the system.
struct Pin {
    std::vector<std::string> devices{};
    Split split = Split::filled(1);
    Sharing sharing = Sharing::None;

    bool operator==(const Pin&) const = default;
};

struct SearchSettings {
    Method method = Method::Auto;
    Objective objective = Objective::Latency;
    Budgets budgets{};
    /// By layer name.
    std::map<std::string, Pin> pins{};
    std::uint64_t seed = 1;
    /// 0 for one per core. The result does not depend on it.
    int threads = 0;
    /// Without one, the search does a fixed amount of work, and so repeats exactly.
    std::optional<Seconds> timeLimit{};
    PipelineSettings pipeline{};

    bool operator==(const SearchSettings&) const = default;
    /// Whether area matters more than price, as only that has a budget.
    [[nodiscard]] bool isBoundByArea() const { return budgets.area && !budgets.price && objective != Objective::Price; }
};

constexpr std::size_t maxCompanions = 31;

[[nodiscard]] constexpr bool isValidWeight(double weight)
{
    return weight >= 1e-9 && weight <= 1e9;
}

/// Another network that the same hardware must run.
struct Companion {
    std::shared_ptr<const Network> network{};
    double weight = 1;
    /// Where it came from, if that is known.
    std::string file{};

    bool operator==(const Companion&) const = default;
};

/// How often the request's own network runs, and which others do. Only the ratios of the weights count.
struct NetworkMix {
    double weight = 1;
    std::vector<Companion> companions{};

    bool operator==(const NetworkMix&) const = default;
};

/// The hardware that a co-design settled on.
struct ChosenHardware {
    /// No field is open, and each accelerator has one design. A socket that stays empty is left out, or is a switch if
    /// traffic must pass through it.
    std::shared_ptr<const System> system{};
    /// What the search ranks by: the area and price of all its chips, and weighted means over the networks.
    Metrics overall{};
    /// Of each companion's best plan on it.
    std::vector<Metrics> companions{};
};

/// A simulated plan that fits in memory. `evaluate` gives its schedule.
struct Solution {
    Plan plan{};
    Metrics metrics{};
    Seconds stepLatency{};
    /// Set by a co-design. The plan's ids are then those of its system.
    std::shared_ptr<const ChosenHardware> hardware{};

    /// The system that the plan's ids refer to, given the one that was searched.
    [[nodiscard]] std::shared_ptr<const System> systemOr(const std::shared_ptr<const System>& searched) const
    {
        return hardware ? hardware->system : searched;
    }
};

using SolutionPtr = std::shared_ptr<const Solution>;

/// The closest miss among the plans that were tried.
struct OutOfMemory {
    NodeId device;
    Bytes needed;
    Bytes capacity;
};

/// Plans exist, but none within the budgets. The closest one has `reached` of `metric`.
struct OverBudget {
    const Metric* metric;
    double reached;
    double limit;
};

/// Each plan that was tried needs a transfer through a node that does not forward, such as this one.
struct NoRoute {
    NodeId source;
    NodeId target;
};

using Rejection = std::variant<OutOfMemory, OverBudget, NoRoute>;

/// One sentence that says what binds, and by how much.
[[nodiscard]] std::string toText(const System& system, const Rejection& rejection);

/// What became of a co-design's candidates. Each is a choice of sockets, and of the chips in them.
struct CoDesignCounts {
    /// Distinct chips that the sockets offer, and whether every way to give them out was among the candidates.
    std::int64_t designs = 0;
    bool coversSpace = false;

    /// Or too large for their FPGA, or with too little memory.
    std::int64_t overBudget = 0;
    /// No plan on them could reach the front.
    std::int64_t beatenByFloor = 0;
    /// In the step model, no plan of the core space could.
    std::int64_t beatenInStepModel = 0;
    std::int64_t mapped = 0;
    /// Still open when the work or the time ran out.
    std::int64_t leftOver = 0;

    bool operator==(const CoDesignCounts&) const = default;
    [[nodiscard]] std::int64_t candidates() const
    {
        return overBudget + beatenByFloor + beatenInStepModel + mapped + leftOver;
    }
};

/// The best hardware for one network of a mix alone, within the same budgets.
struct Dedicated {
    std::shared_ptr<const System> system{};
    Metrics metrics{};
};

/// What a search knows at one moment.
struct SearchResult {
    /// The best plan for the objective within the budgets. Null if there is none yet.
    SolutionPtr best{};
    /// Set when the search has ended with no `best`.
    std::optional<Rejection> rejection{};
    /// The plans that no other beats in latency, energy, area and price together, fastest first. Plans over budget stay
    /// on it. A plan keeps its address from one result of a search to the next.
    std::vector<SolutionPtr> front{};
    /// The totals of the other plans that were simulated.
    std::vector<Metrics> dominated{};
    /// The plans of the comparators that ran. `Auto` runs `Baseline` and `WholeLayer` unless the system is very large.
    std::map<Method, SolutionPtr> comparators{};
    /// No plan of any kind is faster.
    Seconds floor{};
    /// Whether the search reached the least step-model latency of the core space, within the memory and the budgets.
    /// `best` is that plan for `Exact`, and one that simulates no slower for `Auto`.
    bool provenOptimal = false;
    /// Set by a co-design, whose front is over the objective, area and price alone, and within the budgets.
    std::optional<CoDesignCounts> counts{};
    /// For a mix, once the search has ended: the request's own network, and then each companion.
    std::vector<Dedicated> dedicated{};

    struct Improvement {
        Seconds elapsed;
        Metrics metrics;
    };
    /// Each `best` so far.
    std::vector<Improvement> history{};
    /// What the search is doing, for a status line: "Tracing the front".
    std::string stage{};
    /// From 0 to 1.
    double progress = 0;
    Seconds elapsed{};
};

/// Called on the searching thread, after each improvement and each stage.
using SearchCallback = std::function<void(const SearchResult&)>;

/// Tables kept from one search to the next. They change its speed, never its result.
class SearchCache;
[[nodiscard]] std::shared_ptr<SearchCache> makeSearchCache();

struct SearchRequest {
    std::shared_ptr<const Network> network{};
    /// Must have no faults.
    std::shared_ptr<const System> system{};
    SearchSettings settings{};
    /// Optional. Searches that run at the same time may share one.
    std::shared_ptr<SearchCache> cache{};
    NetworkMix mix{};
    /// Lets a search for throughput or training skip the plans that would only widen the front.
    bool onlyBest = false;

    /// Whether the search also chooses the hardware's open fields, or one hardware for several networks.
    [[nodiscard]] bool isCoDesign() const { return system->hasOpenFields() || !mix.companions.empty(); }
};

/// Blocks until the search ends or `stop` is requested, and returns the best so far. But for `Baseline`, a stop takes
/// effect only once a first plan has been tried. Throws `InputError` for a pin, an input or an output that does not
/// suit the network or the system.
[[nodiscard]] SearchResult search(const SearchRequest& request, const std::stop_token& stop = {},
                                  const SearchCallback& onProgress = {});

} // namespace shardscape
