#include "core/regimes/training/training_sweep.h"

#include "core/base/required.h"
#include "core/regimes/pipelined/pipeline_rules.h"

#include <algorithm>
#include <utility>

namespace shardscape {
namespace {

/// Whether a size of microbatch that gains no speed could still be the answer.
bool triesEveryMicrobatch(const Study& study)
{
    return triesEveryStaging(study) || study.goal.names(metric::batch);
}

/// How many times slower than the fastest a plan may be, and still be of use.
double slowestOfUse(const Study& study)
{
    if (triesEveryStaging(study)) {
        return unlimited;
    }
    // Where speed is not all that counts, a plan of half the speed may still win.
    const Goal& goal = study.goal;
    const bool mindsMoreThanSpeed = goal.names(metric::energy) || goal.names(metric::memory) ||
                                    goal.least(metric::acceleratorKinds) > 1 ||
                                    (goal.names(metric::power) && !goal.isBudgeted());
    // The planner adds up transfers that can overlap, so it may pass over the plan that a floor on the rate hangs on.
    // On two-groups.json, 1.02 loses 7% of ResNet-18's throughput, and 1.2 none of what 2 finds.
    return mindsMoreThanSpeed ? 2 : seeksOnlySpeed(goal) ? 1 : 1.2;
}

/// A large search doubts its best forecast by no more than this. Of 36 plans for the examples, 33 were that close.
constexpr double usualDoubt = 1.05;

class TrainingSweep {
public:
    TrainingSweep(const StageSearch& search, const TrainingTables& tables, const StagingRequest& base)
        : m_search(search), m_settings(trainingSettingsOf(search.study)), m_tables(tables), m_base(base),
          m_divisions(divisionsFor(search.study, base.deviceOrder->size())), m_nearEnough(slowestOfUse(search.study)),
          m_mostDoubt(isSmall(search.study) ? unlimited : usualDoubt), m_takesAll(triesEveryStaging(search.study)),
          m_keepsSizesApart(triesEveryMicrobatch(search.study)),
          m_prefersSmallSizes(seeksOnlySpeed(search.study.goal) && !m_keepsSizesApart && !isSmall(search.study))
    {
        std::erase_if(m_divisions, [&](BatchDivision division) { return !tables.contains(division.copies); });
    }

    /// Stages may take any of those groups.
    void planWith(const std::vector<const GroupCosts*>& groups, bool overlapsTransfers = false)
    {
        StagingRequest request = m_base;
        request.overlapsTransfers = overlapsTransfers;
        request.rough = true;
        for (const BatchDivision division : m_divisions) {
            request.copies = division.copies;
            request.leastReplicas = request.mostReplicas = division.replicas;
            request.groups.clear();
            for (const GroupCosts& costs : m_tables.at(division.copies)) {
                if (std::ranges::count(groups, costs.group, &GroupCosts::group) > 0) {
                    request.groups.push_back(&costs);
                }
            }
            for (const PassOrder order :
                 {PassOrder::DoubleBuffered, PassOrder::OneForwardOneBackward, PassOrder::GPipe}) {
                if (m_settings.order.value_or(order) == order && !request.groups.empty()) {
                    request.training = trainingOf(m_settings, m_search.workspace.network(), division, order);
                    tryDepths(request);
                }
            }
        }
    }

    /// The latest first. Of equal plans the first is kept, and a later one has more groups to be polished with.
    [[nodiscard]] std::vector<Staging> take()
    {
        std::ranges::reverse(m_found);
        return std::move(m_found);
    }

private:
    /// The time for a batch that plans must come near. Synchronous ones need only keep up with each other.
    Seconds& paceOf(std::int64_t copies, bool isSynchronous)
    {
        return m_paces.try_emplace({m_keepsSizesApart ? copies : 0, isSynchronous}, Seconds{unlimited}).first->second;
    }

    /// Whether the same plan is as fast with a smaller microbatch, under its own schedule or 1F1B, and so with less
    /// memory.
    [[nodiscard]] bool gainsNothingBySize(const Plan& plan) const
    {
        constexpr double notableGain = 0.995; // Results are shown to three digits.
        const Pipeline& own = required(plan.pipeline);
        return std::ranges::any_of(m_found, [&](const Staging& found) {
            const Pipeline& other = required(found.plan.pipeline);
            const PassOrder order = required(other.training).order;
            const bool isLeaner = other.copies < own.copies &&
                                  (order == required(own.training).order || order == PassOrder::OneForwardOneBackward);
            return isLeaner && other.plannedPeriod * notableGain < own.plannedPeriod && other.stages == own.stages &&
                   found.plan.configuration == plan.configuration && found.plan.shards == plan.shards;
        });
    }

