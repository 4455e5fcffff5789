#include "app/map_text.h"

#include "app/terminal.h"
#include "core/base/format.h"
#include "core/base/keywords.h"
#include "core/base/text.h"
#include "core/present/codesign_words.h"
#include "core/regimes/pipelined/pipeline_words.h"
#include "core/present/wording.h"

#include <fmt/core.h>

namespace shardscape {
namespace {

std::string shardNotes(const Shard& shard)
{
    std::string notes;
    const auto note = [&](bool applies, const std::string& text) {
        notes += applies ? (notes.empty() ? "" : ", ") + text : "";
    };
    note(!shard.cuts.empty(), "uneven parts");
    note(shard.sharing != Sharing::None, fmt::format("shared {}", keywordOf(shard.sharing, sharingKeywords)));
    note(shard.reduction != Reduction::Direct,
         fmt::format("{} reduction", keywordOf(shard.reduction, reductionKeywords)));
    note(shard.streamed, "streamed weights");
    note(shard.weightsOnChip || shard.outputOnChip,
         !shard.outputOnChip ? "weights on chip" : (shard.weightsOnChip ? "all on chip" : "output on chip"));
    return notes;
}

std::string layersText(const Session& session)
{
    Table table("lllll");
    table.add({"Layer", "Operator", "Split", "Accelerators"});
    for (const LayerId id : session.network->layers.ids()) {
        const Layer& layer = session.network->layers[id];
        const Shard& shard = session.selected->plan.shards[id];
        if (!layer.isBoundary()) {
            table.add({layer.name, layer.op, toText(shard.split), toText(*session.selectedSystem(), shard.devices),
                       shardNotes(shard)});
        }
    }
    return table.text();
}

std::string frontText(const Session& session)
{
    constexpr std::size_t mostRows = 12;
    const auto& front = session.result.front;
    const bool priced =
        std::ranges::any_of(front, [](const SolutionPtr& plan) { return plan->metrics.price.value > 0; });
    const std::size_t every = (front.size() + mostRows - 1) / mostRows;
    const bool pipelined = session.selected->plan.pipeline.has_value();
    Table table("lrrrrrll");
    table.add({"", "Latency", pipelined ? "Throughput" : "", "Energy", "Area", priced ? "Price" : "", "Designs",
               pipelined ? "Pipeline" : ""});
    for (std::size_t row = 0; row < front.size(); ++row) {
        const Solution& solution = *front[row];
        const bool selected = front[row] == session.selected;
        std::string designs;
        for (const auto& [design, nodes] : nodesByFitting(solution.plan)) {
            designs += fmt::format("{}{} x {}",
                                   designs.empty()     ? ""
                                   : solution.hardware ? " + "
                                                       : ", ",
                                   nodes.size(), toText(*solution.systemOr(session.system), design));
        }
        if (row % every == 0 || selected) {
            const Metrics& metrics = solution.metrics;
            table.add({selected ? "*" : "", toText(metrics.latency),
                       pipelined ? threeDigits(metrics.throughput) + " /s" : "", toText(metrics.energy),
                       toText(metrics.area), priced ? threeDigits(metrics.price.value) : "", designs,
                       solution.plan.pipeline ? describePipeline(*session.network, *solution.plan.pipeline) : ""});
        }
    }
    return fmt::format("Pareto front: {} plans{}\n{}", front.size(), every > 1 ? " (--json lists them all)" : "",
                       table.text());
}

/// With an empty line after it.
std::string textOf(const TextTable& words)
{
    Table table(std::string(words.textColumns, 'l') + std::string(words.rows.front().size() - words.textColumns, 'r'));
    std::ranges::for_each(words.rows, [&](const std::vector<std::string>& row) { table.add(row); });
    return table.text() + "\n";
}

std::string coDesignText(const Session& session)
{
    const auto members = membersOf(*session.network, session.mix, *session.selected, session.result.dedicated);
    return countsText(*session.result.counts) + "\n\n" + textOf(chipTable(*session.selectedSystem())) +
           (members.empty() ? "" : textOf(mixTable(members, session.settings.objective)));
}

/// How the latency compares with the step model, the floor and the comparators.
void addYardsticks(const Session& session, Table& table)
{
    const Solution& solution = *session.selected;
    const SearchResult& result = session.result;
    const Seconds latency = solution.metrics.latency;
    table.add({"Step model", toText(solution.stepLatency) + (result.provenOptimal
                                                                 ? "; the search proved the optimum of its core space"
                                                                 : "; not proven optimal")});
    table.add({"Floor", fmt::format("{}; the gap to it is {} of the latency", toText(result.floor),
                                    asPercent(1 - result.floor / latency))});
    for (const auto& [method, other] : result.comparators) {
        if (other && method != session.settings.method) {
            const double cut = 1 - latency / other->metrics.latency;
            table.add({fmt::format("Against {}", keywordOf(method, methodKeywords)),
                       fmt::format("{}; this plan takes {} {}", toText(other->metrics.latency),
                                   asPercent(std::abs(cut)), cut < 0 ? "more" : "less")});
        }
    }
}

std::string totalsText(const Session& session, const std::optional<PipelineSummary>& pipeline)
{
    const Solution& solution = *session.selected;
    const SearchResult& result = session.result;
    Table table("ll");
    for (const auto& metrics : {servingMetrics(), commonMetrics()}) {
        for (const Metric& metric : metrics) {
            if (const double value = metric.value(solution.metrics); value > 0) {
                table.add({std::string(metric.label), metric.text(value)});
            }
        }
    }
    for (const auto& [design, nodes] : nodesByFitting(solution.plan)) {
        table.add({"  " + toText(*session.selectedSystem(), design), toText(*session.selectedSystem(), nodes)});
    }
    if (pipeline) {
        for (const auto& [topic, text] : pipelineFacts(*session.network, *solution.plan.pipeline, *pipeline)) {
            table.add({topic, text});
        }
    } else {
        addYardsticks(session, table);
    }
    table.add({"Search", fmt::format("{}, method {}", toText(result.elapsed),
                                     keywordOf(session.settings.method, methodKeywords))});
    const std::string& system = session.system->name;
    return printable(session.network->name + (system.empty() ? "" : " on " + system)) + "\n" + table.text();
}

} // namespace

std::string mappingText(const Session& session)
{
    std::optional<PipelineSummary> pipeline;
    if (const Plan& plan = session.selected->plan; plan.pipeline) {
        pipeline = summarisePipeline(*session.network, plan,
                                     evaluate(*session.network, Fabric(session.selectedSystem()), plan));
    }
    return layersText(session) + "\n" +
           (pipeline
                ? textOf(stageTable(*session.network, *session.selectedSystem(), session.selected->plan, *pipeline))
                : "") +
           (session.result.front.size() > 1 ? frontText(session) + "\n" : "") +
           (session.result.counts ? coDesignText(session) : "") + totalsText(session, pipeline);
}

} // namespace shardscape
