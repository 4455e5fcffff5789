#include "core/hardware/parameters.h"

#include "core/base/format.h"
#include "core/base/overloaded.h"
#include "core/hardware/system.h"
#include "core/hardware/templates.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace shardscape {
namespace {

/// In the order of `Parameter`.
constexpr std::array commonFields{
    HardwareField{.key = "vector_lanes", .label = "Vector lanes", .presence = Presence::Defaulted},
    HardwareField{.key = "buffer", .label = "Buffer", .measure = Measure::Size},
    HardwareField{.key = "clock", .label = "Clock", .measure = Measure::Clock},
    HardwareField{.key = "area", .label = "Stated area", .measure = Measure::Area, .presence = Presence::Optional},
    HardwareField{
        .key = "static_power", .label = "Static power", .measure = Measure::Power, .presence = Presence::Optional},
    HardwareField{
        .key = "energy_per_mac", .label = "Energy per MAC", .measure = Measure::Energy, .presence = Presence::Optional},
    HardwareField{.key = "price", .label = "Stated price", .measure = Measure::Price, .presence = Presence::Optional},
    HardwareField{.key = "memory", .label = "Memory", .measure = Measure::Size},
    HardwareField{.key = "memory_bandwidth", .label = "DRAM speed", .measure = Measure::Bandwidth},
};

struct ParameterTables {
    std::vector<ParameterInfo> all;
    std::map<const EngineTemplate*, std::vector<ParameterInfo>> byTemplate;

    ParameterTables()
    {
        for (const EngineTemplate* kind : engineTemplates()) {
            std::vector<ParameterInfo>& own = byTemplate[kind];
            for (const HardwareField& field : kind->fields) {
                own.push_back({field, findOrAdd(field)});
            }
        }
        auto number = static_cast<int>(Parameter::VectorLanes);
        for (const HardwareField& field : commonFields) {
            all.push_back({field, static_cast<Parameter>(number++)});
        }
    }

    Parameter findOrAdd(const HardwareField& field)
    {
        const auto allowed = [](const HardwareField& of) {
            return std::tie(of.key, of.measure, of.presence, of.least, of.most);
        };
        const auto known = std::ranges::find(all, allowed(field), allowed);
        const auto parameter = static_cast<Parameter>(known - all.begin());
        if (known == all.end()) {
            all.push_back({field, parameter});
        }
        return parameter;
    }
};

const ParameterTables& parameterTables()
{
    static const ParameterTables tables;
    return tables;
}

/// Calls `visit(parameter, field)` for each.
template <typename Owner, typename Visit>
void forEachOpenableField(Owner& owner, const Visit& visit)
{
    if constexpr (std::is_same_v<std::remove_const_t<Owner>, Node>) {
        visit(Parameter::Memory, owner.memory);
        visit(Parameter::MemoryBandwidth, owner.memoryBandwidth);
    } else {
        std::size_t row = 0;
        for (const ParameterInfo& field : parametersOf(owner.engine.kind())) {
            visit(field.parameter, owner.engine[row++]);
        }
        visit(Parameter::VectorLanes, owner.vectorLanes);
        visit(Parameter::Buffer, owner.buffer);
        visit(Parameter::Clock, owner.clock);
        visit(Parameter::Area, owner.area);
        visit(Parameter::StaticPower, owner.staticPower);
        visit(Parameter::EnergyPerMac, owner.energyPerMac);
        visit(Parameter::Price, owner.price);
    }
}

template <typename Owner>
std::optional<double> readField(const Owner& owner, Parameter wanted)
{
    using Number = std::optional<double>;
    const Overloaded asNumber{
        [](std::int64_t count) { return Number(static_cast<double>(count)); }, [](Number ofEngine) { return ofEngine; },
        []<typename Tag>(Quantity<Tag> quantity) { return Number(quantity.value); },
        []<typename Tag>(std::optional<Quantity<Tag>> stated) { return stated ? Number(stated->value) : Number(); }};
    Number value;
    forEachOpenableField(owner, [&](Parameter parameter, const auto& field) {
        if (parameter == wanted) {
            value = asNumber(field);
        }
    });
    return value;
}

template <typename Owner>
void writeField(Owner& owner, Parameter wanted, std::vector<double> values)
{
    std::ranges::sort(values);
    values.erase(std::unique(values.begin(), values.end()), values.end());
    const double first = values.empty() ? 0 : values.front();
    const Overloaded assign{
        [&](std::int64_t& count) { count = std::llround(first); },
        [&](std::optional<double>& ofEngine) { ofEngine = values.empty() ? infoOf(wanted).usual : first; },
        [&]<typename Tag>(Quantity<Tag>& quantity) { quantity.value = first; },
        [&]<typename Tag>(std::optional<Quantity<Tag>>& stated) {
            stated = values.empty() ? std::nullopt : std::optional(Quantity<Tag>{first});
        }};
    forEachOpenableField(owner, [&](Parameter parameter, auto& field) {
        if (parameter != wanted) {
            return;
        }
        assign(field);
        owner.ranges.erase(parameter);
        if (values.size() > 1) {
            owner.ranges[parameter] = values;
        }
    });
}

} // namespace

std::span<const ParameterInfo> allParameters()
{
    return parameterTables().all;
}

const ParameterInfo& infoOf(Parameter parameter)
{
    return *std::ranges::lower_bound(allParameters(), parameter, {}, &ParameterInfo::parameter);
}

std::span<const ParameterInfo> parametersOf(const EngineTemplate& kind)
{
    return parameterTables().byTemplate.at(&kind);
}

std::optional<double> valueOf(const Design& design, Parameter parameter)
{
    return readField(design, parameter);
}

std::optional<double> valueOf(const Node& node, Parameter parameter)
{
    return readField(node, parameter);
}

void setValues(Design& design, Parameter parameter, std::vector<double> values)
{
    writeField(design, parameter, std::move(values));
}

void setValues(Node& node, Parameter parameter, std::vector<double> values)
{
    writeField(node, parameter, std::move(values));
}

std::string toText(double value, Measure measure)
{
    if (measure.isChoice()) {
        return std::string(measure.alternatives[std::lround(value)].keyword);
    }
    if (!measure.isQuantity()) {
        return fmt::format("{:g}", value);
    }
    return withKindOf(
        measure, value,
        Overloaded{[](Money price) { return fmt::format("{:g}", price.value); },
                   [](MacsPerSecond rate) { return withoutTrailingZeros(withPrefix(rate.value, "MAC/s")); },
                   [](auto quantity) { return withoutTrailingZeros(toText(quantity)); }});
}

double combinationsOf(const Ranges& ranges)
{
    double count = 1;
    for (const auto& [parameter, values] : ranges) {
        count *= static_cast<double>(values.size());
    }
    return count;
}

} // namespace shardscape
