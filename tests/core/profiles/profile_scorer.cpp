#include "tests/core/profiles/profile_scorer.h"

#include <nlohmann/json.hpp>

#include <cmath>
#include <numeric>
#include <set>

namespace shardscape::testing {
namespace {

using Json = nlohmann::json;
/// The stage of each node.
using Assignment = std::vector<int>;

constexpr double noFit = std::numeric_limits<double>::infinity();

struct Score {
    double time = 0;
    double memory = 0;
};

/// Counts through all lists whose entry i is below `bases[i]`. False after the last.
bool countUp(std::vector<int>& digits, const std::vector<int>& bases)
{
    for (std::size_t place = 0; place < digits.size(); ++place) {
        if (++digits[place] < bases[place]) {
            return true;
        }
        digits[place] = 0;
    }
    return false;
}

struct ScoredGraph {
    struct Edge {
        int from;
        int to;
        double cost;
    };

    ScoredGraph(const Json& profile, const char* costKey)
    {
        for (const Json& node : profile["nodes"]) {
            positionOf.emplace(node["id"], positionOf.size());
        }
        for (const Json& edge : profile["edges"]) {
            edges.push_back({positionOf.at(edge["sourceId"]), positionOf.at(edge["destId"]), edge[costKey]});
        }
    }

    [[nodiscard]] bool allows(const Assignment& stageOf) const
    {
        return std::ranges::all_of(notAfter, [&](auto pair) { return stageOf[pair.first] <= stageOf[pair.second]; });
    }

    /// Empty unless each node is in exactly one stage.
    [[nodiscard]] Assignment assignmentOf(const Json& stages) const
    {
        Assignment stageOf(positionOf.size(), -1);
        std::size_t listed = 0;
        for (int stage = 0; stage < std::ssize(stages); ++stage) {
            for (const Json& id : stages[stage]["nodes"]) {
                stageOf[positionOf.at(id)] = stage;
                ++listed;
            }
        }
        return listed == stageOf.size() && std::ranges::count(stageOf, -1) == 0 ? stageOf : Assignment();
    }

    std::map<std::int64_t, int> positionOf;
    std::vector<Edge> edges;
    /// The first node's stage must not come after the second's.
    std::vector<std::pair<int, int>> notAfter;
};

class PlacementScorer : public ScoredGraph {
public:
    explicit PlacementScorer(const Json& profile)
        : ScoredGraph(profile, "cost"), m_accelerators(profile["maxFPGAs"]), m_cpus(profile["maxCPUs"]),
          m_memory(profile["maxSizePerFPGA"])
    {
        const auto isSet = [](const Json& flag) { return flag == true || flag == 1; };
        std::map<std::int64_t, int> firstOfColour;
        std::vector<int> leader;
        std::vector<bool> backward;
        std::set<int> leadersWithForward;
        for (const Json& node : profile["nodes"]) {
            const int self = static_cast<int>(m_nodes.size());
            m_nodes.push_back({node["fpgaLatency"], node["cpuLatency"], node["size"],
                               isSet(node.value("supportedOnFpga", Json(true)))});
            backward.push_back(isSet(node.value("isBackwardNode", Json(false))));
            leader.push_back(node.contains("colorClass") ? firstOfColour.emplace(node["colorClass"], self).first->second
                                                         : self);
            notAfter.insert(notAfter.end(), {{self, leader.back()}, {leader.back(), self}});
            if (!backward.back()) {
                leadersWithForward.insert(leader.back());
            }
        }
        for (const auto& [from, to, cost] : edges) {
            const bool bothPlaced =
                leadersWithForward.contains(leader[from]) && leadersWithForward.contains(leader[to]);
            if (!backward[from] && !backward[to]) {
                notAfter.emplace_back(from, to);
            } else if (backward[from] && backward[to] && !bothPlaced) {
                notAfter.emplace_back(to, from);
            }
        }
    }

    [[nodiscard]] Score score(const Assignment& stageOf, int stage, bool onCpu) const
    {
        Score total;
        for (std::size_t node = 0; node < m_nodes.size(); ++node) {
            if (stageOf[node] == stage) {
                total.time += onCpu ? m_nodes[node].cpu : m_nodes[node].supported ? m_nodes[node].accelerator : noFit;
                total.memory += onCpu ? 0 : m_nodes[node].size;
            }
        }
        std::vector<char> paid(m_nodes.size());
        for (const auto& [from, to, cost] : edges) {
            if (!onCpu && paid[from] == 0 && (stageOf[from] == stage) != (stageOf[to] == stage)) {
                paid[from] = 1;
                total.time += cost;
            }
        }
        return {total.memory > m_memory ? noFit : total.time, total.memory};
    }

