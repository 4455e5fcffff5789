#pragma once

#include "core/base/text.h"
#include "core/drivers/run.h"
#include "core/study/options.h"

namespace shardscape::testing {

/// Reads "train global_batch=48 limit=accelerators=4". A key with no value is a flag.
inline OptionValues typedOptions(std::string_view text)
{
    OptionValues values;
    for (const std::string_view word : splitAt(text, ' ')) {
        if (const std::size_t equals = word.find('='); !word.empty()) {
            values[std::string(word.substr(0, equals))].emplace_back(
                equals == std::string_view::npos ? "true" : word.substr(equals + 1));
        }
    }
    return values;
}

/// The network is taken as it is, whatever the options say of reading it.
inline Study ask(std::shared_ptr<const Network> network, std::shared_ptr<const System> system,
                 std::string_view options = "")
{
    return configured({std::move(network), std::move(system)}, typedOptions(options));
}

inline SearchResult search(std::shared_ptr<const Network> network, std::shared_ptr<const System> system,
                           std::string_view options = "")
{
    return run(ask(std::move(network), std::move(system), options));
}

/// A metric of any regime.
inline const Metric& metricWithKey(std::string_view key)
{
    return parseMetric(key, everyMetric());
}

} // namespace shardscape::testing
