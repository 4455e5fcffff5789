#include "shardscape/shardscape.h"

#include "core/analysis/hardware_words.h"
#include "core/base/text.h"
#include "core/export/data_files.h"

#include <fmt/core.h>

#include "core/drivers/run.h"
#include "core/study/options.h"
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

const Metric& metricAmong(const MetricList& metrics, std::string_view what, std::string_view key)
{
    std::vector<std::string_view> keys;
    std::ranges::transform(metrics, std::back_inserter(keys), &Metric::key);
    return *metrics[positionAmong(keys, what, key)];
}

/// In the order of the command's --max-* flags, whose sessions the first release can open, and then any others.
std::vector<std::string> limitsOf(const std::map<std::string, double>& ceilings)
{
    constexpr std::array<std::string_view, 5> first{"latency_s", "area_mm2", "power_w", "price", "accelerators"};
    std::multimap<std::ptrdiff_t, std::string> byPlace;
    for (const auto& [key, most] : ceilings) {
        byPlace.emplace(std::ranges::find(first, key) - first.begin(), fmt::format("{}<={}", key, most));
    }
    std::vector<std::string> limits;
    std::ranges::transform(byPlace, std::back_inserter(limits), [](const auto& entry) { return entry.second; });
    return limits;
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
    OptionValues options;
    std::map<std::string, std::int64_t> dims;
    /// By key.
    std::map<std::string, double> ceilings;
    NetworkMix mix;
};

std::string_view version() noexcept
{
    return SHARDSCAPE_VERSION;
}

Mapping::Mapping(std::shared_ptr<const State> state) : m_state(std::move(state)) {}

double Mapping::figure(std::string_view key) const
{
    return metricAmong(metricsOf(*m_state->session.study.regime), "figure", key)
        .value(m_state->session.selected->metrics);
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
    return setOption("method", methodKeywords.at(positionAmong(methodKeywords, "method", name)));
}

Mapper& Mapper::setObjective(std::string_view name)
{
    const std::span<const std::string_view> keywords = optionCalled("objective").choices;
    return setOption("objective", keywords[positionAmong(keywords, "objective", name)]);
}

Mapper& Mapper::setLimit(std::string_view key, double most)
{
    const Metric& metric = metricAmong(everyMetric(), "limit", key);
    if (!std::isfinite(most) || most < 0) {
        throw Error(fmt::format("limit of {}: expected a number that is not negative, but found {}", key, most));
    }
    const bool isCount = &metric.unit == &unit::count;
    edit().ceilings[std::string(key)] =
        isCount ? within(key, static_cast<int>(std::min<double>(most, INT32_MAX)), 1, INT32_MAX) : most;
    return *this;
}

Mapper& Mapper::setDim(std::string_view name, std::int64_t size)
{
    edit().dims[asUtf8(name)] = within(printable(name), size, 0, std::int64_t{1} << 62);
    return *this;
}

Mapper& Mapper::setBatch(std::int64_t samples)
{
    return setOption("batch", std::to_string(within("batch", samples, 1, INT32_MAX)));
}

Mapper& Mapper::setBits(int width)
{
    return setOption("bits", std::to_string(within("bits", width, 1, 64)));
}

Mapper& Mapper::setSeed(std::uint64_t seed)
{
    return setOption("seed", std::to_string(seed));
}

Mapper& Mapper::setThreads(int count)
{
    return within("threads", count, 0, 1024) == 0 ? clearOption("threads")
                                                  : setOption("threads", std::to_string(count));
}

Mapper& Mapper::setOption(std::string_view key, std::string_view value)
{
    const Option& option = *withPublicErrors([&] { return &optionCalled(key); });
    const std::string name(option.key);
    std::vector<std::string> values =
        option.kind == OptionKind::List ? edit().options[name] : std::vector<std::string>();
    try {
        values.push_back(option.checked(std::string(value)));
    } catch (const InputError& error) {
        throw Error(name + ": " + error.what());
    }
    State& state = edit();
    state.options = merged(state.options, {{name, values}});
    return *this;
}

Mapper& Mapper::clearOption(std::string_view key)
{
    const std::string name(withPublicErrors([&] { return optionCalled(key).key; }));
    State& state = edit();
    state.options.erase(name);
    if (name == "limit") {
        state.ceilings.clear();
    } else if (name == "dim") {
        state.dims.clear();
    }
    return *this;
}

Mapper& Mapper::addNetwork(const std::filesystem::path& file, double weight)
{
    if (!isValidWeight(weight) || m_state->mix.companions.size() == maxCompanions) {
        throw Error(
            fmt::format("a mix may have {} networks at most, with weights from 1e-9 to 1e9", maxCompanions + 1));
    }
    edit().mix.companions.push_back({.weight = weight, .file = file.string()});
    return *this;
}

Mapping Mapper::map(const std::filesystem::path& network, const std::filesystem::path& system) const
{
    const auto state = std::make_shared<Mapping::State>();
    Session& session = state->session;
    OptionValues options = m_state->options;
    std::ranges::copy(limitsOf(m_state->ceilings), std::back_inserter(options["limit"]));
    withPublicErrors([&] {
        Study study = configured({.mix = m_state->mix}, options, {{"global_batch", {"256"}}});
        for (const auto& [name, size] : m_state->dims) {
            study.reading.dims[name] = size;
        }
        session = readStudyFiles(study, network, system);
        session.result = run(session.study);
    });
    session.selected = session.result.best;
    if (!session.selected) {
        const auto& rejection = session.result.rejection;
        throw NoPlan(rejection ? "no feasible plan: " + toText(*session.study.system, *rejection)
                               : "no plan was found in time");
    }
    return Mapping(state);
}

} // namespace v1
} // namespace shardscape
