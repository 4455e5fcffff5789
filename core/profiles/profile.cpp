#include "core/profiles/profile.h"

#include "core/base/overloaded.h"
#include "core/profiles/piper.h"
#include "core/profiles/placement.h"

#include <fmt/core.h>

namespace shardscape {

std::string Profile::labelOf(int node) const
{
    const ProfileNode& named = nodes[node];
    return named.name.empty() ? std::to_string(named.id) : fmt::format("{} '{}'", named.id, named.name);
}

std::vector<std::string> applyOptions(const ProfileOptions& options, Profile& profile)
{
    profile.devices = options.devices.value_or(profile.devices);
    profile.memory = options.memory.value_or(profile.memory);
    std::vector<std::string> warnings;
    const auto ignore = [&](bool given, std::string_view option, std::string_view kind) {
        if (given) {
            warnings.push_back(fmt::format("{} is ignored, as it does not apply to a {} profile", option, kind));
        }
    };
    std::visit(Overloaded{[&](PlacementCosts& costs) {
                              costs.cpus = options.cpus.value_or(costs.cpus);
                              ignore(options.microbatches.has_value(), "--microbatches", "placement");
                              ignore(options.bandwidth.has_value(), "--bandwidth", "placement");
                          },
                          [&](PiperCosts& costs) {
                              costs.microbatches = options.microbatches.value_or(costs.microbatches);
                              costs.bandwidth = options.bandwidth.value_or(costs.bandwidth);
                              ignore(options.cpus.has_value(), "--cpus", "Piper");
                          }},
               profile.costs);
    return warnings;
}

double ProfilePlan::timePerSample() const
{
    double slowest = 0;
    for (const ProfileStage& stage : stages) {
        slowest = std::max(slowest, stage.time());
    }
    return slowest;
}

ProfilePlan planProfile(const Profile& profile, const Cancellation& cancellation)
{
    const auto start = std::chrono::steady_clock::now();
    const PlannerLimits limits{.cancellation = cancellation};
    ProfilePlan plan =
        std::holds_alternative<PiperCosts>(profile.costs) ? planPiper(profile, limits) : planPlacement(profile, limits);
    if (plan.stages.empty() && !plan.provenOptimal) {
        plan.rejection = cancellation.isDue() ? "the search was stopped before it found one"
                                              : plan.rejection + ", among the cuts that were tried";
    }
    plan.elapsed = {std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count()};
    return plan;
}

} // namespace shardscape
