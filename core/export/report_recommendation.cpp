#include "core/base/format.h"
#include "core/base/text.h"
#include "core/drivers/upgrades/upgrades.h"
#include "core/export/report_sections.h"
#include "core/regimes/pipelined/pipeline_words.h"
#include "core/present/wording.h"

#include <fmt/core.h>

#include <algorithm>

namespace shardscape::report {
namespace {

std::string figureOf(const Metric& metric, const Solution& solution)
{
    return metric.text(metric.value(solution.metrics));
}

std::string leadSentence(const ExportSubject& subject)
{
    const Solution& chosen = *subject.session.selected;
    const Metric& objective = metricOf(subject.session.settings.objective);
    const auto& pipeline = chosen.plan.pipeline;
    std::string text = fmt::format("Use {}{}. {} is {}", designsText(subject.system(), chosen.plan),
                                   pipeline ? " (" + describePipeline(subject.network(), *pipeline) + ")" : "",
                                   objective.label, figureOf(objective, chosen));
    if (const auto rival = referenceOf(subject.session); rival && objective.value(rival->plan->metrics) > 0) {
        text += fmt::format(", against {} for {}{}", figureOf(objective, *rival->plan),
                            subject.session.chosenSnapshot ? "" : "the ", rival->name);
    }
    if (&objective != &metricOf(Objective::Latency)) {
        text += ", at a latency of " + toText(chosen.metrics.latency);
    }
    if (const auto& serving = chosen.metrics.serving) {
        text += fmt::format(". The first token comes after {}, and then one every {}", toText(serving->firstToken),
                            toText(serving->perToken));
    }
    return text + ".";
}

std::vector<Tile> headlineTiles(const ExportSubject& subject)
{
    const auto rival = referenceOf(subject.session);
    std::vector<Tile> tiles;
    for (const Metric* metric : subject.metricsInUse()) {
        const double value = metric->value(subject.schedule->metrics());
        const double reference = rival ? metric->value(rival->plan->metrics) : 0;
        Tile tile{std::string(metric->label), metric->text(value)};
        if (reference > 0) {
            tile.note = changeText(value, reference) + (looksTheSame(value, reference) ? " as " : " vs ") + rival->name;
            tile.tone = toneOf(*metric, value, reference);
        }
        if (value > 0) {
            tiles.push_back(std::move(tile));
        }
    }
    return tiles;
}

std::string whyThisPlan(const ExportSubject& subject)
{
    const Session& session = subject.session;
    const Metric& objective = metricOf(session.settings.objective);
    std::vector<std::string> limits;
    for (const Budget& budget : budgetsOf(session.settings)) {
        limits.push_back(
            fmt::format("{} at most {}", lowered(budget.metric->label), budget.metric->text(budget.limit)));
    }
    const std::string within = limits.empty() ? "" : " with " + listed(limits, "and");
    const std::string aim = fmt::format("the {} {}{} that the search found{}",
                                        objective.lowerIsBetter ? "lowest" : "highest", lowered(objective.label),
                                        session.mix.companions.empty() ? "" : ", weighted over the networks,", within);
    const std::size_t pins = session.settings.pins.size();
    const std::string pinned = pins == 0 ? "" : " The user fixed the place of " + countText(pins, "layer") + ".";
    if (session.selected == session.result.best) {
        return "It has " + aim + "." + pinned;
    }
    const std::string chosen = session.settings.budgets.allow(session.selected->metrics)
                                   ? "The user selected it. "
                                   : "The user selected it, and it is over budget. ";
    if (!session.result.best) {
        return chosen + "The search found no plan" + within + "." + pinned;
    }
    return fmt::format("{}{} is {}, on {}.{}", chosen, asSentenceStart(aim), figureOf(objective, *session.result.best),
                       designsText(subject.systemOf(*session.result.best), session.result.best->plan), pinned);
}

/// In a steady state, whatever is busiest sets the pace.
std::string whatLimitsThePipeline(const Schedule& schedule)
{
    const std::vector<StageSummary>& stages = schedule.pipeline->stages;
    const auto busiest = std::ranges::max_element(stages, {}, &StageSummary::busyShare);
    const LinkLoad link = std::ranges::max(linkLoads(schedule), {}, &LinkLoad::utilisation);
    const auto& nodes = schedule.system().nodes;
    return fmt::format(
        "{} computes for {} of the time. The busiest link, {} → {}, is loaded for {} of the simulated run.",
        stages.size() == 1 ? "The one stage" : fmt::format("Stage {}, the busiest,", busiest - stages.begin() + 1),
        shareText(busiest->busyShare), nodes[link.from].name, nodes[link.to].name, shareText(link.utilisation));
}

std::string whatLimitsIt(const Schedule& schedule)
{

    std::vector<std::string> shares;
    for (const Bottleneck& cause : schedule.bottlenecks) {
        if (shares.empty() || schedule.shareOf(cause) > 0.02) {
            shares.push_back(fmt::format("{} ({})", cause.name, shareText(schedule.shareOf(cause))));
        }
    }
    return "The critical path goes to " + listed(shares, "and") + ".";
}

std::string roomLeft(const Session& session)
{
    const SearchResult& result = session.result;
    std::string text = fmt::format(
        "No plan on {} can take less than {}",
        result.counts ? "any hardware of the front" : "this system, with any choice of designs,", toText(result.floor));
    if (session.settings.objective == Objective::Latency) {
        const double gap = std::max(0.0, 1 - result.floor / session.selected->metrics.latency);
        text += fmt::format(", so none could save more than {} of the latency", shareText(gap));
    }
    return text + (result.provenOptimal ? ". The search proved the step model's optimum in its core space."
                                        : ". The search did not prove an optimum.");
}

/// The best plan of the front that saves a quarter or more of the hardware's cost.
std::optional<std::string> cheaperChoice(const ExportSubject& subject)
{
    const Metric* cost = subject.naturalAxes().x;
    const Metric* merit = subject.naturalAxes().y;
    const Metrics& chosen = subject.schedule->metrics();
    SolutionPtr cheaper;
    for (const SolutionPtr& plan : subject.session.result.front) {
        if (cost->value(plan->metrics) <= 0.7501 * cost->value(chosen) &&
            (!cheaper || toneOf(*merit, merit->value(plan->metrics), merit->value(cheaper->metrics)) == Tone::Better)) {
            cheaper = plan;
        }
    }
    if (!cheaper || cost->value(chosen) <= 0 || merit->value(chosen) <= 0) {
        return std::nullopt;
    }
    const auto compared = [&](const Metric& metric) {
        return fmt::format("{} is {}, at {}", lowered(metric.label),
                           comparisonText(metric.value(cheaper->metrics), metric.value(chosen)),
                           figureOf(metric, *cheaper));
    };
    return fmt::format("With {} (plan {}), {}, and {}.{}", designsText(subject.systemOf(*cheaper), cheaper->plan),
                       subject.numberOf(cheaper).value(), compared(*cost), compared(*merit),
                       subject.session.settings.budgets.allow(cheaper->metrics) ? "" : " That is over budget.");
}

} // namespace

Section recommendationSection(const ExportSubject& subject)
{
    std::vector<Fact> facts;
    facts.push_back({"Why this plan", whyThisPlan(subject)});
    if (subject.session.searchState == SearchState::Stopped) {
        facts.push_back({"Unfinished", "The search had not run to its end, so it might have found better plans."});
    }
    if (subject.schedule->pipeline) {
        facts.push_back({"What limits it", whatLimitsThePipeline(*subject.schedule)});
    } else {
        facts.push_back({"What limits it", whatLimitsIt(*subject.schedule)});
        facts.push_back({"The bound", roomLeft(subject.session)});
    }
    if (const auto cheaper = cheaperChoice(subject)) {
        facts.push_back({"A cheaper choice", *cheaper});
    }
    if (!assumedFigures(*subject.schedule).empty()) {
        facts.push_back({"Take care", "The system leaves some energies or areas to defaults, which rank designs but "
                                      "don't predict silicon. They are listed under Assumptions."});
    }
    Section section{"Recommendation"};
    section.blocks.emplace_back(Paragraph{leadSentence(subject), true});
    section.blocks.emplace_back(headlineTiles(subject));
    section.blocks.emplace_back(std::move(facts));
    return section;
}

} // namespace shardscape::report
