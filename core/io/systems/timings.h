#pragma once

#include "core/hardware/calibration.h"

#include <string>
#include <string_view>
#include <variant>

namespace shardscape {

using Timings = std::variant<std::vector<TimedProduct>, std::vector<TimedTransfer>>;

/// Reads a CSV file with the columns `m`, `n`, `k` and `time_s`, or `bytes` and `time_s`, in any order and among any
/// others. The time may have another unit, in its title (`time_ms`, `Time (us)`) or in each cell. There are enough rows
/// to fit. Throws `InputError`.
[[nodiscard]] Timings parseTimings(std::string_view bytes, const std::string& fileName);

} // namespace shardscape