    /// Empty if the plan takes more devices than there are.
    [[nodiscard]] std::vector<Score> scoreAll(const Assignment& stageOf, const Json& stages) const
    {
        std::vector<Score> scores;
        int cpus = 0;
        for (const Json& stage : stages) {
            cpus += stage["device"] == "cpu" ? 1 : 0;
            scores.push_back(score(stageOf, static_cast<int>(scores.size()), stage["device"] == "cpu"));
        }
        return cpus <= m_cpus && std::ssize(stages) - cpus <= m_accelerators ? scores : std::vector<Score>();
    }

    [[nodiscard]] int mostStages() const { return m_accelerators + m_cpus; }

    /// Over every choice of the stages that CPUs take.
    [[nodiscard]] double leastTime(const Assignment& stageOf, int stages) const
    {
        double least = noFit;
        for (unsigned onCpu = 0; onCpu < 1U << stages; ++onCpu) {
            if (std::popcount(onCpu) <= m_cpus && stages - std::popcount(onCpu) <= m_accelerators) {
                double slowest = 0;
                for (int stage = 0; stage < stages; ++stage) {
                    slowest = std::max(slowest, score(stageOf, stage, (onCpu >> stage & 1) != 0).time);
                }
                least = std::min(least, slowest);
            }
        }
        return least;
    }

private:
    struct Node {
        double accelerator;
        double cpu;
        double size;
        bool supported;
    };

    int m_accelerators;
    int m_cpus;
    double m_memory;
    std::vector<Node> m_nodes;
};

class PiperScorer : public ScoredGraph {
public:
    explicit PiperScorer(const Json& profile)
        : ScoredGraph(profile, "communicationCost"), m_devices(profile["maxDevices"]), m_batch(profile["mbsInBatch"]),
          m_memory(profile["maxMemoryPerDevice"]), m_bandwidth(profile["bandwidth"])
    {
        for (const Json& node : profile["nodes"]) {
            auto& degrees = m_ways.emplace_back();
            for (const auto& [degree, ways] : node["TMPCs"].items()) {
                for (const Json& way : ways) {
                    degrees[std::stoi(degree)].push_back(readWay(way));
                }
            }
        }
        for (const Edge& edge : edges) {
            notAfter.emplace_back(edge.from, edge.to);
        }
    }

    /// `wayOf` is by node. `later` sums the replicas of the stages after this one.
    [[nodiscard]] Score score(const Assignment& stageOf, int stage, int d, int t, int later,
                              const std::vector<int>& wayOf) const
    {
        double p = 0;
        double w = 0;
        double x = 0;
        double memory = 0;
        for (std::size_t node = 0; node < m_ways.size(); ++node) {
            if (stageOf[node] == stage) {
                const Way& way = m_ways[node].at(t).at(wayOf[node]);
                p += way.p;
                w += way.w;
                memory += way.a * std::ceil(static_cast<double>(d + later) / d) + way.b;
            }
        }
        for (const auto& [from, to, bytes] : edges) {
            if (stageOf[to] == stage && stageOf[from] != stage) {
                x += bytes + m_ways[to].at(t)[wayOf[to]].fromPredecessor[from];
            } else if (stageOf[from] == stage && stageOf[to] != stage) {
                x += bytes + m_ways[from].at(t)[wayOf[from]].toSuccessor[to];
            }
        }
        const double time = (p + 2 * x / m_bandwidth) / d + 4.0 * (d - 1) / d * w / (m_batch * m_bandwidth);
        return {memory > m_memory || m_batch % d != 0 ? noFit : time, memory};
    }

    /// Empty if the plan takes more devices or replicas than there are.
    [[nodiscard]] std::vector<Score> scoreAll(const Assignment& stageOf, const Json& stages) const
    {
        std::vector<Score> scores(stages.size());
        std::vector<int> wayOf(m_ways.size());
        int later = 0;
        int devices = 0;
        for (int index = static_cast<int>(stages.size()) - 1; index >= 0; --index) {
            const Json& stage = stages[index];
            for (std::size_t at = 0; at < stage["nodes"].size(); ++at) {
                wayOf[positionOf.at(stage["nodes"][at])] = stage["way_positions"][at];
            }
            const int d = stage["data_parallel"];
            const int t = stage["tensor_parallel"];
            scores[index] = score(stageOf, index, d, t, later, wayOf);
            later += d;
            devices += d * t;
        }
        return devices <= m_devices && later <= m_batch ? scores : std::vector<Score>();
    }

    [[nodiscard]] int mostStages() const { return m_devices; }

