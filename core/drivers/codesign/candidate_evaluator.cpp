#include "core/drivers/codesign/candidate_evaluator.h"

#include "core/drivers/codesign/mix.h"
#include "core/mapper/budgets.h"
#include "core/regimes/pipelined/pipelined_regime.h"

#include <cmath>
#include <deque>

namespace shardscape {
namespace {

/// Each takes megabytes. With many groups of sockets, further mixes of chips go by their floors alone.
constexpr std::size_t mostStepBounds = 48;
/// Rounding must not lift a bound above a plan that meets it.
constexpr double roundingOfBounds = 1 - 1e-10;

/// The same miss, with the ids that its nodes have in the system that was searched.
Rejection inTermsOf(const System& searched, const System& built, Rejection miss)
{
    const auto translate = [&](NodeId& node) { node = *searched.findNode(built.nodes[node].name); };
    if (auto* memory = std::get_if<OutOfMemory>(&miss)) {
        translate(memory->device);
    } else if (auto* gap = std::get_if<NoRoute>(&miss)) {
        translate(gap->source);
        translate(gap->target);
    }
    return miss;
}

} // namespace

/// The chips of one assignment, with their tile times for each network.
class CandidateEvaluator::AssignedChips {
public:
    AssignedChips(const CandidateEvaluator& evaluator, const ChipAssignment& assignment)
        : m_likeness(evaluator.m_space.likenessOf(assignment)), m_chips(assignment.size()),
          m_timesOf(evaluator.m_members.size(), GroupTimes(assignment.size()))
    {
        for (const SocketGroupId group : assignment.ids()) {
            const bool isFirst = m_likeness[group] == group && assignment[group] != noChip;
            if (isFirst) {
                m_chips[group] = evaluator.m_space.rangeOf(group).at(assignment[group]);
            }
            for (std::size_t member = 0; member < m_timesOf.size(); ++member) {
                m_timesOf[member][group] =
                    isFirst ? &m_times.emplace_back(evaluator.m_members[member].shapes, m_chips[group])
                            : m_timesOf[member][m_likeness[group]];
            }
        }
    }

    [[nodiscard]] std::vector<ChipCount> chipsIn(const Layout& layout) const
    {
        IdVector<SocketGroupId, int> counts(m_chips.size());
        for (const SocketGroupId group : counts.ids()) {
            counts[m_likeness[group]] += layout.counts[group];
        }
        std::vector<ChipCount> chips;
        for (const SocketGroupId group : counts.ids()) {
            if (counts[group] > 0) {
                chips.push_back({&m_chips[group], counts[group]});
            }
        }
        return chips;
    }

