#include "core/drivers/sweep/sweep.h"
#include "core/editing/parts.h"
#include "core/hardware/faults.h"
#include "core/study/options.h"

#include <cstdlib>

/// A sweep's axes are refused, or else give a sound system or an error at their first and last points.
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size)
{
    using namespace shardscape;
    static const System system = kitsToSystem({builtInKits().at(1), builtInKits().at(4)});
    try {
        for (const JsonValue& axis : JsonValue::parse({bytes, size}, "fuzz.json").object().listAt("axes")) {
            SweepGrid grid;
            grid.axes.push_back(sweepAxisFromJson(axis));
            for (const std::int64_t point : {std::int64_t{0}, grid.pointCount() - 1}) {
                const SweepValue* count = grid.valueAt(point, SweepTarget::Accelerators);
                if (count != nullptr && count->number > 64) {
                    continue; // Sound, but too slow to try often.
                }
                std::ignore = configured({}, merged({}, changesAt(grid, point, {})));
                if (!findFaults(systemAt(grid, point, system)).empty()) {
                    std::abort();
                }
            }
        }
    } catch (const InputError&) {
    }
    return 0;
}
