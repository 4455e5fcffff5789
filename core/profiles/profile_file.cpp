#include "core/profiles/profile_file.h"

#include "core/base/file.h"
#include "core/base/input_error.h"
#include "core/base/number.h"
#include "core/base/text.h"
#include "core/staging/digraph.h"

#include <fmt/core.h>

#include "core/io/json/session_format.h"
#include <algorithm>
#include <set>

namespace shardscape {
namespace {

enum class ProfileKind { Placement, Piper };

constexpr std::int64_t largestProfileId = std::int64_t{1} << 53;

bool hasAnyKey(const JsonValue& value, std::initializer_list<std::string_view> keys)
{
    return value.isObject() &&
           std::ranges::any_of(keys, [&](auto key) { return value.object().find(key).has_value(); });
}

/// By the first node's keys, or else by the machine's.
std::optional<ProfileKind> profileKindOf(const JsonValue& file)
{
    if (const auto nodes = file.isObject() ? file.object().find("nodes") : std::nullopt; nodes && nodes->isArray()) {
        const std::vector<JsonValue> list = nodes->elements();
        if (!list.empty() && hasAnyKey(list.front(), {"TMPCs"})) {
            return ProfileKind::Piper;
        }
        if (!list.empty() && hasAnyKey(list.front(), {"fpgaLatency", "cpuLatency"})) {
            return ProfileKind::Placement;
        }
    }
    if (hasAnyKey(file, {"maxFPGAs", "maxCPUs", "maxSizePerFPGA"})) {
        return ProfileKind::Placement;
    }
    return hasAnyKey(file, {"maxDevices", "maxMemoryPerDevice", "mbsInBatch"}) ? std::optional(ProfileKind::Piper)
                                                                               : std::nullopt;
}

/// A time or a size. The limit keeps every sum and product finite.
double profileAmount(const JsonValue& value)
{
    const double amount = value.nonNegativeNumber();
    if (amount > 1e100) {
        value.fail(fmt::format("{} is too large; the limit is 1e100", amount));
    }
    return amount;
}

bool profileFlag(const std::optional<JsonValue>& value, bool absent)
{
    if (!value) {
        return absent;
    }
    const bool isDigit = value->isNumber() || (value->isText() && parseNumber(value->text(), DecimalMark::Point));
    return isDigit ? value->integer(0, 1) == 1 : value->boolean();
}

class ProfileReader {
public:
    ProfileReader(const JsonValue& file, const ProfileOptions& options) : m_file(file.object()), m_options(options) {}

    Profile read(ProfileKind kind)
    {
        if (const auto name = m_file.find("name")) {
            m_profile.name = name->name();
        }
        readNodes();
        readEdges(kind == ProfileKind::Piper ? "communicationCost" : "cost");
        if (kind == ProfileKind::Piper) {
            readPiper();
        } else {
            readPlacement();
        }
        std::ranges::for_each(m_nodes, &JsonObject::warnOfUnknownKeys);
        m_file.warnOfUnknownKeys();
        return std::move(m_profile);
    }

private:
    /// A key of the machine, which an option may stand in for.
    std::optional<JsonValue> machine(std::string_view key, bool replaced)
    {
        return replaced ? m_file.find(key) : m_file.at(key);
    }

    int machineCount(std::string_view key, bool replaced, int least, int most)
    {
        const auto value = machine(key, replaced);
        return value ? static_cast<int>(value->integer(least, most)) : least;
    }

    void readDevices(std::string_view countKey, std::string_view memoryKey)
    {
        m_profile.devices = machineCount(countKey, m_options.devices.has_value(), 0, maxProfileDevices);
        const auto memory = machine(memoryKey, m_options.memory.has_value());
        m_profile.memory = {memory ? profileAmount(*memory) : 0};
    }

    void readNodes()
    {
        const JsonValue list = m_file.at("nodes");
        const std::vector<JsonValue> nodes = list.elements();
        if (nodes.empty() || nodes.size() > maxProfileNodes) {
            list.fail(fmt::format("has {} nodes, but a profile needs from 1 to {}", nodes.size(), maxProfileNodes));
        }
        for (const JsonValue& value : nodes) {
            JsonObject& node = m_nodes.emplace_back(value.object());
            const std::int64_t id = node.at("id").integer(-largestProfileId, largestProfileId);
            if (const auto [first, isNew] = m_positionOf.emplace(id, m_profile.nodes.size()); !isNew) {
                node.at("id").fail(fmt::format("nodes[{}] has the id {} too; give each its own", first->second, id));
            }
            const auto name = node.find("name");
            m_profile.nodes.push_back({id, !name ? "" : name->isText() ? name->text() : name->name()});
        }
    }

