#include "core/regimes/regimes.h"

namespace shardscape {

const std::vector<const Regime*>& allRegimes()
{
#define SHARDSCAPE_ADDRESS_OF_REGIME(name) &name(),
    static const std::vector<const Regime*> regimes{SHARDSCAPE_REGIMES(SHARDSCAPE_ADDRESS_OF_REGIME)};
#undef SHARDSCAPE_ADDRESS_OF_REGIME
    return regimes;
}

} // namespace shardscape
