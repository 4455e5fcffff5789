#include "core/io/sessions/codesign_json.h"

#include "core/drivers/codesign/mix.h"
#include "core/hardware/defaults.h"
#include "core/io/sessions/plan_json.h"
#include "core/io/systems/system_json.h"

namespace shardscape {
namespace {

constexpr auto linePerPart = JsonWriter::Layout::LinePerItem;

constexpr std::array<std::pair<std::string_view, std::int64_t CoDesignCounts::*>, 6> countKeys{
    {{"designs", &CoDesignCounts::designs},
     {"over_budget", &CoDesignCounts::overBudget},
     {"beaten_by_floor", &CoDesignCounts::beatenByFloor},
     {"beaten_in_step_model", &CoDesignCounts::beatenInStepModel},
     {"mapped", &CoDesignCounts::mapped},
     {"left_over", &CoDesignCounts::leftOver}}};

void writeCountFields(JsonWriter& json, const CoDesignCounts& counts)
{
    for (const auto& [key, count] : countKeys) {
        json.field(key, counts.*count);
    }
    json.field("covers_space", counts.coversSpace);
}

/// Each parameter is a number in base units, so that a script need not parse any.
void writeChips(JsonWriter& json, const System& system)
{
    json.beginArray();
    for (const auto& [design, sockets] : socketsByDesign(system)) {
        const Design& own = system.designs[design];
        const Node& board = system.nodes[sockets.front()];
        json.beginObject().field("design", own.name);
        json.key("accelerators").list(sockets, [&](NodeId node) { return system.nodes[node].name; });
        json.key("parameters").beginObject();
        for (const ParameterInfo& field : allParameters()) {
            const auto value = chipValue(own, board, field.parameter);
            if (value && field.measure.isChoice()) {
                json.field(field.key, toText(*value, field.measure));
            } else if (value) {
                json.field(field.key, *value);
            }
        }
        const Expenses each = expensesOf(system, sockets.front(), {design});
        json.end().field("area_mm2", each.area.value).field("static_power_w", each.staticPower.value);
        json.field("energy_per_mac_j", energyPerMacOf(own).value).field("price", each.price.value);
        if (const auto use = fpgaUseOf(own)) {
            json.field("dsps", use->dsps).field("block_rams", use->blockRams);
        }
        json.end();
    }
    json.end();
}

} // namespace

void writeJson(JsonWriter& json, const ChosenHardware& hardware)
{
    writeJson(json.beginObject(linePerPart).key("overall"), hardware.overall);
    json.key("companions").beginArray();
    std::ranges::for_each(hardware.companions, [&](const Metrics& metrics) { writeJson(json, metrics); });
    writeJson(json.end().key("system"), *hardware.system);
    json.end();
}

ChosenHardware chosenHardwareFromJson(const JsonValue& value)
{
    JsonObject object = value.object();
    ChosenHardware hardware;
    hardware.system = builtSystemFromJson(object.at("system"));
    hardware.overall = metricsFromJson(object.at("overall"));
    std::ranges::transform(object.listAt("companions"), std::back_inserter(hardware.companions), metricsFromJson);
    object.warnOfUnknownKeys();
    return hardware;
}

void writeStoredCoDesign(JsonWriter& json, const SearchResult& result)
{
    if (result.counts) {
        writeCountFields(json.key("census").beginObject(), *result.counts);
        json.end();
    }
    if (!result.dedicated.empty()) {
        json.key("dedicated").beginArray(linePerPart);
        for (const Dedicated& own : result.dedicated) {
            writeJson(json.beginObject(linePerPart).key("metrics"), own.metrics);
            writeJson(json.key("system"), *own.system);
            json.end();
        }
        json.end();
    }
}

void readStoredCoDesign(JsonObject& search, Session& session)
{
    SearchResult& result = session.result;
    if (const auto stored = search.find("census")) {
        JsonObject object = stored->object();
        CoDesignCounts& counts = result.counts.emplace();
        for (const auto& [key, count] : countKeys) {
            counts.*count = object.at(key).integer(0, INT64_MAX / 8);
        }
        counts.coversSpace = object.at("covers_space").boolean();
    }
    for (const JsonValue& stored : search.listAt("dedicated")) {
        JsonObject object = stored.object();
        Dedicated& own = result.dedicated.emplace_back();
        own.system = builtSystemFromJson(object.at("system"));
        own.metrics = metricsFromJson(object.at("metrics"));
    }
    if (!result.dedicated.empty() && result.dedicated.size() != session.study.mix.companions.size() + 1) {
        search.at("dedicated").fail("needs one entry for each of the session's networks");
    }
}

void writeChipFields(JsonWriter& json, const Solution& solution)
{
    if (solution.hardware) {
        writeChips(json.key("chips"), *solution.hardware->system);
    }
    if (solution.hardware && !solution.hardware->companions.empty()) {
        writeMetricFields(json.key("overall").beginObject(), solution.hardware->overall);
        json.end();
    }
}

void writeCoDesignFields(JsonWriter& json, const Session& session)
{
    if (const std::optional<CoDesignCounts>& counts = session.result.counts) {
        writeCountFields(json.key("codesign").beginObject().field("candidates", counts->candidates()), *counts);
        json.end();
    }
    const auto members =
        membersOf(*session.study.network, session.study.mix, *session.selected, session.result.dedicated);
    if (members.empty()) {
        return;
    }
    json.key("networks").beginArray(linePerPart);
    for (const MixMember& member : members) {
        writeMetricFields(json.beginObject().field("name", member.name).field("share", member.share), member.shared);
        if (member.alone) {
            json.field("loss", lossOf(session.study.goal.objective, member.shared, member.alone->metrics));
            writeMetricFields(json.key("dedicated").beginObject(), member.alone->metrics);
            writeChips(json.key("chips"), *member.alone->system);
            json.end();
        }
        json.end();
    }
    json.end();
}

} // namespace shardscape
