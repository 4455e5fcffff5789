#include "core/regimes/regimes.h"

namespace shardscape {

const Regime& singleRegime()
{
    static const Regime regime({.key = "single",
                                .label = "One batch at a time",
                                .summary = "Each batch goes through the network before the next one starts.",
                                .askedBy = "--regime single",
                                .headline = {&metric::latency, &metric::throughput, &metric::energy}});
    return regime;
}

} // namespace shardscape