    void keep(Staging staging)
    {
        if (m_prefersSmallSizes && gainsNothingBySize(staging.plan)) {
            return;
        }
        const Pipeline& pipeline = required(staging.plan.pipeline);
        // The planner adds up transfers that the forecast overlaps, and is held to its own measure.
        const Seconds asPlanned{staging.slowestStage * required(pipeline.training).microbatches *
                                staging.request.leastReplicas};
        const double doubt = std::min(staging.doubt, m_mostDoubt);
        for (const bool amongSynchronous : {false, isSynchronous(pipeline)}) {
            Seconds& pace = paceOf(pipeline.copies, amongSynchronous);
            pace = std::min(pace, std::max(pipeline.plannedPeriod, asPlanned) * doubt);
        }
        m_found.push_back(std::move(staging));
    }

    /// Under a flush each further stage adds to the bubble, so ever deeper pipelines must have ever faster stages.
    /// 2BW has no bubble, and with one stage it spends memory to gain next to nothing.
    void tryDepths(StagingRequest request)
    {
        constexpr double worthMoreStages = 0.99; // Half of what a forecast may be off by.
        const auto shardsOf = [](const GroupCosts* costs) { return costs->group->shards(); };
        const int narrowest = request.leastReplicas * shardsOf(std::ranges::min(request.groups, {}, shardsOf));
        const int microbatches = required(request.training).microbatches;
        const bool flushes = required(request.training).order != PassOrder::DoubleBuffered;
        const int most = std::min({m_settings.maxStages.value_or(INT32_MAX), request.deviceOrder->size() / narrowest,
                                   flushes ? INT32_MAX : microbatches});
        for (int tried = 0; tried < most; tried = *request.mostStages) {
            request.mostStages = std::min(std::max(tried + 1, flushes ? tried * 3 / 2 : 2 * tried), most);
            const double periods = static_cast<double>(microbatches + (flushes ? tried : 0)) * request.leastReplicas;
            request.ceiling = std::min(request.ceiling, paceOf(request.copies, flushes).value * m_nearEnough / periods);
            if (auto staging = planStaging(m_search.workspace, m_search.graph, request)) {
                const auto used =
                    static_cast<double>(std::ranges::count_if(staging->plan.configuration, &DesignId::valid));
                if (used < m_search.study.goal.least(metric::accelerators).value_or(0)) {
                    // It can show that the limit binds, but sets no pace to beat.
                    m_found.push_back(std::move(*staging));
                    continue;
                }
                request.ceiling = m_takesAll ? unlimited : staging->slowestStage * worthMoreStages;
                if (flushes || required(staging->plan.pipeline).stages.size() > 1 || m_settings.order || m_takesAll) {
                    keep(std::move(*staging));
                }
            }
        }
    }

    const StageSearch& m_search;
    TrainingSettings m_settings;
    const TrainingTables& m_tables;
    const StagingRequest& m_base;
    std::set<BatchDivision> m_divisions;
    double m_nearEnough;
    double m_mostDoubt;
    bool m_takesAll;
    bool m_keepsSizesApart;
    bool m_prefersSmallSizes;
    std::map<std::pair<std::int64_t, bool>, Seconds> m_paces;
    std::vector<Staging> m_found;
};

} // namespace

std::set<BatchDivision> divisionsFor(const Study& study, int accelerators)
{
    return divisionsOf(trainingSettingsOf(study), *study.network, accelerators, triesEveryMicrobatch(study));
}

std::vector<Staging> sweepTraining(const StageSearch& search, const TrainingTables& tables, const StagingRequest& base,
                                   Breadth breadth)
{
    TrainingSweep sweep(search, tables, base);
    for (const GroupCosts* costs : base.groups) {
        if (costs->group->isConventional) {
            sweep.planWith({costs});
        }
    }
    if (breadth == Breadth::Full && base.groups.size() > 1) {
        sweep.planWith(base.groups);
    }
    if (breadth == Breadth::Full && isSmall(search.study)) {
        sweep.planWith(base.groups, true);
    }
    return sweep.take();
}

} // namespace shardscape
