#include "core/profiles/profile_text.h"

#include "core/base/format.h"

#include <fmt/core.h>

#include <algorithm>

namespace shardscape {

std::string machineText(const Profile& profile)
{
    const std::string devices = fmt::format("{} x {}", profile.devices, toText(profile.memory));
    if (const auto* piper = std::get_if<PiperCosts>(&profile.costs)) {
        return fmt::format("{} at {}, with {} microbatches in a batch", devices,
                           toText(BytesPerSecond{piper->bandwidth}), piper->microbatches);
    }
    const int cpus = std::get<PlacementCosts>(profile.costs).cpus;
    return fmt::format("{} and {} CPU{}", devices, cpus, cpus == 1 ? "" : "s");
}

std::string verdictText(const ProfilePlan& plan)
{
    if (plan.stages.empty()) {
        return fmt::format("No plan fits: {}.", plan.rejection);
    }
    return fmt::format("The time per sample is {:.9g}, in the profile's unit. That is {}proven optimal.",
                       plan.timePerSample(), plan.provenOptimal ? "" : "not ");
}

std::string devicesText(const ProfileStage& stage)
{
    if (stage.replicas > 1 && stage.shards > 1) {
        return fmt::format("{} replicas x {} shards", stage.replicas, stage.shards);
    }
    if (stage.replicas > 1 || stage.shards > 1) {
        return fmt::format("{} {}", stage.replicas * stage.shards, stage.shards > 1 ? "shards" : "replicas");
    }
    return stage.onCpu ? "CPU" : "1 accelerator";
}

std::string idsText(const Profile& profile, const std::vector<int>& nodes)
{
    std::vector<std::int64_t> ids;
    std::ranges::transform(nodes, std::back_inserter(ids), [&](int node) { return profile.nodes[node].id; });
    std::ranges::sort(ids);
    std::string text;
    for (auto first = ids.begin(); first != ids.end();) {
        const auto gap = std::adjacent_find(first, ids.end(), [](auto id, auto next) { return next != id + 1; });
        const auto last = gap == ids.end() ? gap - 1 : gap;
        text += fmt::format("{}{}{}", text.empty() ? "" : ", ", *first, last > first ? fmt::format("-{}", *last) : "");
        first = last + 1;
    }
    return text;
}

std::map<std::string, std::vector<int>> nodesByWay(const Profile& profile, const ProfileStage& stage)
{
    const auto* piper = std::get_if<PiperCosts>(&profile.costs);
    std::map<std::string, std::vector<int>> lists;
    for (std::size_t at = 0; at < stage.nodes.size(); ++at) {
        const int node = stage.nodes[at];
        lists[piper != nullptr ? piper->ways[node].at(stage.shards)[stage.ways[at]].name : ""].push_back(node);
    }
    return lists;
}

} // namespace shardscape
