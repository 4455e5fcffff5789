#pragma once

#include "core/drivers/sweep/sweep_grid.h"
#include "core/study/study.h"

namespace shardscape {

// Whether earlier work belongs beside the present study.

/// Whether both run the same networks, at whatever batch or width. Only then does a comparison of their plans say
/// anything.
[[nodiscard]] bool runSameNetworks(const Study& a, const Study& b);

/// What `other` has that `present` has not: "the network vgg16, other hardware and --bits 8". Empty if they are alike.
[[nodiscard]] std::string differenceText(const Study& other, const Study& present);

/// What `SweepRecord::options` holds for a sweep of that study.
[[nodiscard]] std::string sweptOptionsOf(const SweepGrid& grid, const Study& study);

/// Whether the study is the one that was swept, or one of its points.
[[nodiscard]] bool isSweepOf(const SweepRecord& record, const Study& study);

} // namespace shardscape
