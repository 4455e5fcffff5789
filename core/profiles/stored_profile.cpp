// The part of profile_file.h that writes a profile, in its own published format.

#include "core/profiles/profile_file.h"

#include <set>

namespace shardscape {
namespace {

void writePlacementNode(JsonWriter& json, const PlacementCosts::Node& node)
{
    json.field("fpgaLatency", node.acceleratorTime).field("cpuLatency", node.cpuTime).field("size", node.size.value);
    json.field("supportedOnFpga", node.supported).field("isBackwardNode", node.backward);
    if (node.colourClass) {
        json.field("colorClass", *node.colourClass);
    }
}

void writePiperWay(JsonWriter& json, const Profile& profile, const PiperCosts::Way& way, const std::set<int>& before)
{
    json.beginObject().field("id", way.name).field("timePerSample", way.time).field("parameterSize", way.weights.value);
    json.field("memoryUsageA", way.memoryPerMicrobatch.value).field("memoryUsageB", way.fixedMemory.value);
    for (const bool forward : {true, false}) {
        json.key(forward ? "syncTimeFw" : "syncTimeBw").beginObject();
        for (const auto& [neighbour, bytes] : way.syncBytes) {
            if (before.contains(neighbour) == forward) {
                json.field(std::to_string(profile.nodes[neighbour].id), bytes.value);
            }
        }
        json.end();
    }
    json.end();
}

void writeProfileNodes(JsonWriter& json, const Profile& profile)
{
    std::vector<std::set<int>> predecessors(profile.nodes.size());
    for (const ProfileEdge& edge : profile.edges) {
        predecessors[edge.target].insert(edge.source);
    }
    json.beginArray(JsonWriter::Layout::LinePerItem);
    for (std::size_t node = 0; node < profile.nodes.size(); ++node) {
        json.beginObject().field("id", profile.nodes[node].id).field("name", profile.nodes[node].name);
        if (const auto* piper = std::get_if<PiperCosts>(&profile.costs)) {
            json.key("TMPCs").beginObject();
            for (const auto& [degree, ways] : piper->ways[node]) {
                json.key(std::to_string(degree)).beginArray();
                for (const PiperCosts::Way& way : ways) {
                    writePiperWay(json, profile, way, predecessors[node]);
                }
                json.end();
            }
            json.end();
        } else {
            writePlacementNode(json, std::get<PlacementCosts>(profile.costs).nodes[node]);
        }
        json.end();
    }
    json.end();
}

} // namespace

void writeProfile(JsonWriter& json, const Profile& profile)
{
    const auto* piper = std::get_if<PiperCosts>(&profile.costs);
    json.beginObject(JsonWriter::Layout::LinePerItem);
    if (!profile.name.empty()) {
        json.field("name", profile.name);
    }
    if (piper != nullptr) {
        json.field("maxDevices", profile.devices).field("maxMemoryPerDevice", profile.memory.value);
        json.field("bandwidth", piper->bandwidth).field("mbsInBatch", piper->microbatches);
    } else {
        json.field("maxFPGAs", profile.devices).field("maxSizePerFPGA", profile.memory.value);
        json.field("maxCPUs", std::get<PlacementCosts>(profile.costs).cpus);
    }
    writeProfileNodes(json.key("nodes"), profile);
    json.key("edges").beginArray(JsonWriter::Layout::LinePerItem);
    for (const ProfileEdge& edge : profile.edges) {
        json.beginObject()
            .field("sourceId", profile.nodes[edge.source].id)
            .field("destId", profile.nodes[edge.target].id);
        json.field(piper != nullptr ? "communicationCost" : "cost", edge.cost).end();
    }
    json.end().end();
}

} // namespace shardscape
