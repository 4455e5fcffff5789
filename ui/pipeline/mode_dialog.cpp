#include "ui/pipeline/mode_dialog.h"

#include "core/regimes/pipelined/pipeline_rules.h"
#include "core/regimes/pipelined/pipeline_words.h"
#include "ui/look/form.h"
#include "ui/look/text.h"

namespace shardscape::ui {
namespace {

template <typename Count>
void addOptionalCount(Form* form, const QString& label, std::optional<Count>& count, const QString& hint)
{
    form->addField(
        label, [&count] { return fieldText(count); },
        [&count](const QString& text) {
            count = text.isEmpty() ? std::nullopt : std::optional<Count>(readWholeNumber(text, 1, maxGlobalBatch));
        },
        hint);
}

void addTrainingRows(Form* form, PipelineSettings& settings)
{
    form->addField(
        "Global batch", [&settings] { return fieldText(settings.globalBatch); },
        [&settings](const QString& text) { settings.globalBatch = readWholeNumber(text, 1, maxGlobalBatch); });
    addOptionalCount(form, "Microbatch", settings.microbatch, "searched");
    const auto captionOfOrder = [](std::optional<PassOrder> order) { return order ? qt(nameOf(*order)) : "Searched"; };
    form->addMenu(
        "Schedule", [=, &settings] { return captionOfOrder(settings.order); },
        [=, &settings](QMenu& menu) {
            for (const auto order : std::initializer_list<std::optional<PassOrder>>{
                     std::nullopt, PassOrder::GPipe, PassOrder::OneForwardOneBackward, PassOrder::DoubleBuffered}) {
                addChoice(menu, captionOfOrder(order), order == settings.order,
                          [&settings, order] { settings.order = order; });
            }
        });
    form->addMenu(
        "Optimiser", [&settings] { return qt(nameOf(settings.optimizer)); },
        [&settings](QMenu& menu) {
            for (const Optimizer optimizer : {Optimizer::Adam, Optimizer::Momentum, Optimizer::Sgd}) {
                addChoice(menu, qt(nameOf(optimizer)), optimizer == settings.optimizer,
                          [&settings, optimizer] { settings.optimizer = optimizer; });
            }
        });
}

} // namespace

void editPipelining(QWidget* parent, Document& document, Objective objective)
{
    const bool trains = objective == Objective::Training;
    auto* dialog = new ValueDialog<SolverSettings>(
        parent, trains ? "Training" : "Throughput",
        trains ? "The search picks the schedule, the stages, the replicas and the microbatch that fit in memory."
               : "The search picks the stages and their replicas for a stream of inputs.",
        document.study().settings, [&document, objective](const SolverSettings& chosen) {
            document.editSettings("change mode", [&](SolverSettings& settings) {
                settings = chosen;
                settings.objective = objective;
            });
        });
    SolverSettings& settings = dialog->value;
    if (trains) {
        addTrainingRows(dialog->form, settings.pipeline);
    } else {
        addOptionalCount(dialog->form, "Largest batch", settings.pipeline.maxBatch, "the network's own");
    }
    addOptionalCount(dialog->form, "Most stages", settings.pipeline.maxStages, "any number");
    dialog->form->addValue(trains ? "Time for a batch" : "Latency limit", settings.budgets.latency,
                           "no limit, or such as 10 ms");
    dialog->open();
}

} // namespace shardscape::ui
