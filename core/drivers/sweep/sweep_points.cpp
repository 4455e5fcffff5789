#include "core/analysis/bottlenecks.h"
#include "core/base/quantity.h"
#include "core/base/text.h"
#include "core/drivers/sweep/sweep.h"
#include "core/editing/edits.h"
#include "core/editing/topologies.h"
#include "core/io/systems/ranges.h"
#include "core/io/systems/system_file.h"
#include "core/present/wording.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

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

void setBudget(const SweepAxis& axis, const std::string& text, Budgets& budgets)
{
    if (axis.key == "latency") {
        budgets.latency = parseQuantity<Seconds>(text);
    } else if (axis.key == "area") {
        budgets.area = parseQuantity<SquareMillimetres>(text);
    } else if (axis.key == "power") {
        budgets.power = parseQuantity<Watts>(text);
    } else if (axis.key == "price") {
        budgets.price = parseQuantity<Money>(text);
    } else if (axis.key == "accelerators") {
        budgets.accelerators = static_cast<int>(std::min<double>(parseValue(text, Measure::Count), INT32_MAX));
    } else {
        throw InputError("", axis.name, "the budgets are latency, area, power, price and accelerators");
    }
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
                         count != nullptr ? static_cast<int>(*count->number)
                                          : static_cast<int>(system.accelerators().size()));
    }
    // Fields are set in the system's text, so that its reader checks them, and any new field can be swept at once.
    SystemTree tree = SystemTree::parse(systemToText(system));
    for (const SweepAxis& axis : grid.axes) {
        if (!axis.key.empty() && axis.target != SweepTarget::Budget) {
            setField(system, axis, grid.valueAt(point, axis), tree);
        }
    }
    SystemFile edited = parseSystem(tree.dump(), "the system");
    if (!edited.warnings.empty()) {
        throw InputError("", "", edited.warnings.front());
    }
    return std::move(edited.system);
}

SolverSettings settingsAt(const SweepGrid& grid, std::int64_t point, SolverSettings settings)
{
    for (const SweepAxis& axis : grid.axes) {
        if (axis.target == SweepTarget::Budget) {
            setBudget(axis, grid.valueAt(point, axis).text, settings.budgets);
        }
    }
    return settings;
}

PointSearcher::Result PointSearcher::search(const std::function<SearchRequest()>& ask, const std::stop_token& stop)
{
    // Tables keep every shard that they have seen, so they are let go now and then.
    constexpr std::int64_t pointsPerCache = 16;
    m_cache = m_searched++ % pointsPerCache == 0 ? makeSearchCache() : m_cache;
    Result result;
    try {
        SearchRequest request = ask();
        request.cache = m_cache;
        result.found = shardscape::search(request, stop);
        if (const SolutionPtr& best = result.found.best) {
            result.note = designsInUse(*best->systemOr(request.system), best->plan);
        } else {
            result.note =
                result.found.rejection ? toText(*request.system, *result.found.rejection) : "No plan was found.";
        }
    } catch (const InputError& error) {
        result.note = error.what();
    }
    return result;
}

std::shared_ptr<const Network> SweepInputs::networkAt(std::int64_t point)
{
    const SweepValue* swept = m_sweep.valueAt(point, SweepTarget::Network);
    const std::string& file = swept != nullptr ? swept->text : m_sweep.network;
    NetworkOptions options = m_sweep.networkOptions;
    if (const SweepValue* batch = m_sweep.valueAt(point, SweepTarget::Batch)) {
        options.batch = std::llround(*batch->number);
    }
    if (!m_network || file != m_networkFile || options != m_options) {
        m_network = std::make_shared<const Network>(readNetwork(m_sweep.folder / file, options));
        m_networkFile = file;
        m_options = options;
    }
    return m_network;
}

System SweepInputs::systemAt(std::int64_t point) const
{
    const SweepValue* swept = m_sweep.valueAt(point, SweepTarget::System);
    System system = readSystem(m_sweep.folder / (swept != nullptr ? swept->text : m_sweep.system)).system;
    return shardscape::systemAt(m_sweep, point, std::move(system));
}

} // namespace shardscape