    [[nodiscard]] int nodeWithId(std::int64_t id, const JsonValue& place) const
    {
        const auto found = m_positionOf.find(id);
        if (found == m_positionOf.end()) {
            place.fail(fmt::format("no node has the id {}", id));
        }
        return found->second;
    }

    void readEdges(std::string_view costKey)
    {
        Predecessors order(m_nodes.size());
        for (const JsonValue& value : m_file.at("edges").elements()) {
            JsonObject edge = value.object();
            const auto end = [&](std::string_view key) {
                return nodeWithId(edge.at(key).integer(-largestProfileId, largestProfileId), edge.at(key));
            };
            m_profile.edges.push_back({end("sourceId"), end("destId"), profileAmount(edge.at(costKey))});
            order[m_profile.edges.back().target].push_back(m_profile.edges.back().source);
            std::ignore = edge.find("size"); // The tensor's bytes, which the cost already accounts for.
            edge.warnOfUnknownKeys();
        }
        if (const std::vector<int> cycle = findCycle(order); !cycle.empty()) {
            constexpr std::size_t mostShown = 12;
            std::string path;
            for (std::size_t step = 0; step < std::min(cycle.size(), mostShown); ++step) {
                path += fmt::format("{} -> ", m_profile.nodes[cycle[step]].id);
            }
            m_file.at("edges").fail(fmt::format("the nodes {}{}{} form a cycle; remove one of its edges", path,
                                                cycle.size() > mostShown ? "... -> " : "",
                                                m_profile.nodes[cycle.front()].id));
        }
    }

    void readPlacement()
    {
        readDevices("maxFPGAs", "maxSizePerFPGA");
        PlacementCosts costs{.cpus = machineCount("maxCPUs", m_options.cpus.has_value(), 0, maxProfileDevices)};
        for (JsonObject& node : m_nodes) {
            const auto colour = node.find("colorClass");
            costs.nodes.push_back({profileAmount(node.at("fpgaLatency")), profileAmount(node.at("cpuLatency")),
                                   Bytes{profileAmount(node.at("size"))},
                                   profileFlag(node.find("supportedOnFpga"), true),
                                   profileFlag(node.find("isBackwardNode"), false),
                                   colour ? std::optional(colour->integer(INT64_MIN, INT64_MAX)) : std::nullopt});
            std::ignore = node.find("layerId"); // The layer that an operator came from.
        }
        m_profile.costs = std::move(costs);

        std::map<int, double> costOf;
        for (const ProfileEdge& edge : m_profile.edges) {
            if (costOf.try_emplace(edge.source, edge.cost).first->second != edge.cost) {
                m_nodes[edge.source].value().warn("its edges differ in cost, though they carry one output; for each "
                                                  "such node the largest counts");
                break;
            }
        }
    }

    void readPiper()
    {
        readDevices("maxDevices", "maxMemoryPerDevice");
        PiperCosts costs;
        const bool hasOtherName = m_file.find("maxBatchSize") && !m_file.find("mbsInBatch");
        costs.microbatches = machineCount(hasOtherName ? "maxBatchSize" : "mbsInBatch",
                                          m_options.microbatches.has_value(), 1, maxProfileMicrobatches);
        if (const auto bandwidth = machine("bandwidth", m_options.bandwidth.has_value())) {
            costs.bandwidth = profileAmount(*bandwidth);
            if (costs.bandwidth < leastProfileBandwidth) {
                bandwidth->fail("must be more than 0");
            }
        }
        for (const ProfileEdge& edge : m_profile.edges) {
            m_joined.insert(std::minmax(edge.source, edge.target));
        }
        for (int node = 0; node < std::ssize(m_nodes); ++node) {
            costs.ways.push_back(readDegrees(m_nodes[node].at("TMPCs"), node));
        }
        m_profile.costs = std::move(costs);
    }