    [[nodiscard]] const GroupTimes& timesOf(std::size_t member) { return m_timesOf[member]; }

private:
    IdVector<SocketGroupId, SocketGroupId> m_likeness;
    IdVector<SocketGroupId, Chip> m_chips;
    std::deque<TileTimes> m_times;
    std::vector<GroupTimes> m_timesOf;
};

CandidateEvaluator::CandidateEvaluator(const SearchRequest& request, const DesignSpace& space,
                                       const Cancellation& cancellation)
    : m_request(request), m_space(space), m_cancellation(cancellation),
      m_hasStepBounds(request.settings.objective == Objective::Latency ||
                      request.settings.objective == Objective::Price)
{
    SolverSettings settings = request.settings;
    settings.timeLimit.reset();
    const std::vector<double> shares = sharesOf(request.mix);
    m_members.reserve(shares.size());
    for (std::size_t index = 0; index < shares.size(); ++index) {
        const auto& network = index == 0 ? request.network : request.mix.companions[index - 1].network;
        WorkFloor floor(network, settings);
        m_members.push_back(Member{network, shares[index], settings, std::move(floor)});
        settings.pins.clear(); // They name layers of the request's own network.
    }
}

void CandidateEvaluator::prepare(const std::vector<Candidate>& candidates)
{
    for (const Candidate& candidate : candidates) {
        const BoundKey key(candidate.layout, m_space.likenessOf(candidate.chips));
        const Layout& layout = m_space.layouts()[candidate.layout];
        const auto& known = m_members.back().bounds;
        if (!m_hasStepBounds || known.size() >= mostStepBounds || known.contains(key) ||
            layout.size > m_request.settings.budgets.accelerators.value_or(INT32_MAX)) {
            continue;
        }
        const auto system = std::make_shared<const System>(m_space.build(candidate));
        for (Member& member : m_members) {
            member.bounds.try_emplace(key, SearchRequest{member.network, system, member.settings}, layout,
                                      m_cancellation, member.shapes);
        }
    }
}

BoundedCandidate CandidateEvaluator::floorOf(const Candidate& candidate, const std::vector<ChipCount>& chips) const
{
    const SolverSettings& settings = m_request.settings;
    const Layout& layout = m_space.layouts()[candidate.layout];
    Expenses total = layout.expenses;
    for (const auto& [chip, count] : chips) {
        const Expenses each = chip->expenses();
        total += {each.area * count, each.staticPower * count, each.price * count};
    }
    BoundedCandidate bounded{.candidate = candidate};
    bounded.floor = {0, total.area.value, total.price.value};
    Metrics least{.power = total.staticPower, .area = total.area, .price = total.price, .accelerators = layout.size};
    for (std::size_t index = 0; index < m_members.size() && settings.budgets.allow(least); ++index) {
        WorkFloor::Floors floors = m_members[index].floor.on(chips);
        least.latency = std::max(least.latency, floors.time * roundingOfBounds);
        // A plan that keeps a budget on power can spend its energy only so fast.
        if (const Watts spare = settings.budgets.power.value_or(Watts{}) - total.staticPower; spare.value > 0) {
            floors.time = std::max(floors.time, Seconds{floors.dynamicEnergy.value / spare.value});
        }
        const double figure = settings.objective == Objective::Energy ? floors.energy.value : floors.time.value;
        bounded.floor.figure += m_members[index].share * figure * roundingOfBounds;
    }
    if (const auto excess = worstExcess(settings.budgets, least)) {
        bounded.excess = *excess;
    } else if (const auto shortage = findShortage(layout, chips)) {
        bounded.excess = *shortage;
    }
    bounded.stepBound = bounded.floor.figure;
    return bounded;
}

std::optional<OutOfMemory> CandidateEvaluator::findShortage(const Layout& layout,
                                                            const std::vector<ChipCount>& chips) const
{
    Bytes largest;
    for (const auto& [chip, count] : chips) {
        if (chip->design.keepOnChip || !chip->board.backing.empty()) {
            return std::nullopt;
        }
        largest = std::max(largest, chip->board.memory);
    }
    for (const Member& member : m_members) {
        if (const Bytes share = member.floor.leastMemory() / layout.size; share > largest) {
            const Node& first = layout.frame.nodes[layout.frame.accelerators().front()];
            return OutOfMemory{*m_request.system->findNode(first.name), share, largest};
        }
    }
    return std::nullopt;
}

template <typename Bound>
void CandidateEvaluator::raiseStepBound(BoundedCandidate& bounded, AssignedChips& assigned, const Bound& bound) const
{
    const BoundKey key(bounded.candidate.layout, m_space.likenessOf(bounded.candidate.chips));
    if (!m_members.back().bounds.contains(key)) {
        return;
    }
    const std::optional<Seconds>& limit = m_request.settings.budgets.latency;
    Seconds mean;
    for (std::size_t index = 0; index < m_members.size(); ++index) {
        const StepBound& tables = m_members[index].bounds.at(key);
        const Seconds least = bound(tables, tables.ownTimes(assigned.timesOf(index))) * roundingOfBounds;
        bounded.seemsTooSlow = bounded.seemsTooSlow || (limit && least > *limit);
        mean += least * m_members[index].share;
    }
    bounded.stepBound = std::max(bounded.stepBound, mean.value);
}

std::vector<BoundedCandidate> CandidateEvaluator::bound(const ChipAssignment& assignment,
                                                        const std::vector<Candidate>& candidates,
                                                        const IsBeaten& isBeaten) const
{
    AssignedChips assigned(*this, assignment);
    std::vector<BoundedCandidate> boundedOnes;
    boundedOnes.reserve(candidates.size());
    for (const Candidate& candidate : candidates) {
        const auto fits = [](const ChipCount& some) { return fpgaUseOf(some.chip->design).value_or(FpgaUse()).fits; };
        const std::vector<ChipCount> chips = assigned.chipsIn(m_space.layouts()[candidate.layout]);
        if (!std::ranges::all_of(chips, fits)) {
            continue;
        }
        BoundedCandidate& bounded = boundedOnes.emplace_back(floorOf(candidate, chips));
        for (const auto tier : {&StepBound::ofLayers, &StepBound::ofTree}) {
            if (m_hasStepBounds && !bounded.excess && !bounded.seemsTooSlow && !isBeaten(bounded.inStepModel())) {
                raiseStepBound(bounded, assigned, std::mem_fn(tier));
            }
        }
    }
    return boundedOnes;
}

void CandidateEvaluator::tighten(BoundedCandidate& bounded) const
{
    AssignedChips assigned(*this, bounded.candidate.chips);
    raiseStepBound(bounded, assigned, std::mem_fn(&StepBound::ofGraph));
}

SearchResult CandidateEvaluator::searchQuickly(const Member& member, LayoutId layout,
                                               const std::shared_ptr<const System>& system) const
{
    SearchRequest request{.network = member.network, .system = system, .settings = member.settings, .onlyBest = true};
    SolverSettings& settings = request.settings;
    settings.method = Method::Exact;
    settings.threads = 1;
    // Only a pipeline has a pace to choose. Otherwise a slower or cheaper plan is another candidate's.
    const bool isPaced = isPipelined(settings.objective);
    settings.budgets =
        isPaced ? Budgets{.latency = settings.budgets.latency, .power = settings.budgets.power} : Budgets();
    settings.objective = isPaced ? settings.objective : Objective::Latency;
    {
        const std::scoped_lock lock(m_cacheMutex);
        const auto idle = member.caches.extract(layout);
        request.cache = idle ? idle.mapped() : makeSearchCache();
    }
    SearchResult found = search(request, m_cancellation.stop);
    const std::scoped_lock lock(m_cacheMutex);
    member.caches.emplace(layout, request.cache);
    return found;
}

MappedCandidate CandidateEvaluator::combine(const std::shared_ptr<const System>& system, const Solution& own,
                                            const std::vector<Metrics>& metrics, const Standing& cost) const
{
    const auto hardware = std::make_shared<ChosenHardware>();
    hardware->system = system;
    hardware->companions.assign(metrics.begin() + 1, metrics.end());
    Metrics& overall = hardware->overall = meanOf(metrics, sharesOf(m_request.mix));
    overall.area = std::max(overall.area, SquareMillimetres{cost.area});
    overall.price = std::max(overall.price, Money{cost.price});
    overall.accelerators = static_cast<int>(system->accelerators().size());

    MappedCandidate mapped;
    mapped.standing = {figureOf(m_request.settings.objective, overall), overall.area.value, overall.price.value};
    for (Metrics each : metrics) {
        std::tie(each.area, each.price) = std::tie(overall.area, overall.price);
        if (const auto excess = worstExcess(m_request.settings.budgets, each)) {
            mapped.miss = *excess;
            return mapped;
        }
    }
    const auto solution = std::make_shared<Solution>(own);
    solution->hardware = hardware;
    mapped.solution = solution;
    return mapped;
}

MappedCandidate CandidateEvaluator::map(const BoundedCandidate& bounded) const
{
    const auto system = std::make_shared<const System>(m_space.build(bounded.candidate));
    std::vector<Metrics> metrics;
    SolutionPtr own;
    Seconds stepLatency;
    bool isProven = true;
    bool streams = false;
    for (const Member& member : m_members) {
        const SearchResult found = searchQuickly(member, bounded.candidate.layout, system);
        if (!found.best) {
            MappedCandidate failed;
            if (found.rejection) {
                failed.miss = inTermsOf(*m_request.system, *system, *found.rejection);
                failed.wasCramped = std::holds_alternative<OutOfMemory>(*found.rejection) &&
                                    m_request.settings.objective != Objective::Training;
            }
            return failed;
        }
        own = own ? own : found.best;
        metrics.push_back(found.best->metrics);
        stepLatency += found.best->stepLatency * member.share;
        isProven = isProven && found.provenOptimal;
        streams = streams || std::ranges::any_of(found.best->plan.shards, &Shard::streamed);
    }
    MappedCandidate mapped = combine(system, *own, metrics, bounded.floor);
    mapped.stepFigure = m_hasStepBounds ? stepLatency.value : mapped.standing.figure;
    mapped.isProven = isProven;
    mapped.wasCramped = streams;
    return mapped;
}

MappedCandidate CandidateEvaluator::polish(const MappedCandidate& mapped, const Cancellation& cancellation,
                                           std::map<Method, SolutionPtr>& comparators) const
{
    const ChosenHardware& hardware = *mapped.solution->hardware;
    SolutionPtr own = mapped.solution;
    std::vector<Metrics> metrics{own->metrics};
    metrics.insert(metrics.end(), hardware.companions.begin(), hardware.companions.end());
    for (std::size_t index = 0; index < m_members.size() && !cancellation.isDue(); ++index) {
        SolverSettings settings = m_members[index].settings;
        if (cancellation.deadline) {
            const std::chrono::duration<double> left = *cancellation.deadline - std::chrono::steady_clock::now();
            settings.timeLimit = Seconds{std::max(left.count(), 0.0) / static_cast<double>(m_members.size() - index)};
        }
        settings.objective = settings.objective == Objective::Price ? Objective::Latency : settings.objective;
        const SearchResult found = search({m_members[index].network, hardware.system, settings}, m_cancellation.stop);
        if (found.best &&
            figureOf(settings.objective, found.best->metrics) < figureOf(settings.objective, metrics[index])) {
            metrics[index] = found.best->metrics;
            own = index == 0 ? found.best : own;
        }
        for (const auto& [method, plan] : index == 0 ? found.comparators : std::map<Method, SolutionPtr>()) {
            const auto placed = std::make_shared<Solution>(*plan);
            placed->hardware = std::make_shared<const ChosenHardware>(ChosenHardware{hardware.system, plan->metrics});
            comparators[method] = placed;
        }
    }
    return combine(hardware.system, *own, metrics, mapped.standing);
}

std::size_t CandidateEvaluator::layerCount() const
{
    std::size_t count = 0;
    for (const Member& member : m_members) {
        count += member.network->layers.size() * (member.network->serving ? 2 : 1);
    }
    return count;
}

double CandidateEvaluator::workOf(const Candidate& candidate) const
{
    const double perLayerAndChip = isPipelined(m_request.settings.objective) ? 0.1 : 0.012;
    return static_cast<double>(layerCount()) * std::pow(m_space.layouts()[candidate.layout].size, 1.5) *
           perLayerAndChip;
}

} // namespace shardscape
