#include "shardscape/shardscape.h"

#include "core/base/keywords.h"
#include "core/base/text.h"
#include "core/export/data_files.h"
#include "core/io/systems/system_file.h"
#include "core/present/wording.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace shardscape {
inline namespace v1 {
namespace {

/// Callers cannot name the internal exceptions.
template <typename Work>
auto withPublicErrors(const Work& work)
{
    try {
        return work();
    } catch (const InputError& error) {
        throw Error(error.what());
    }
}

std::size_t positionAmong(std::span<const std::string_view> keywords, std::string_view what, std::string_view name)
{
    const auto found = std::ranges::find(keywords, name);
    if (found == keywords.end()) {
        const std::vector<std::string> known(keywords.begin(), keywords.end());
        throw Error(fmt::format("{}: expected {}, but found {}", what, listed(known, "or"), inQuotes(name)));
    }
    return found - keywords.begin();
}

template <typename Integer>
Integer within(std::string_view what, Integer value, std::int64_t least, std::int64_t most)
{
    if (value < least || value > most) {
        throw Error(fmt::format("{}: expected a number from {} to {}, but found {}", what, least, most, value));
    }
    return value;
}

} // namespace

struct Mapping::State {
    Session session;
};

struct Mapper::State {
    NetworkOptions network;
    SolverSettings search;
};

std::string_view version() noexcept
{
    return SHARDSCAPE_VERSION;
}

Mapping::Mapping(std::shared_ptr<const State> state) : m_state(std::move(state)) {}

double Mapping::figure(std::string_view key) const
{
    std::vector<std::string_view> keys;
    std::ranges::transform(commonMetrics(), std::back_inserter(keys), &Metric::key);
    return commonMetrics()[positionAmong(keys, "figure", key)].value(m_state->session.selected->metrics);
}

std::map<std::string, std::string> Mapping::configuration() const
{
    const System& system = *m_state->session.selectedSystem();
    std::map<std::string, std::string> designs;
    for (const auto& [design, nodes] : nodesByDesign(m_state->session.selected->plan)) {
        for (const NodeId node : nodes) {
            designs.emplace(system.nodes[node].name, system.designs[design].name);
        }
    }
    return designs;
}

std::vector<Mapping> Mapping::front() const
{
    std::vector<Mapping> mappings;
    for (const SolutionPtr& plan : m_state->session.result.front) {
        const auto state = std::make_shared<State>(*m_state);
        state->session.selected = plan;
        mappings.push_back(Mapping(state));
    }
    return mappings;
}

std::vector<std::string> Mapping::warnings() const
{
    return warningsOf(m_state->session);
}

std::string Mapping::json() const
{
    return withPublicErrors([&] { return resultText(makeExportSubject(m_state->session, {})); });
}

void Mapping::save(const std::filesystem::path& file) const
{
    withPublicErrors([&] { writeSession(file, m_state->session); });
}

Mapper::Mapper() : m_state(std::make_shared<const State>()) {}

Mapper::State& Mapper::edit()
{
    const auto copy = std::make_shared<State>(*m_state);
    m_state = copy;
    return *copy;
}

Mapper& Mapper::setMethod(std::string_view name)
{
    edit().search.method = static_cast<Method>(positionAmong(methodKeywords, "method", name));
    return *this;
}

Mapper& Mapper::setObjective(std::string_view name)
{
    edit().search.objective = static_cast<Objective>(positionAmong(objectiveKeywords, "objective", name));
    return *this;
}

Mapper& Mapper::setLimit(std::string_view key, double most)
{
    constexpr std::array<std::string_view, 5> keys{"latency_s", "area_mm2", "power_w", "price", "accelerators"};
    static_cast<void>(positionAmong(keys, "limit", key));
    if (!std::isfinite(most) || most < 0) {
        throw Error(fmt::format("limit of {}: expected a number that is not negative, but found {}", key, most));
    }
    Budgets& budgets = edit().search.budgets;
    if (key == "latency_s") {
        budgets.latency = Seconds{most};
    } else if (key == "area_mm2") {
        budgets.area = SquareMillimetres{most};
    } else if (key == "power_w") {
        budgets.power = Watts{most};
    } else if (key == "price") {
        budgets.price = Money{most};
    } else {
        budgets.accelerators =
            within("accelerators", static_cast<int>(std::min<double>(most, INT32_MAX)), 1, INT32_MAX);
    }
    return *this;
}

Mapper& Mapper::setDim(std::string_view name, std::int64_t size)
{
    edit().network.dims[asUtf8(name)] = within(printable(name), size, 0, std::int64_t{1} << 62);
    return *this;
}

Mapper& Mapper::setBatch(std::int64_t samples)
{
    edit().network.batch = within("batch", samples, 1, INT32_MAX);
    return *this;
}

Mapper& Mapper::setBits(int width)
{
    edit().network.bits = within("bits", width, 1, 64);
    return *this;
}

Mapper& Mapper::setSeed(std::uint64_t seed)
{
    edit().search.seed = seed;
    return *this;
}

Mapper& Mapper::setThreads(int count)
{
    edit().search.threads = within("threads", count, 0, 1024);
    return *this;
}

Mapping Mapper::map(const std::filesystem::path& network, const std::filesystem::path& system) const
{
    const auto state = std::make_shared<Mapping::State>();
    Session& session = state->session;
    session.networkOptions = m_state->network;
    session.settings = m_state->search;
    session.networkFile = lastingPath(network);
    session.systemFile = lastingPath(system);
    withPublicErrors([&] {
        session.network = std::make_shared<const Network>(readNetwork(network, session.networkOptions));
        SystemFile file = readSystem(system);
        session.system = std::make_shared<const System>(std::move(file.system));
        session.warnings = file.warnings;
        session.result = search(session.request());
    });
    session.selected = session.result.best;
    if (!session.selected) {
        const auto& rejection = session.result.rejection;
        throw NoPlan("no feasible plan" + (rejection ? ": " + toText(*session.system, *rejection) : ""));
    }
    return Mapping(state);
}

} // namespace v1
} // namespace shardscape
