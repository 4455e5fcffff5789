#include "ui/dialogs.h"

#include "ui/look/controls.h"
#include "ui/look/form.h"
#include "ui/look/sweepable.h"
#include "ui/look/text.h"
#include "ui/look/theme.h"

#include <QPlainTextEdit>
#include <QRegularExpression>

#include <algorithm>

namespace shardscape::ui {
namespace {

/// "1x3x?x?".
QString shapeText(const Shape& shape)
{
    QStringList sizes;
    for (const std::int64_t size : shape) {
        sizes << (size < 0 ? "?" : QString::number(size));
    }
    return sizes.join('x');
}

Shape readShape(const QString& text, std::size_t rank)
{
    static const QRegularExpression separators(R"([xX×*,\s\[\]()]+)");
    const QStringList sizes = text.split(separators, Qt::SkipEmptyParts);
    if (sizes.size() != static_cast<qsizetype>(rank)) {
        throw InputError("", "", "needs " + std::to_string(rank) + " sizes, with an x between them");
    }
    Shape shape;
    for (const QString& size : sizes) {
        readField(size, shape.emplace_back());
    }
    return shape;
}

/// Sizes of -1 are yet to be given.
void openSizesDialog(QWidget* parent, Loader& loader, const NetworkSource& source)
{
    const auto store = [&loader](const NetworkSource& bound) {
        for (const auto& [name, size] : bound.options.dims) {
            if (size < 0) {
                throw InputError("", "", "Give a size for '" + name + "'.");
            }
        }
        for (const auto& [name, shape] : bound.options.shapes) {
            if (std::ranges::count(shape, -1) > 0) {
                throw InputError("", "", "Replace each ? in the shape of '" + name + "' by a size.");
            }
        }
        loader.open(bound);
    };
    auto* dialog = new ValueDialog<NetworkSource>(
        parent, "Sizes of the network", source.path.section('/', -1) + " leaves these sizes open.", source, store);
    for (auto& entry : dialog->value.options.dims) {
        dialog->form->addField(
            qt(entry.first), [&entry] { return entry.second < 0 ? QString() : fieldText(entry.second); },
            [&entry](const QString& text) { readField(text, entry.second); }, "a whole number");
    }
    for (auto& entry : dialog->value.options.shapes) {
        dialog->form->addField(
            qt(entry.first), [&entry] { return shapeText(entry.second); },
            [&entry](const QString& text) { entry.second = readShape(text, entry.second.size()); });
    }
    dialog->open();
}

/// A row that chooses among an enumeration's values, which `captions` lists in order.
template <typename Choice>
void addEnumerationRow(Form* form, const QString& label, Choice& value, const QStringList& captions)
{
    const auto fill = [&value, captions](QMenu& menu) {
        for (int index = 0; index < captions.size(); ++index) {
            addChoice(menu, captions[index], static_cast<int>(value) == index,
                      [&value, index] { value = static_cast<Choice>(index); });
        }
    };
    form->addMenu(
        label, [&value, captions] { return captions.value(static_cast<int>(value)); }, fill);
}

void addWidthRow(Form* form, const QString& label, std::optional<int>& bits)
{
    form->addField(
        label, [&bits] { return fieldText(bits); },
        [&bits](const QString& text) {
            bits = text.isEmpty() ? std::nullopt : std::optional<int>(readWholeNumber(text, 1, 64));
        },
        "the default");
}

QVBoxLayout* openPlainDialog(QWidget* parent, const QString& title)
{
    auto* dialog = new QDialog(parent);
    dialog->setWindowTitle(title);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    auto* column = new QVBoxLayout(dialog);
    column->setContentsMargins(20, 16, 20, 16);
    column->addWidget(makeButton("close", "Close", [dialog] { dialog->accept(); }), 0, Qt::AlignRight);
    return column;
}

} // namespace

QString captionOf(Objective objective)
{
    const Metric& metric = metricOf(objective);
    return objective == Objective::Training
               ? "Train"
               : (metric.lowerIsBetter ? "Minimise " : "Maximise ") + qt(metric.label).toLower();
}

void askForSizes(QWidget* parent, Loader& loader, const NetworkSource& source, const UnboundSizesError& open)
{
    NetworkSource asked = source;
    for (const std::string& name : open.dims) {
        asked.options.dims[name] = -1;
    }
    for (const UnboundSizesError::OpenInput& input : open.inputs) {
        asked.options.shapes[input.name] = input.shape;
    }
    openSizesDialog(parent, loader, asked);
}

void editSizes(QWidget* parent, Workspace& workspace)
{
    openSizesDialog(parent, workspace.loader, workspace.document.study().source);
}

void askForBatch(QWidget* parent, Workspace& workspace)
{
    auto* dialog = new ValueDialog<std::int64_t>(
        parent, "Batch size", "How many samples one run processes.", workspace.document.study().network->batch,
        [&workspace](std::int64_t batch) {
            workspace.loader.changeOptions([batch](NetworkOptions& options) { options.batch = batch; });
        });
    offerSweep(dialog->form->addValue("Batch", dialog->value), SweepTarget::Batch, {})->selectAll();
    dialog->open();
}

void editWidths(QWidget* parent, Workspace& workspace)
{
    auto* dialog = new ValueDialog<NetworkOptions>(
        parent, "Widths", "The bits of each kind of floating-point tensor. Quantised tensors keep their own.",
        workspace.document.study().source.options, [&workspace](const NetworkOptions& chosen) {
            workspace.loader.changeOptions([chosen](NetworkOptions& options) {
                options.bits = chosen.bits;
                options.weightBits = chosen.weightBits;
                options.activationBits = chosen.activationBits;
                options.partialSumBits = chosen.partialSumBits;
                options.cacheBits = chosen.cacheBits;
            });
        });
    NetworkOptions& options = dialog->value;
    dialog->form->addField(
        "Default", [&options] { return fieldText(options.bits); },
        [&options](const QString& text) { options.bits = static_cast<int>(readWholeNumber(text, 1, 64)); });
    addWidthRow(dialog->form, "Weights", options.weightBits);
    addWidthRow(dialog->form, "Activations", options.activationBits);
    addWidthRow(dialog->form, "Partial sums", options.partialSumBits);
    addWidthRow(dialog->form, "Cache", options.cacheBits);
    dialog->open();
}

void editServing(QWidget* parent, Workspace& workspace)
{
    struct Requests {
        RequestLengths lengths;
        std::int64_t concurrency;
    };
    const Study& study = workspace.document.study();
    const auto store = [&workspace](const Requests& requests) {
        workspace.loader.changeOptions([requests](NetworkOptions& options) {
            options.requests = requests.lengths;
            options.batch = requests.concurrency;
        });
    };
    auto* dialog = new ValueDialog<Requests>(
        parent, "Serve requests",
        "For a decoder from a Hugging Face config. Prefill and decoding share one placement of weights and cache.",
        {study.source.options.requests.value_or(RequestLengths{}), study.network->batch}, store);
    dialog->form->addValue("Prompt tokens", dialog->value.lengths.prompt)->selectAll();
    dialog->form->addValue("Output tokens", dialog->value.lengths.output);
    offerSweep(dialog->form->addValue("Requests at once", dialog->value.concurrency), SweepTarget::Batch, {});
    dialog->open();
}

void askForLatencyLimit(QWidget* parent, Document& document)
{
    auto* dialog = new ValueDialog<std::optional<Seconds>>(
        parent, "Minimise price", "The search finds the cheapest system that meets this limit.",
        document.study().settings.budgets.latency, [&document](const std::optional<Seconds>& limit) {
            document.editSettings("change objective", [&](SolverSettings& settings) {
                settings.objective = Objective::Price;
                settings.budgets.latency = limit;
            });
        });
    offerSweep(dialog->form->addValue("Latency limit", dialog->value, "none, or such as 10 ms"), SweepTarget::Budget,
               "latency")
        ->selectAll();
    dialog->open();
}

void editSearchSettings(QWidget* parent, Document& document)
{
    auto* dialog = new ValueDialog<SolverSettings>(
        parent, "Search settings",
        "The recommended plan keeps within the budgets. Plans over them stay on the front, in grey.",
        document.study().settings, [&document](const SolverSettings& chosen) {
            document.editSettings("change search settings", [&](SolverSettings& settings) { settings = chosen; });
        });
    SolverSettings& settings = dialog->value;
    Form* form = dialog->form;
    addEnumerationRow(form, "Method", settings.method,
                      {"Auto", "Exact", "Genetic (after MARS)", "Baseline", "Whole-layer (after H2H)"});
    addEnumerationRow(form, "Objective", settings.objective,
                      {captionOf(Objective::Latency), captionOf(Objective::Energy), captionOf(Objective::Price),
                       captionOf(Objective::Throughput), captionOf(Objective::Training)});
    offerSweep(form->addValue("Latency budget", settings.budgets.latency, "none, or such as 5 ms"), SweepTarget::Budget,
               "latency");
    offerSweep(form->addValue("Area budget", settings.budgets.area, "none, or such as 400 mm2"), SweepTarget::Budget,
               "area");
    offerSweep(form->addValue("Power budget", settings.budgets.power, "none, or such as 75 W"), SweepTarget::Budget,
               "power");
    offerSweep(form->addValue("Price budget", settings.budgets.price, "none"), SweepTarget::Budget, "price");
    QLineEdit* accelerators = form->addField(
        "Accelerators", [&settings] { return fieldText(settings.budgets.accelerators); },
        [&settings](const QString& text) {
            settings.budgets.accelerators =
                text.isEmpty() ? std::nullopt : std::optional<int>(readWholeNumber(text, 1, maxNodes));
        },
        "any number");
    offerSweep(accelerators, SweepTarget::Budget, "accelerators");
    form->addField(
        "Seed", [&settings] { return QString::number(settings.seed); },
        [&settings](const QString& text) {
            settings.seed = readWholeNumber(text, 0, std::numeric_limits<std::int64_t>::max());
        });
    form->addField(
        "Threads", [&settings] { return settings.threads == 0 ? QString() : QString::number(settings.threads); },
        [&settings](const QString& text) {
            settings.threads = text.isEmpty() ? 0 : static_cast<int>(readWholeNumber(text, 0, 1024));
        },
        "one for each core");
    form->addValue("Time limit", settings.timeLimit, "none: a fixed amount of work");
    dialog->open();
}

void renameSystem(QWidget* parent, Document& document)
{
    auto* dialog =
        new ValueDialog<std::string>(parent, "Rename the system", "The name is saved in the system's file.",
                                     document.system().name, [&document](const std::string& name) {
                                         document.editSystem("rename", [&](System& system) { system.name = name; });
                                     });
    dialog->form->addValue("Name", dialog->value)->selectAll();
    dialog->open();
}

void listWarnings(QWidget* parent, const Document& document)
{
    QStringList warnings;
    for (const std::string& warning : document.warnings()) {
        warnings << qt(warning);
    }
    auto* text = new QPlainTextEdit(warnings.join("\n\n"));
    text->setReadOnly(true);
    text->setMinimumSize(560, 220);
    QVBoxLayout* column = openPlainDialog(parent, "Warnings");
    column->insertWidget(0, makeHeading("What was assumed or ignored in reading the files"));
    column->insertWidget(1, text);
    static_cast<QDialog*>(column->parentWidget())->open();
}

void showShortcuts(QWidget* parent)
{
    const std::initializer_list<std::pair<QString, QString>> rows{
        {"Canvas, charts and timeline", ""},
        {"W, S, or Ctrl+wheel", "Zoom"},
        {"A, D, or drag with the middle button", "Pan"},
        {"F, Home", "Frame the selection, or everything"},
        {"Canvas", ""},
        {"Drag from a node's edge", "Link it to another"},
        {"Drag a box, or Shift+click", "Select many, to edit them at once"},
        {"Double-click a link", "Select all links of its class"},
        {"Page Down, Page Up", "Select the next or previous node or link"},
        {"Arrows", "Move the selected nodes"},
        {"Pareto front and timeline", ""},
        {"Left, Right", "Walk the front, or the critical path"},
        {"Drag along the times, or M", "Measure a span, or the selection"},
        {"G", "Fold or unfold all tracks"},
        {"Fields", ""},
        {"Right-click, or Alt+W", "Sweep this field"},
        {"Panels", ""},
        {"Double-click beside a title, or Ctrl+M", "Fill the window with the panel, and back"},
        {"Ctrl+Shift+C", "Copy the view that has the keyboard"}};
    auto* grid = new QGridLayout;
    grid->setHorizontalSpacing(24);
    for (const auto& [keys, effect] : rows) {
        QLabel* left = effect.isEmpty() ? makeHeading(keys) : makeLabel(keys, "muted");
        left->setContentsMargins(0, effect.isEmpty() ? 8 : 0, 0, 0);
        const int row = grid->rowCount();
        grid->addWidget(left, row, 0);
        grid->addWidget(makeLabel(effect), row, 1);
    }
    QVBoxLayout* column = openPlainDialog(parent, "Mouse and keys");
    column->insertLayout(0, grid);
    static_cast<QDialog*>(column->parentWidget())->open();
}

} // namespace shardscape::ui
