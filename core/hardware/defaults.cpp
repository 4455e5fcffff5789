#include "core/hardware/defaults.h"

#include "core/hardware/templates.h"

#include <algorithm>
#include <cmath>

namespace shardscape {
namespace {

constexpr Technology usualTechnology;
constexpr Hertz assumedClock{1e9};
constexpr Joules defaultEnergyPerMemoryByte{50e-12};
constexpr Joules defaultEnergyPerLinkBit{5e-12};

double multipliersOf(const Design& design)
{
    if (const auto multipliers = design.engine.kind().multipliers) {
        return multipliers(design);
    }
    return peakRate(design).value / (design.clock.value > 0 ? design.clock : assumedClock).value;
}

const Technology& technologyOf(const Design& design)
{
    return design.technology ? *design.technology : usualTechnology;
}

/// What a clock above the nominal one multiplies a cost by. Only a design with a technology pays it.
double overclockFactor(const Design& design, double Technology::*exponent)
{
    const Technology& technology = technologyOf(design);
    return design.technology && design.clock > technology.nominalClock
               ? std::pow(design.clock / technology.nominalClock, technology.*exponent)
               : 1;
}

/// Without the interface to its memory.
SquareMillimetres areaOf(const Design& design)
{
    if (design.area) {
        return *design.area;
    }
    const Technology& technology = technologyOf(design);
    const double growth = overclockFactor(design, &Technology::clockAreaExponent);
    return technology.baseArea + technology.areaPerMultiplier * multipliersOf(design) * growth +
           technology.areaPerVectorLane * static_cast<double>(design.vectorLanes) * growth +
           technology.areaPerBufferMebibyte * (design.buffer.value / (1 << 20));
}

/// With Poisson's yield: a die is good if no defect falls on it. An FPGA's die is not the designer's to size.
Money diePrice(const Technology& technology, SquareMillimetres area)
{
    constexpr double hopelessDefects = 40; // Keeps the price of an absurd die finite.
    const double defects = std::min(area.value / 100 * technology.defectsPerSquareCentimetre, hopelessDefects);
    return technology.fpga ? Money{} : technology.pricePerArea * area.value * std::exp(defects);
}

} // namespace

Expenses& Expenses::operator+=(const Expenses& other)
{
    area += other.area;
    staticPower += other.staticPower;
    price += other.price;
    return *this;
}

Expenses expensesOf(const Design& design, const Node& chip)
{
    if (!design.technology) {
        const SquareMillimetres area = areaOf(design);
        return {area, design.staticPower.value_or(usualTechnology.staticPowerPerArea * area.value),
                design.price.value_or(Money{})};
    }
    const Technology& technology = *design.technology;
    const double gigabytesPerSecond = chip.memoryBandwidth.value / 1e9;
    const SquareMillimetres area =
        design.area.value_or(areaOf(design) + technology.areaPerMemoryBandwidth * gigabytesPerSecond);
    const Money memoryPrice = technology.pricePerMemoryGibibyte * (chip.memory.value / (1 << 30)) +
                              technology.pricePerMemoryBandwidth * gigabytesPerSecond;
    return {area, design.staticPower.value_or(technology.staticPowerPerArea * area.value),
            design.price.value_or(technology.basePrice + diePrice(technology, area) + memoryPrice)};
}

Expenses statedExpenses(const Node& node)
{
    return {node.area.value_or(SquareMillimetres{}), node.staticPower.value_or(Watts{}), node.price.value_or(Money{})};
}

Joules energyPerMacOf(const Design& design)
{
    return design.energyPerMac
               ? *design.energyPerMac
               : technologyOf(design).energyPerMac * overclockFactor(design, &Technology::clockEnergyExponent);
}

std::optional<FpgaUse> fpgaUseOf(const Design& design)
{
    const std::optional<Fpga>& fpga = technologyOf(design).fpga;
    if (!fpga) {
        return std::nullopt;
    }
    FpgaUse use{.dsps = std::ceil(std::round(multipliersOf(design)) * fpga->dspsPerMultiplier +
                                  static_cast<double>(design.vectorLanes) * fpga->dspsPerVectorLane),
                .blockRams = std::ceil(design.buffer / fpga->blockRamSize)};
    use.fits = use.dsps <= static_cast<double>(fpga->dsps) && use.blockRams <= static_cast<double>(fpga->blockRams);
    return use;
}

Joules memoryEnergyPerByteOf(const Node& node)
{
    return node.memoryEnergyPerByte.value_or(defaultEnergyPerMemoryByte);
}

Joules energyPerBitOf(const Link& link)
{
    return link.energyPerBit.value_or(defaultEnergyPerLinkBit);
}

} // namespace shardscape