    static std::int64_t keyAsNumber(const JsonValue& member, std::string_view what)
    {
        const auto number = asWholeNumber(parseNumber(member.key(), DecimalMark::Point));
        if (!number) {
            member.fail(fmt::format("expected {} as the key, but found {}", what, inQuotes(member.key())));
        }
        return *number;
    }

    std::map<int, std::vector<PiperCosts::Way>> readDegrees(const JsonValue& degrees, int node)
    {
        std::map<int, std::vector<PiperCosts::Way>> ways;
        for (const JsonValue& degree : degrees.members()) {
            const std::int64_t shards = keyAsNumber(degree, "a tensor-parallel degree");
            if (shards < 1 || shards > maxProfileDevices) {
                degree.fail(fmt::format("a tensor-parallel degree must be from 1 to {}", maxProfileDevices));
            }
            for (const JsonValue& way : degree.elements()) {
                auto& list = ways[static_cast<int>(shards)];
                list.push_back(readWay(way.object(), node, list.size()));
            }
        }
        if (ways.empty()) {
            degrees.fail("lists no way to run the node");
        }
        return ways;
    }

    PiperCosts::Way readWay(JsonObject fields, int node, std::size_t position)
    {
        PiperCosts::Way way;
        const auto name = fields.find("id");
        way.name = name ? name->name() : std::to_string(position);
        way.time = profileAmount(fields.at("timePerSample"));
        way.weights = {profileAmount(fields.at("parameterSize"))};
        way.memoryPerMicrobatch = {profileAmount(fields.at("memoryUsageA"))};
        way.fixedMemory = {profileAmount(fields.at("memoryUsageB"))};
        // No node is both before and after another, so it does not matter which list names a neighbour.
        for (const std::string_view key : {"syncTimeFw", "syncTimeBw"}) {
            const auto list = fields.find(key);
            for (const JsonValue& entry : list ? list->members() : std::vector<JsonValue>()) {
                const int neighbour = nodeWithId(keyAsNumber(entry, "a node's id"), entry);
                way.syncBytes[neighbour] += Bytes{profileAmount(entry)};
                if (!m_joined.contains(std::minmax(node, neighbour))) {
                    entry.warn("is ignored, as no edge joins the two nodes");
                }
            }
        }
        std::erase_if(way.syncBytes, [&](const auto& entry) {
            return entry.second.value == 0 || !m_joined.contains(std::minmax(node, entry.first));
        });
        fields.warnOfUnknownKeys();
        return way;
    }

    JsonObject m_file;
    const ProfileOptions& m_options;
    Profile m_profile;
    std::vector<JsonObject> m_nodes;
    std::map<std::int64_t, int> m_positionOf;
    std::set<std::pair<int, int>> m_joined;
};

} // namespace

bool looksLikeProfile(std::string_view bytes)
{
    try {
        return profileKindOf(JsonValue::parse(bytes, "")).has_value();
    } catch (const InputError&) {
        return false;
    }
}

ProfileFile profileFromJson(const JsonValue& value, const ProfileOptions& options)
{
    if (hasAnyKey(value, {"format"}) && hasAnyKey(value, {"profile"})) {
        JsonObject session = value.object();
        checkFormat(session, sessionFormat, sessionVersion, "a session");
        return profileFromJson(session.at("profile"), options);
    }
    const auto kind = profileKindOf(value);
    if (!kind) {
        value.fail("is not a profile: a placement profile has 'maxFPGAs', and a Piper profile 'maxDevices'; for a "
                   "network, use 'shardscape map --objective throughput'");
    }
    ProfileFile result;
    result.profile = ProfileReader(value, options).read(*kind);
    result.warnings = value.warnings();
    std::ranges::move(applyOptions(options, result.profile), std::back_inserter(result.warnings));
    return result;
}

ProfileFile parseProfile(std::string_view bytes, const std::string& fileName, const ProfileOptions& options)
{
    ProfileFile result = profileFromJson(JsonValue::parse(bytes, fileName), options);
    if (result.profile.name.empty()) {
        result.profile.name = displayName(std::filesystem::path(fileName).stem());
    }
    return result;
}

ProfileFile readProfile(const std::filesystem::path& file, const ProfileOptions& options)
{
    return parseProfile(readFile(file), displayName(file), options);
}

} // namespace shardscape
