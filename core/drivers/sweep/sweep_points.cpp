#include "core/analysis/bottlenecks.h"
#include "core/analysis/hardware_words.h"
#include "core/base/text.h"
#include "core/drivers/sweep/sweep.h"
#include "core/editing/edits.h"
#include "core/editing/topologies.h"
#include "core/io/systems/system_file.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "core/base/keywords.h"
#include "core/base/required.h"
#include "core/drivers/run.h"
#include "core/study/options.h"
#include <cmath>

namespace shardscape {
namespace {

using SystemTree = nlohmann::ordered_json;

Topology topologyNamed(const std::string& name)
{
    // In the order of `Topology`. A cube mesh has only one size, so it is a system of its own.
    const std::vector<std::string> names{"all-to-all", "ring", "mesh", "torus", "switch"};
    const auto found = std::ranges::find(names, folded(name), folded);
    if (found == names.end()) {
        throw InputError("", "", fmt::format("{} is no topology; those are {}", inQuotes(name), listed(names, "and")));
    }
    return static_cast<Topology>(found - names.begin());
}

/// Copies of the first accelerator in a new topology, joined by the system's fastest link between accelerators or
/// switches, and each linked to the host as the first one that is.
System rebuilt(const System& model, Topology topology, int count)
{
    const NodeId first = model.accelerators().front();
    if (!model.nodes[first].backing.empty() || !model.inputs.empty() || !model.outputs.empty()) {
        throw InputError("", "",
                         "a system with a backing, inputs or outputs cannot get a new topology; sweep over systems");
    }
    const auto atHost = [&](const Link& link) { return std::ranges::count(link.ends, model.host()) > 0; };
    TopologyRequest request{.topology = topology, .columns = count, .accelerator = kitOf(model, first)};
    request.hostLink = *std::ranges::find_if(model.links, atHost);
    request.link = std::ranges::max(model.links, {},
                                    [&](const Link& link) { return std::pair(!atHost(link), link.payloadRate()); });
    for (int rows = 2; rows * rows <= count && (topology == Topology::Mesh || topology == Topology::Torus); ++rows) {
        if (count % rows == 0) {
            request.rows = rows;
            request.columns = count / rows;
        }
    }
    System system{.name = model.name, .designs = model.designs, .parts = model.parts, .multipath = model.multipath};
    system.nodes.add(model.nodes[model.host()]);
    addTopology(system, request, {});
    return system;
}

/// The names by which an axis may choose each design, part, node or link, in file order.
std::vector<std::vector<std::string>> namesOfItems(const System& system, SweepTarget target)
{
    std::vector<std::vector<std::string>> names;
    const auto addAll = [&](const auto& items) {
        std::ranges::transform(items, std::back_inserter(names),
                               [](const auto& item) { return std::vector{item.name}; });
    };
    if (target == SweepTarget::DesignField) {
        addAll(system.designs);
    } else if (target != SweepTarget::LinkField) {
        target == SweepTarget::PartField ? addAll(system.parts) : addAll(system.nodes);
    } else {
        for (const Link& link : system.links) {
            const std::string& a = system.nodes[link.ends[0]].name;
            const std::string& b = system.nodes[link.ends[1]].name;
            names.push_back({roleOf(system, link), a, b, fmt::format("{}-{}", a, b), fmt::format("{}-{}", b, a)});
        }
    }
    return names;
}

void setField(const System& system, const SweepAxis& axis, const SweepValue& value, SystemTree& tree)
{
    constexpr std::array lists{"designs", "parts", "nodes", "links"};
    const char* list =
        lists.at(static_cast<std::size_t>(axis.target) - static_cast<std::size_t>(SweepTarget::DesignField));
    const auto names = namesOfItems(system, axis.target);
    for (const std::string& wanted : axis.of) {
        if (std::ranges::none_of(names, [&](const auto& own) { return std::ranges::count(own, wanted) > 0; })) {
            throw InputError("", axis.name, fmt::format("none of the system's {} goes by {}", list, inQuotes(wanted)));
        }
    }
    if (names.empty()) {
        throw InputError("", axis.name, fmt::format("the system has no {}", list));
    }
    SystemTree& items = tree[list];
    const auto hasField = [&](const SystemTree& item) { return item.contains(axis.key); };
    const bool anyHasIt = std::any_of(items.begin(), items.end(), hasField);
    auto own = names.begin();
    for (SystemTree& item : items) {
        if (axis.of.empty() ? !anyHasIt || hasField(item) : std::ranges::find_first_of(*own, axis.of) != own->end()) {
            SystemTree* field = &item;
            for (const std::string_view key : splitAt(axis.key, '.')) {
                field = &(*field = field->is_object() ? *field : SystemTree::object())[std::string(key)];
            }
            *field = value.text; // The reader takes numbers and flags in quotes too.
        }
        ++own;
    }
}

/// The option that an axis sets, and the entry of a list: "dim" and "seq".
std::pair<std::string, std::string> optionOf(const SweepAxis& axis)
{
    constexpr std::array<std::string_view, 5> budgets{"latency", "area", "power", "price", "accelerators"};
    if (axis.target == SweepTarget::Batch) {
        return {"batch", ""};
    }
    if (axis.target != SweepTarget::Budget) {
        const std::size_t dot = std::min(axis.key.find('.'), axis.key.size());
        return {axis.key.substr(0, dot), axis.key.substr(std::min(dot + 1, axis.key.size()))};
    }
    if (std::ranges::count(budgets, axis.key) == 0) {
        throw InputError("", axis.name,
                         "the budgets are latency, area, power, price and accelerators; 'limit.KEY' takes any metric");
    }
    return {"limit", axis.key + "<="};
}

/// A limit that is given by its metric alone keeps the relation that it has, or else takes the natural one.
void setLimit(const std::string& entry, const std::string& value, std::vector<std::string>& limits)
{
    const auto parsed = [](const std::string& text) { return parseLimit(text, everyMetric()); };
    std::string text = entry + value;
    if (!entry.empty() && text.find('=') == std::string::npos) {
        const Metric& metric = parseMetric(entry, everyMetric());
        const auto known =
            std::ranges::find(limits, &metric, [&](const std::string& limit) { return parsed(limit).metric; });
        const Relation natural = metric.lowerIsBetter ? Relation::AtMost : Relation::AtLeast;
        text =
            fmt::format("{}{}{}", entry,
                        keywordOf(known == limits.end() ? natural : parsed(*known).relation, relationSymbols), value);
    }
    const Limit limit = parsed(text);
    const auto same = std::ranges::find_if(limits, [&](const std::string& known) {
        return parsed(known).metric == limit.metric && parsed(known).relation == limit.relation;
    });
    (same == limits.end() ? limits.emplace_back() : *same) = text;
}

/// In place of any with the same name.
void setEntry(const std::string& entry, const std::string& value, std::vector<std::string>& entries)
{
    const std::string text = entry.empty() ? value : entry + "=" + value;
    const auto nameOf = [](std::string_view whole) { return trimmed(whole.substr(0, whole.rfind('='))); };
    std::erase_if(entries, [&](const std::string& known) { return nameOf(known) == nameOf(text); });
    entries.push_back(text);
}

std::string designsInUse(const System& system, const Plan& plan)
{
    std::vector<std::string> parts;
    for (const auto& [fitting, nodes] : nodesByFitting(plan)) {
        parts.push_back(fmt::format("{} x {}", nodes.size(), toText(system, fitting)));
    }
    return printable(joinedWith(parts, ", "));
}

} // namespace

System systemAt(const SweepGrid& grid, std::int64_t point, System system)
{
    const SweepValue* topology = grid.valueAt(point, SweepTarget::Topology);
    const SweepValue* count = grid.valueAt(point, SweepTarget::Accelerators);
    if (topology != nullptr || count != nullptr) {
        system = rebuilt(system, topology != nullptr ? topologyNamed(topology->text) : Topology::AllToAll,
                         count != nullptr ? static_cast<int>(required(count->number))
                                          : static_cast<int>(system.accelerators().size()));
    }
    // Fields are set in the system's text, so that its reader checks them, and any new field can be swept at once.
    SystemTree tree = SystemTree::parse(systemToText(system));
    for (const SweepAxis& axis : grid.axes) {
        if (axis.isOfSystemField()) {
            setField(system, axis, grid.valueAt(point, axis), tree);
        }
    }
    SystemFile edited = parseSystem(tree.dump(), "the system");
    if (!edited.warnings.empty()) {
        throw InputError("", "", edited.warnings.front());
    }
    return std::move(edited.system);
}

OptionValues changesAt(const SweepGrid& grid, std::int64_t point, const OptionValues& given)
{
    OptionValues changes;
    for (const SweepAxis& axis : grid.axes) {
        if (axis.target != SweepTarget::Batch && axis.target < SweepTarget::Budget) {
            continue;
        }
        const auto [key, entry] = optionOf(axis);
        const std::string& value = grid.valueAt(point, axis).text;
        if (optionCalled(key).kind != OptionKind::List) {
            changes[key] = {value};
            continue;
        }
        std::vector<std::string>& list =
            changes.try_emplace(key, given.contains(key) ? given.at(key) : std::vector<std::string>()).first->second;
        key == "limit" ? setLimit(entry, value, list) : setEntry(entry, value, list);
    }
    return changes;
}

Study studyAt(const SweepGrid& grid, std::int64_t point, const Study& study)
{
    Study changed = withOptions(study, changesAt(grid, point, optionsOf(study)));
    changed.system = std::make_shared<const System>(systemAt(grid, point, *study.system));
    if (!study.network || changed.reading != study.reading) {
        if (!study.readAgain || !study.mix.companions.empty()) {
            throw InputError("", "", "a sweep of how the network is read needs its file, and no other networks");
        }
        changed.network = study.readAgain(changed.reading);
    }
    return changed;
}

PointSearcher::Result PointSearcher::search(const std::function<Study()>& ask, const std::stop_token& stop)
{
    // Tables keep every shard that they have seen, so they are let go now and then.
    constexpr std::int64_t pointsPerCache = 16;
    m_cache = m_searched++ % pointsPerCache == 0 ? makeSearchCache() : m_cache;
    Result result;
    try {
        const Study study = ask();
        result.found = run(study, {.cancellation = {.stop = stop}, .cache = m_cache, .probesLimits = false});
        if (const SolutionPtr& best = result.found.best) {
            result.note = designsInUse(*best->systemOr(study.system), best->plan);
            result.note += best->network ? fmt::format("; batch {}", best->metrics.batch) : "";
        } else {
            result.note =
                result.found.rejection ? toText(*study.system, *result.found.rejection) : "No plan was found.";
        }
        if (result.found.cutShort) {
            result.note += result.found.best ? "; cut short" : " The search was cut short.";
        }
    } catch (const InputError& error) {
        result.note = error.what();
    }
    return result;
}

Study SweepInputs::studyAt(std::int64_t point)
{
    const auto fileOf = [&](SweepTarget target, const std::string& fixed) {
        const SweepValue* swept = m_sweep.valueAt(point, target);
        return swept != nullptr ? swept->text : fixed;
    };
    Study study = m_sweep.askedAt(point);
    study.system =
        std::make_shared<const System>(readSystem(m_sweep.folder / fileOf(SweepTarget::System, m_sweep.system)).system);
    study.readAgain = [this, file = fileOf(SweepTarget::Network, m_sweep.network)](const NetworkOptions& options) {
        if (!m_network || file != m_networkFile || options != m_options) {
            m_network = std::make_shared<const Network>(readNetwork(m_sweep.folder / file, options));
            m_networkFile = file;
            m_options = options;
        }
        return m_network;
    };
    return shardscape::studyAt(m_sweep, point, study);
}

} // namespace shardscape
