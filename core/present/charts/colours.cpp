#include "core/present/charts/colours.h"

#include "core/analysis/hardware_words.h"

#include <numeric>

namespace shardscape::chart {
namespace {

Colour paletteColour(std::size_t hue)
{
    return {.ink = Ink::Palette, .place = static_cast<double>(hue % paletteSize)};
}

} // namespace

Colour stageColour(int stage)
{
    return paletteColour(stage);
}

IdVector<DesignId, Colour> designColours(const System& system)
{
    IdVector<DesignId, Colour> colours;
    std::vector<std::size_t> spare(paletteSize);
    std::iota(spare.rbegin(), spare.rend(), 0);
    for (const Design& design : system.designs) {
        const bool wasFree = std::erase(spare, design.engine.index() % paletteSize) > 0;
        colours.add(wasFree ? paletteColour(design.engine.index() % paletteSize) : Colour());
    }
    std::size_t next = 0;
    for (Colour& colour : colours) {
        if (colour.ink != Ink::Palette) {
            colour = paletteColour(spare[next++ % spare.size()]);
        }
    }
    return colours;
}

IdVector<NodeId, Colour> nodeColours(const Schedule& schedule)
{
    const IdVector<DesignId, Colour> ofDesign = designColours(schedule.system());
    IdVector<NodeId, Colour> colours;
    for (const DesignId design : schedule.plan().configuration) {
        colours.add(design.valid() ? ofDesign[design] : Colour{Ink::Solid});
    }
    return colours;
}

std::vector<Key> designKeys(const Schedule& schedule)
{
    const IdVector<DesignId, Colour> colours = designColours(schedule.system());
    std::vector<Key> keys;
    for (const auto& [design, nodes] : nodesByDesign(schedule.plan())) {
        keys.push_back({schedule.system().designs[design].name, colours[design]});
    }
    return keys;
}

} // namespace shardscape::chart
