#include "core/io/sessions/plan_json.h"

#include "core/base/keywords.h"
#include "core/hardware/faults.h"
#include "core/io/sessions/codesign_json.h"
#include "core/regimes/pipelined/pipeline_json.h"

namespace shardscape {
namespace {

constexpr std::array<std::pair<std::string_view, bool Shard::*>, 3> shardFlags{
    {{"streamed", &Shard::streamed},
     {"weights_on_chip", &Shard::weightsOnChip},
     {"output_on_chip", &Shard::outputOnChip}}};

void writeShard(JsonWriter& json, const Layer& layer, const Shard& shard, std::size_t deviceSet)
{
    json.beginObject().field("layer", layer.name).field("device_set", deviceSet);
    writeJson(json.key("split"), shard.split);
    if (!shard.cuts.empty()) {
        json.key("cuts").list(shard.cuts);
    }
    if (shard.sharing != Sharing::None) {
        json.field("shared", keywordOf(shard.sharing, sharingKeywords));
    }
    if (shard.reduction != Reduction::Direct) {
        json.field("reduction", keywordOf(shard.reduction, reductionKeywords));
    }
    if (shard.reductionGroup != 0) {
        json.field("reduction_group", shard.reductionGroup);
    }
    for (const auto& [key, flag] : shardFlags) {
        if (shard.*flag) {
            json.field(key, true);
        }
    }
    json.end();
}

Shard shardFromJson(const JsonValue& value, const Layer& layer, const std::vector<std::vector<NodeId>>& deviceSets)
{
    JsonObject object = value.object();
    if (const JsonValue name = object.at("layer"); name.text() != layer.name) {
        name.fail(fmt::format("expected {}, the network's layer at this position", inQuotes(layer.name)));
    }
    Shard shard{.devices = deviceSets[object.at("device_set").integer(0, std::ssize(deviceSets) - 1)],
                .split = splitFromJson(object.at("split"))};
    for (const JsonValue& cut : object.listAt("cuts")) {
        shard.cuts.push_back(cut.integer(0, INT64_MAX));
    }
    if (const auto shared = object.find("shared")) {
        shard.sharing = shared->choiceOf<Sharing>(sharingKeywords);
    }
    if (const auto reduction = object.find("reduction")) {
        shard.reduction = reduction->choiceOf<Reduction>(reductionKeywords);
    }
    shard.reductionGroup = static_cast<int>(object.integerOr("reduction_group", 0, 0, maxNodes));
    for (const auto& [key, flag] : shardFlags) {
        const auto stated = object.find(key);
        shard.*flag = stated && stated->boolean();
    }
    object.warnOfUnknownKeys();
    return shard;
}

} // namespace

ServingMetrics servingFromFigures(const std::function<JsonValue(std::string_view key)>& at)
{
    return {.firstToken = {at("time_to_first_token_s").nonNegativeNumber()},
            .perToken = {at("time_per_token_s").nonNegativeNumber()},
            .tokensPerSecond = at("tokens_per_s").nonNegativeNumber(),
            .largestBatch = at("largest_batch").nonNegativeNumber()};
}

Metrics metricsFromFigures(const std::function<JsonValue(std::string_view key)>& at)
{
    const auto figure = [&](std::string_view key) { return at(key).nonNegativeNumber(); };
    return {.latency = {figure("latency_s")},
            .throughput = figure("throughput_per_s"),
            .energy = {figure("energy_j")},
            .power = {figure("power_w")},
            .area = {figure("area_mm2")},
            .price = {figure("price")},
            .peakMemory = {figure("peak_memory_bytes")},
            .accelerators = static_cast<int>(at("accelerators").integer(0, maxNodes))};
}

Metrics metricsFromJson(const JsonValue& value)
{
    JsonObject figures = value.object();
    Metrics metrics = metricsFromFigures([&](std::string_view key) { return figures.at(key); });
    if (const auto served = figures.find("serving")) {
        JsonObject serving = served->object();
        metrics.serving = servingFromFigures([&](std::string_view key) { return serving.at(key); });
    }
    return metrics;
}

void writeJson(JsonWriter& json, const Split& split)
{
    json.beginObject();
    for (const Loop loop : allLoops) {
        if (split[loop] != 1) {
            json.field(loopName(loop), split[loop]);
        }
    }
    json.end();
}

Split splitFromJson(const JsonValue& value)
{
    JsonObject object = value.object();
    Split split;
    for (const Loop loop : allLoops) {
        split[loop] = static_cast<int>(object.integerOr(loopName(loop), 1, 1, maxNodes));
    }
    object.warnOfUnknownKeys();
    return split;
}

void writeJson(JsonWriter& json, const System& system, const Configuration& configuration)
{
    json.beginObject();
    for (const NodeId node : configuration.ids()) {
        if (configuration[node].valid()) {
            json.field(system.nodes[node].name, system.designs[configuration[node]].name);
        }
    }
    json.end();
}

void writeMetricFields(JsonWriter& json, const Metrics& metrics)
{
    for (const Metric& metric : commonMetrics()) {
        json.field(metric.key, metric.value(metrics));
    }
    if (metrics.serving) {
        json.key("serving").beginObject();
        for (const Metric& metric : servingMetrics()) {
            json.field(metric.key, metric.value(metrics));
        }
        json.end();
    }
}

void writeConfigurationFields(JsonWriter& json, const System& system, const Configuration& configuration)
{
    writeJson(json.key("configuration"), system, configuration);
    if (!configuration.parts.empty()) {
        json.key("parts").beginObject();
        for (const auto& [socket, part] : configuration.parts) {
            json.field(system.nodes[socket].name, system.parts[part].name);
        }
        json.end();
    }
}

void writeJson(JsonWriter& json, const Network& network, const System& system, const Solution& solution)
{
    constexpr auto lines = JsonWriter::Layout::LinePerItem;
    json.beginObject(lines).key("metrics").beginObject();
    writeMetricFields(json, solution.metrics);
    json.end().field("step_latency_s", solution.stepLatency.value);
    if (solution.hardware) {
        writeJson(json.key("blueprint"), *solution.hardware);
    }
    writeConfigurationFields(json, system, solution.plan.configuration);

    // A thousand layers may share one set of a thousand accelerators, so each set is written once.
    std::map<std::vector<NodeId>, std::size_t> deviceSets;
    json.key("device_sets").beginArray(lines);
    for (const Shard& shard : solution.plan.shards) {
        if (deviceSets.try_emplace(shard.devices, deviceSets.size()).second) {
            json.list(shard.devices, [&](NodeId node) { return system.nodes[node].name; });
        }
    }
    json.end().key("shards").beginArray(lines);
    for (const LayerId layer : network.layers.ids()) {
        const Shard& shard = solution.plan.shards[layer];
        writeShard(json, network.layers[layer], shard, deviceSets.at(shard.devices));
    }
    json.end();
    if (solution.plan.pipeline) {
        writeJson(json.key("pipeline"), system, *solution.plan.pipeline);
    }
    json.end();
}

SolutionReader::SolutionReader(const Network& network, const System& system)
    : m_network(network), m_system(system), m_nodes(system.nodes, "node"), m_designs(system.designs, "design")
{
}

Solution SolutionReader::read(const JsonValue& value) const
{
    JsonObject object = value.object();
    const auto stored = object.find("blueprint");
    if (!stored) {
        return readPlan(object);
    }
    const auto hardware = std::make_shared<const ChosenHardware>(chosenHardwareFromJson(*stored));
    Solution solution = SolutionReader(m_network, *hardware->system).readPlan(object);
    solution.hardware = hardware;
    return solution;
}

Solution SolutionReader::readPlan(JsonObject& object) const
{
    const JsonValue& value = object.value();
    JsonObject figures = object.at("metrics").object();
    Solution solution{.metrics = metricsFromFigures([&](std::string_view key) { return figures.at(key); }),
                      .stepLatency = {object.at("step_latency_s").nonNegativeNumber()}};
    if (m_network.serving) {
        JsonObject serving = figures.at("serving").object();
        solution.metrics.serving = servingFromFigures([&](std::string_view key) { return serving.at(key); });
    }
    Plan& plan = solution.plan;
    plan.configuration.resize(m_system.nodes.size());
    for (const JsonValue& design : object.at("configuration").members()) {
        plan.configuration[m_nodes.resolve(std::string(design.key()), design)] = m_designs.resolve(design);
    }
    if (const auto parts = object.find("parts")) {
        const NameIndex partNames(m_system.parts, "part");
        for (const JsonValue& part : parts->members()) {
            plan.configuration.parts[m_nodes.resolve(std::string(part.key()), part)] = partNames.resolve(part);
        }
    }
    std::vector<std::vector<NodeId>> deviceSets;
    for (const JsonValue& names : object.at("device_sets").elements()) {
        auto& devices = deviceSets.emplace_back();
        for (const JsonValue& name : names.elements()) {
            devices.push_back(m_nodes.resolve(name));
        }
        if (devices.size() > m_system.nodes.size()) {
            names.fail("has more devices than the system has nodes");
        }
    }
    const auto shards = object.at("shards").elements();
    if (shards.size() != m_network.layers.size()) {
        value.fail(fmt::format("has {} shards for {} layers", shards.size(), m_network.layers.size()));
    }
    for (const LayerId layer : m_network.layers.ids()) {
        plan.shards.add(shardFromJson(shards[layer.index()], m_network.layers[layer], deviceSets));
    }
    if (const auto fault = findPlanFault(m_network, m_system, plan)) {
        value.fail("is not a valid plan: " + printable(*fault));
    }
    if (const auto pipeline = object.find("pipeline")) {
        readPipeline(*pipeline, m_network, m_system, m_nodes, plan);
    }
    object.warnOfUnknownKeys();
    return solution;
}

} // namespace shardscape
