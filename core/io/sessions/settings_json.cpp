#include "core/io/sessions/settings_json.h"

#include "core/base/keywords.h"
#include "core/regimes/pipelined/pipeline_json.h"
#include "core/io/sessions/plan_json.h"

#include <charconv>

namespace shardscape {
namespace {

/// Calls `visit(key, limit)` for each of the budgets that have a unit.
template <typename MaybeConstBudgets, typename Visit>
void forEachBudget(MaybeConstBudgets& budgets, const Visit& visit)
{
    visit("latency_s", budgets.latency);
    visit("area_mm2", budgets.area);
    visit("power_w", budgets.power);
    visit("price", budgets.price);
}

constexpr std::array<std::pair<std::string_view, std::optional<int> NetworkOptions::*>, 4> separateWidths{
    {{"activation_bits", &NetworkOptions::activationBits},
     {"weight_bits", &NetworkOptions::weightBits},
     {"partial_sum_bits", &NetworkOptions::partialSumBits},
     {"cache_bits", &NetworkOptions::cacheBits}}};

Pin pinFromJson(const JsonValue& value)
{
    JsonObject object = value.object();
    Pin pin{.split = splitFromJson(object.at("split")),
            .sharing = object.at("shared").choiceOf<Sharing>(sharingKeywords)};
    for (const JsonValue& device : object.at("devices").elements()) {
        pin.devices.push_back(device.name());
    }
    object.warnOfUnknownKeys();
    return pin;
}

} // namespace

void writeNetworkOptions(JsonWriter& json, const NetworkOptions& options)
{
    json.beginObject().field("bits", options.bits);
    if (options.batch) {
        json.field("batch", *options.batch);
    }
    for (const auto& [key, width] : separateWidths) {
        if (options.*width) {
            json.field(key, *(options.*width));
        }
    }
    if (options.fuseAttention) {
        json.field("fuse_attention", true);
    }
    if (options.serving) {
        json.field("prompt_tokens", options.serving->prompt).field("output_tokens", options.serving->output);
    }
    json.key("dims").beginObject();
    for (const auto& [name, size] : options.dims) {
        json.field(name, size);
    }
    json.end().key("shapes").beginObject();
    for (const auto& [name, shape] : options.shapes) {
        json.key(name).list(shape);
    }
    json.end().end();
}

NetworkOptions networkOptionsFromJson(const JsonValue& value)
{
    JsonObject object = value.object();
    NetworkOptions options{.bits = static_cast<int>(object.integerOr("bits", NetworkOptions().bits, 1, 64))};
    if (const auto batch = object.find("batch")) {
        options.batch = batch->integer(1, INT64_MAX);
    }
    for (const auto& [key, width] : separateWidths) {
        if (const auto bits = object.find(key)) {
            options.*width = static_cast<int>(bits->integer(1, 64));
        }
    }
    if (const auto fuse = object.find("fuse_attention")) {
        options.fuseAttention = fuse->boolean();
    }
    if (const auto prompt = object.find("prompt_tokens")) {
        options.serving = {prompt->integer(2, INT32_MAX), object.at("output_tokens").integer(1, INT32_MAX)};
    }
    const auto membersAt = [&](std::string_view key) {
        const auto found = object.find(key);
        return found ? found->members() : std::vector<JsonValue>();
    };
    for (const JsonValue& size : membersAt("dims")) {
        options.dims.emplace(size.key(), size.integer(0, INT64_MAX));
    }
    for (const JsonValue& sizes : membersAt("shapes")) {
        Shape& shape = options.shapes[std::string(sizes.key())];
        for (const JsonValue& size : sizes.elements()) {
            shape.push_back(size.integer(0, INT64_MAX));
        }
    }
    object.warnOfUnknownKeys();
    return options;
}

void writeSettings(JsonWriter& json, const SolverSettings& settings)
{
    constexpr auto lines = JsonWriter::Layout::LinePerItem;
    json.beginObject(lines).field("method", keywordOf(settings.method, methodKeywords));
    // As text, since many readers of JSON round large integers.
    json.field("objective", keywordOf(settings.objective, objectiveKeywords))
        .field("seed", std::to_string(settings.seed));
    if (settings.timeLimit) {
        json.field("time_limit_s", settings.timeLimit->value);
    }
    if (settings.pipeline != PipelineSettings()) {
        writeJson(json.key("pipeline"), settings.pipeline);
    }
    json.key("budgets").beginObject();
    forEachBudget(settings.budgets, [&](std::string_view key, const auto& limit) {
        if (limit) {
            json.field(key, limit->value);
        }
    });
    if (settings.budgets.accelerators) {
        json.field("accelerators", *settings.budgets.accelerators);
    }
    json.end().key("pins").beginObject(lines);
    for (const auto& [layer, pin] : settings.pins) {
        json.key(layer).beginObject().key("devices").list(pin.devices);
        writeJson(json.key("split"), pin.split);
        json.field("shared", keywordOf(pin.sharing, sharingKeywords)).end();
    }
    json.end().end();
}

SolverSettings settingsFromJson(const JsonValue& value)
{
    JsonObject object = value.object();
    SolverSettings settings{.method = object.at("method").choiceOf<Method>(methodKeywords),
                            .objective = object.at("objective").choiceOf<Objective>(objectiveKeywords)};
    const std::string seed = object.at("seed").name();
    const auto parsed = std::from_chars(seed.data(), seed.data() + seed.size(), settings.seed);
    if (parsed.ec != std::errc() || parsed.ptr != seed.data() + seed.size()) {
        object.at("seed").fail("expected a whole number from 0 to 2^64 - 1");
    }
    if (const auto limit = object.find("time_limit_s")) {
        settings.timeLimit = Seconds{limit->nonNegativeNumber()};
    }
    if (const auto pipeline = object.find("pipeline")) {
        settings.pipeline = pipelineSettingsFromJson(*pipeline);
    }
    JsonObject budgets = object.at("budgets").object();
    forEachBudget(settings.budgets, [&]<typename Kind>(std::string_view key, std::optional<Kind>& limit) {
        if (const auto stated = budgets.find(key)) {
            limit = Kind{stated->nonNegativeNumber()};
        }
    });
    if (const auto most = budgets.find("accelerators")) {
        settings.budgets.accelerators = static_cast<int>(most->integer(0, INT32_MAX));
    }
    for (const JsonValue& pin : object.at("pins").members()) {
        settings.pins.emplace(pin.key(), pinFromJson(pin));
    }
    budgets.warnOfUnknownKeys();
    object.warnOfUnknownKeys();
    return settings;
}

} // namespace shardscape
