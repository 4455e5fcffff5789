#include "core/profiles/profile_file.h"

namespace shardscape {
namespace {

void writeProfileStage(JsonWriter& json, const Profile& profile, const ProfileStage& stage)
{
    json.beginObject()
        .field("device", stage.onCpu ? "cpu" : "accelerator")
        .field("time", stage.time())
        .field("memory_bytes", stage.memory.value)
        .field("compute_time", stage.compute)
        .field("transfer_time", stage.transfers)
        .field("all_reduce_time", stage.allReduce)
        .field("data_parallel", stage.replicas)
        .field("tensor_parallel", stage.shards);
    json.key("nodes").list(stage.nodes, [&](int node) { return profile.nodes[node].id; });
    if (const auto* piper = std::get_if<PiperCosts>(&profile.costs)) {
        json.field("microbatches_kept", stage.microbatchesKept);
        json.key("way_positions").list(stage.ways);
        json.key("ways").beginArray();
        for (std::size_t at = 0; at < stage.nodes.size(); ++at) {
            json.value(piper->ways[stage.nodes[at]].at(stage.shards)[stage.ways[at]].name);
        }
        json.end();
    }
    json.end();
}

} // namespace

void writeProfilePlan(JsonWriter& json, const Profile& profile, const ProfilePlan& plan,
                      const std::vector<std::string>& warnings)
{
    const auto* piper = std::get_if<PiperCosts>(&profile.costs);
    json.beginObject(JsonWriter::Layout::LinePerItem)
        .field("profile", profile.name)
        .field("kind", piper != nullptr ? "piper" : "placement")
        .field("devices", profile.devices)
        .field("device_memory_bytes", profile.memory.value);
    if (piper != nullptr) {
        json.field("microbatches", piper->microbatches).field("bandwidth", piper->bandwidth);
    } else {
        json.field("cpus", std::get<PlacementCosts>(profile.costs).cpus);
    }
    json.field("time_per_sample", plan.timePerSample())
        .field("proven_optimal", plan.provenOptimal)
        .field("search_s", plan.elapsed.value);
    json.key("stages").beginArray(JsonWriter::Layout::LinePerItem);
    for (const ProfileStage& stage : plan.stages) {
        writeProfileStage(json, profile, stage);
    }
    json.end().key("warnings").list(warnings).end();
}

} // namespace shardscape
