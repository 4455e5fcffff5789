// A GPU or NPU known by its attained rates.

#include "core/base/format.h"
#include "core/hardware/templates/counting.h"

namespace shardscape {
namespace {

enum RooflineRow : std::size_t { RateRow, BandwidthRow, LaunchRow, QueuedRow };

constexpr std::array rooflineFields{
    HardwareField{.key = "rate",
                  .label = "Rate",
                  .formLabel = "Attained rate",
                  .measure = Measure::Rate,
                  .usual = 50e12,
                  .follows = Speed::Clock},
    HardwareField{.key = "bandwidth",
                  .label = "Attained bandwidth",
                  .formLabel = "Bandwidth",
                  .hint = "that of the accelerator",
                  .measure = Measure::Bandwidth,
                  .presence = Presence::Optional,
                  .follows = Speed::Dram},
    HardwareField{.key = "launch_overhead",
                  .label = "Launch overhead",
                  .formLabel = "Launch time",
                  .measure = Measure::Time,
                  .presence = Presence::Defaulted,
                  .usual = 0,
                  .follows = Speed::Launches},
    HardwareField{.key = "queued_overhead",
                  .label = "Queued overhead",
                  .formLabel = "If queued",
                  .hint = "the launch time",
                  .measure = Measure::Time,
                  .presence = Presence::Optional,
                  .follows = Speed::Launches},
};

MacsPerSecond rooflinePeak(const Design& design, const ProductShape& /*shape*/)
{
    return {design.engine[RateRow].value_or(0)};
}

Seconds rooflineTime(const Design& design, const ProductShape& shape)
{
    return {macsIn(shape) / rooflinePeak(design, shape).value};
}

KernelLimits rooflineLimits(const Engine& engine)
{
    const std::optional<double> bandwidth = engine[BandwidthRow];
    const std::optional<double> queued = engine[QueuedRow];
    return {.bandwidth = bandwidth ? std::optional(BytesPerSecond{*bandwidth}) : std::nullopt,
            .launchOverhead = {engine[LaunchRow].value_or(0)},
            .queuedOverhead = queued ? std::optional(Seconds{*queued}) : std::nullopt};
}

std::string rooflineSummary(const Engine& engine)
{
    return withPrefix(engine[RateRow].value_or(0), "MAC/s");
}

} // namespace

extern const EngineTemplate rooflineTemplate{.keyword = "roofline",
                                             .label = "Roofline",
                                             .fields = rooflineFields,
                                             .time = rooflineTime,
                                             .leastTime = productTime,
                                             .peak = rooflinePeak,
                                             .summary = rooflineSummary,
                                             .limits = rooflineLimits,
                                             .isClocked = false};

} // namespace shardscape
