#include "core/hardware/technology.h"

#include "core/base/field_count.h"

#include <array>

namespace shardscape {
namespace {

template <auto Member>
double& fieldOf(Technology& technology)
{
    if constexpr (requires { (technology.*Member).value; }) {
        return (technology.*Member).value;
    } else {
        return technology.*Member;
    }
}

constexpr std::array technologyTable{
    TechnologyField{"base_area", "Base area", Measure::Area, fieldOf<&Technology::baseArea>},
    TechnologyField{"area_per_multiplier", "Area per multiplier", Measure::Area,
                    fieldOf<&Technology::areaPerMultiplier>},
    TechnologyField{"area_per_vector_lane", "Area per vector lane", Measure::Area,
                    fieldOf<&Technology::areaPerVectorLane>},
    TechnologyField{"area_per_buffer_mib", "Area per MiB of buffer", Measure::Area,
                    fieldOf<&Technology::areaPerBufferMebibyte>},
    TechnologyField{"area_per_memory_gb_per_s", "Area per GB/s of memory", Measure::Area,
                    fieldOf<&Technology::areaPerMemoryBandwidth>},
    TechnologyField{"static_power_per_mm2", "Static power per mm²", Measure::Power,
                    fieldOf<&Technology::staticPowerPerArea>},
    TechnologyField{"energy_per_mac", "Energy per MAC", Measure::Energy, fieldOf<&Technology::energyPerMac>},
    TechnologyField{"nominal_clock", "Nominal clock", Measure::Clock, fieldOf<&Technology::nominalClock>},
    TechnologyField{"clock_area_exponent", "Area exponent above it", Measure::Factor,
                    fieldOf<&Technology::clockAreaExponent>},
    TechnologyField{"clock_energy_exponent", "Energy exponent above it", Measure::Factor,
                    fieldOf<&Technology::clockEnergyExponent>},
    TechnologyField{"base_price", "Base price", Measure::Price, fieldOf<&Technology::basePrice>},
    TechnologyField{"price_per_mm2", "Price per mm²", Measure::Price, fieldOf<&Technology::pricePerArea>},
    TechnologyField{"defects_per_cm2", "Defects per cm²", Measure::Factor,
                    fieldOf<&Technology::defectsPerSquareCentimetre>},
    TechnologyField{"price_per_memory_gib", "Price per GiB of memory", Measure::Price,
                    fieldOf<&Technology::pricePerMemoryGibibyte>},
    TechnologyField{"price_per_memory_gb_per_s", "Price per GB/s of memory", Measure::Price,
                    fieldOf<&Technology::pricePerMemoryBandwidth>},
};
static_assert(fieldCount<Technology>() == technologyTable.size() + 1, "Each field but `fpga` needs a row.");

} // namespace

std::span<const TechnologyField> technologyFields()
{
    return technologyTable;
}

} // namespace shardscape