    /// Over every choice of degrees and ways for the first `stages` stages.
    [[nodiscard]] double leastTime(const Assignment& stageOf, int stages, int taken = 0, int later = 0) const
    {
        double least = stages == 0 ? 0 : noFit;
        for (int t = 1; stages > 0 && taken + t + stages - 1 <= m_devices; ++t) {
            for (int d = 1; taken + d * t + stages - 1 <= m_devices && later + d <= m_batch; ++d) {
                if (const double own = fastest(stageOf, stages - 1, d, t, later); own < least) {
                    least = std::min(least, std::max(own, leastTime(stageOf, stages - 1, taken + d * t, later + d)));
                }
            }
        }
        return least;
    }

private:
    struct Way {
        double p, w, a, b;
        std::vector<double> fromPredecessor;
        std::vector<double> toSuccessor;
    };

    [[nodiscard]] Way readWay(const Json& way) const
    {
        const auto byNode = [&](const char* key) {
            std::vector<double> bytes(positionOf.size());
            const Json list = way.value(key, Json::object());
            for (const auto& [id, value] : list.items()) {
                bytes[positionOf.at(std::stoll(id))] = value;
            }
            return bytes;
        };
        return {way["timePerSample"], way["parameterSize"], way["memoryUsageA"],
                way["memoryUsageB"],  byNode("syncTimeFw"), byNode("syncTimeBw")};
    }

    [[nodiscard]] double fastest(const Assignment& stageOf, int stage, int d, int t, int later) const
    {
        std::vector<int> counts;
        for (std::size_t node = 0; node < m_ways.size(); ++node) {
            if (stageOf[node] == stage && !m_ways[node].contains(t)) {
                return noFit;
            }
            counts.push_back(stageOf[node] == stage ? static_cast<int>(m_ways[node].at(t).size()) : 1);
        }
        double least = noFit;
        std::vector<int> wayOf(counts.size());
        do {
            least = std::min(least, score(stageOf, stage, d, t, later, wayOf).time);
        } while (countUp(wayOf, counts));
        return least;
    }

    int m_devices;
    int m_batch;
    double m_memory;
    double m_bandwidth;
    std::vector<std::map<int, std::vector<Way>>> m_ways;
};

template <typename Scorer>
std::string faultBy(const Scorer& scorer, const Json& plan)
{
    const Json& stages = plan["stages"];
    const Assignment stageOf = scorer.assignmentOf(stages);
    if (stageOf.empty() || !scorer.allows(stageOf)) {
        return "the stages are not a chain that holds each node once";
    }
    const std::vector<Score> scores = scorer.scoreAll(stageOf, stages);
    if (scores.empty()) {
        return "the plan takes more than the machine has";
    }
    const auto differs = [](double printed, double own) { return !(std::abs(printed - own) <= 1e-12 * printed); };
    for (std::size_t stage = 0; stage < scores.size(); ++stage) {
        if (differs(stages[stage]["time"], scores[stage].time) ||
            differs(stages[stage]["memory_bytes"], scores[stage].memory)) {
            return stages[stage].dump() + " takes " + std::to_string(scores[stage].time) + " and " +
                   std::to_string(scores[stage].memory) + " bytes";
        }
    }
    return differs(plan["time_per_sample"], std::ranges::max(scores, {}, &Score::time).time)
               ? "the time per sample is not the slowest stage's"
               : "";
}

template <typename Scorer>
double optimumBy(const Scorer& scorer)
{
    const int count = static_cast<int>(scorer.positionOf.size());
    const std::vector<int> bases(count, std::clamp(scorer.mostStages(), 1, count));
    Assignment stageOf(count);
    double least = noFit;
    do {
        unsigned used = 0;
        for (const int stage : stageOf) {
            used |= 1U << stage;
        }
        if (std::has_single_bit(used + 1) && scorer.allows(stageOf)) {
            least = std::min(least, scorer.leastTime(stageOf, std::popcount(used)));
        }
    } while (countUp(stageOf, bases));
    return least;
}

} // namespace

std::string printedPlanFault(const nlohmann::json& profile, const nlohmann::json& plan)
{
    return profile.contains("maxDevices") ? faultBy(PiperScorer(profile), plan)
                                          : faultBy(PlacementScorer(profile), plan);
}

std::optional<double> bruteForceOptimum(const nlohmann::json& profile)
{
    const double least =
        profile.contains("maxDevices") ? optimumBy(PiperScorer(profile)) : optimumBy(PlacementScorer(profile));
    return least == noFit ? std::nullopt : std::optional(least);
}

} // namespace shardscape::testing
