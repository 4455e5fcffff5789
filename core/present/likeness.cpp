#include "core/present/likeness.h"

#include "core/base/text.h"
#include "core/base/wording.h"
#include "core/drivers/sweep/sweep.h"
#include "core/editing/edits.h"
#include "core/hardware/faults.h"
#include "core/study/options.h"

#include <algorithm>

namespace shardscape {
namespace {

std::vector<std::string> networkNamesOf(const Study& study)
{
    std::vector<std::string> names{study.network ? study.network->name : ""};
    std::ranges::for_each(study.mix.companions,
                          [&](const Companion& companion) { names.push_back(companion.network->name); });
    return names;
}

} // namespace

bool runSameNetworks(const Study& a, const Study& b)
{
    return networkNamesOf(a) == networkNamesOf(b) &&
           (!a.network || !b.network || a.network->layers.size() == b.network->layers.size() || a.reading != b.reading);
}

std::string differenceText(const Study& other, const Study& present)
{
    std::vector<std::string> differences;
    if (!runSameNetworks(other, present)) {
        differences.push_back("the network " + joinedWith(networkNamesOf(other), " + "));
    }
    if (!sameHardware(*other.system, *present.system)) {
        const std::string& name = other.system->name;
        differences.push_back(name.empty() || name == present.system->name ? "other hardware" : "the system " + name);
    }
    const OptionValues own = merged(optionsOf(other), {{"threads", {}}});
    const OptionValues now = merged(optionsOf(present), {{"threads", {}}});
    for (const Option& option : allOptions()) {
        const auto there = own.find(option.key);
        const auto here = now.find(option.key);
        if (there != own.end() && (here == now.end() || *here != *there)) {
            differences.push_back(joinedWith(commandWordsOf({*there}), " "));
        } else if (there == own.end() && here != now.end()) {
            differences.push_back("no " + option.flag());
        }
    }
    return listed(differences, "and");
}

std::string sweptOptionsOf(const SweepGrid& grid, const Study& study)
{
    // At its first point, so that what is swept does not count. A sweep has a method of its own.
    const Study first = withOptions(study, changesAt(grid, 0, optionsOf(study)));
    return joinedWith(commandWordsOf(merged(optionsOf(first), {{"threads", {}}, {"method", {}}})), " ");
}

bool isSweepOf(const SweepRecord& record, const Study& study)
{
    try {
        return study.network && record.subject.starts_with(study.network->name + ", ") &&
               findFaults(*study.system).empty() &&
               (record.options.empty() || record.options == sweptOptionsOf(record.grid, study)) &&
               (sameHardware(*record.system, *study.system) ||
                sameHardware(systemAt(record.grid, 0, *record.system), systemAt(record.grid, 0, *study.system)));
    } catch (const InputError&) {
        return false; // The study lacks what was swept.
    }
}

} // namespace shardscape
