#include "app/commands.h"
#include "app/interrupt.h"
#include "app/terminal.h"
#include "core/base/file.h"
#include "core/base/format.h"
#include "core/base/text.h"
#include "core/profiles/profile_file.h"
#include "core/profiles/profile_text.h"

#include <fmt/core.h>

namespace shardscape {
namespace {

std::string profileStagesText(const Profile& profile, const ProfilePlan& plan)
{
    const bool isPiper = std::holds_alternative<PiperCosts>(profile.costs);
    const auto time = [](double value) { return fmt::format("{:.6g}", value); };
    Table table("llrrrrrrr");
    table.add({"Stage", "Runs on", "Nodes", "Load", "Compute", "Transfers", "Memory", isPiper ? "All-reduce" : "",
               isPiper ? "Keeps" : ""});
    std::string members;
    int number = 0;
    for (const ProfileStage& stage : plan.stages) {
        table.add({std::to_string(++number), devicesText(stage), std::to_string(stage.nodes.size()), time(stage.time()),
                   time(stage.compute), time(stage.transfers), stage.onCpu ? "-" : toText(stage.memory),
                   isPiper ? time(stage.allReduce) : "", isPiper ? std::to_string(stage.microbatchesKept) : ""});
        for (const auto& [way, nodes] : nodesByWay(profile, stage)) {
            members += fmt::format("Stage {}{}: {}\n", number, way.empty() ? "" : ", " + printable(way),
                                   idsText(profile, nodes));
        }
    }
    Table totals("ll");
    totals.add({"Time per sample", fmt::format("{:.9g}, in the profile's unit; {}", plan.timePerSample(),
                                               plan.provenOptimal ? "proven optimal" : "not proven optimal")});
    totals.add({"Search", toText(plan.elapsed)});
    return fmt::format("{}\n{}\n{} on {}\n{}", members, table.text(), printable(profile.name), machineText(profile),
                       totals.text());
}

} // namespace

ExitStatus runPipeline(const Arguments& arguments)
{
    const InterruptWatch interrupt;
    auto [profile, warnings] = readProfile(arguments.input, arguments.profile);
    printWarnings(warnings);
    const ProfilePlan plan = planProfile(profile, {.stop = interrupt.token()});
    if (plan.stages.empty()) {
        printError(fmt::format("{}: no feasible plan: {}", displayName(arguments.input), printable(plan.rejection)));
        return ExitStatus::Failed;
    }
    if (!plan.provenOptimal) {
        warnings.emplace_back(interrupt.token().stop_requested()
                                  ? "the search was interrupted, so this is only what it had found so far"
                                  : "the profile has too many plans to try them all, so a faster one may exist");
        printWarnings({warnings.back()});
    }
    if (arguments.json) {
        JsonWriter json = resultWriter();
        writeProfilePlan(json, profile, plan, warnings);
        json.finish();
    } else {
        printResult(profileStagesText(profile, plan));
    }
    return ExitStatus::Done;
}

} // namespace shardscape
