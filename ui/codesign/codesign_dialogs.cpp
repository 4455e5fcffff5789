#include "ui/codesign/codesign_dialogs.h"

#include "core/io/systems/ranges.h"
#include "ui/look/form.h"
#include "ui/look/text.h"

namespace shardscape::ui {
namespace {

void addMeasure(Form& form, const QString& label, Measure measure, double& value)
{
    form.addField(
        label, [measure, &value] { return qt(toExactText(value, measure)); },
        [measure, &value](const QString& text) { value = parseValue(text.toStdString(), measure); });
}

/// Zero, shown as an empty field, stands for none.
void addDeviceCount(Form& form, const QString& label, std::int64_t& count)
{
    form.addField(
        label, [&count] { return count == 0 ? QString() : fieldText(count); },
        [&count](const QString& text) { count = text.isEmpty() ? 0 : readWholeNumber(text, 1, INT32_MAX); }, "no FPGA");
}

} // namespace

void editMix(QWidget* parent, Document& document)
{
    const auto store = [&document](NetworkMix mix) {
        std::erase_if(mix.companions, [](const Companion& companion) { return companion.weight == 0; });
        if (!isValidWeight(mix.weight) || !std::ranges::all_of(mix.companions, isValidWeight, &Companion::weight)) {
            throw InputError("", "", "Weights run from 1e-9 to 1e9, and the open network needs one.");
        }
        Work next = document.study();
        next.mix = mix.companions.empty() ? NetworkMix() : mix;
        document.edit("change the networks", std::move(next));
    };
    auto* dialog = new ValueDialog<NetworkMix>(
        parent, "Networks", "How often each runs, relative to the others. A weight of 0 removes a network.",
        document.study().mix, store);
    addMeasure(*dialog->form, qt(document.study().network->name), Measure::Factor, dialog->value.weight);
    for (Companion& companion : dialog->value.companions) {
        addMeasure(*dialog->form, qt(companion.network->name), Measure::Factor, companion.weight);
    }
    dialog->open();
}

void editTechnology(QWidget* parent, const Technology& initial, const std::function<void(const Technology&)>& store)
{
    const auto confirm = [store](Technology technology) {
        if ((technology.fpga->dsps == 0) != (technology.fpga->blockRams == 0) ||
            technology.fpga->blockRamSize.value < 1) {
            throw InputError("", "", "An FPGA needs its DSPs, its block RAMs and their size.");
        }
        technology.fpga = technology.fpga->dsps > 0 ? technology.fpga : std::nullopt;
        store(technology);
    };
    auto* dialog = new ValueDialog<Technology>(
        parent, "Technology",
        "Area, power and price follow from these, wherever the design states none. The defaults rank designs; they "
        "don't predict silicon.",
        initial, confirm);
    Technology& technology = dialog->value;
    Form& form = *dialog->form;
    for (const TechnologyField& field : technologyFields()) {
        addMeasure(form, qt(field.label), field.measure, field.of(technology));
    }
    Fpga& fpga = technology.fpga.emplace(initial.fpga.value_or(Fpga()));
    addDeviceCount(form, "DSPs of the FPGA", fpga.dsps);
    addDeviceCount(form, "Its block RAMs", fpga.blockRams);
    addMeasure(form, "Size of a block RAM", Measure::Size, fpga.blockRamSize.value);
    addMeasure(form, "DSPs per multiplier", Measure::Factor, fpga.dspsPerMultiplier);
    addMeasure(form, "DSPs per vector lane", Measure::Factor, fpga.dspsPerVectorLane);
    dialog->letScroll(&form);
    dialog->open();
}

} // namespace shardscape::ui
