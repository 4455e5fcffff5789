#pragma once

#include "core/io/sessions/session.h"

namespace shardscape {

/// The selected plan for a person to read. The totals come last, where a terminal leaves them in view.
[[nodiscard]] std::string mappingText(const Session& session);

} // namespace shardscape
