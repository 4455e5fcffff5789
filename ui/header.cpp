#include "ui/header.h"

#include "ui/codesign/codesign_dialogs.h"
#include "ui/dialogs.h"
#include "ui/look/painting.h"
#include "ui/look/text.h"
#include "ui/look/theme.h"
#include "ui/pipeline/mode_dialog.h"
#include "ui/views/result_page.h"

#include <algorithm>

namespace shardscape::ui {
namespace {

/// "16-bit", or where they differ "W8 A16", with the partial sums and the cache if they are not as the activations.
QString captionOfWidths(const NetworkOptions& options)
{
    const Widths bits = options.widths();
    QString rest = bits.partialSums == bits.activations ? "" : QString(" S%1").arg(bits.partialSums);
    rest += bits.cache == bits.activations ? "" : QString(" KV%1").arg(bits.cache);
    return bits.weights == bits.activations && rest.isEmpty()
               ? QString("%1-bit").arg(bits.weights)
               : QString("W%1 A%2").arg(bits.weights).arg(bits.activations) + rest;
}

QString captionOfBatch(const Study& study)
{
    const std::int64_t batch = study.network ? study.network->batch : 1;
    return study.source.options.requests ? counted(batch, "request") : QString("Batch %1").arg(batch);
}

QString captionOfGoal(const SolverSettings& settings)
{
    if (settings.objective == Objective::Training) {
        return QString("Train on batches of %1").arg(settings.pipeline.globalBatch);
    }
    return settings.objective == Objective::Price && settings.budgets.latency
               ? "Cheapest within " + withoutTrailingZeros(shown(*settings.budgets.latency))
               : captionOf(settings.objective);
}

} // namespace

bool isWorking(const Workspace& workspace)
{
    return workspace.explorer.state() == Explorer::State::Searching || workspace.advisor.isRunning() ||
           workspace.sweeper.isRunning();
}

void stopWorking(Workspace& workspace)
{
    workspace.explorer.stop();
    workspace.advisor.stop();
    workspace.sweeper.stop();
}

Header::Header(Workspace& workspace, FileCommands& files)
    : m_workspace(workspace),
      m_network(new MenuButton("network", [this, &files](QMenu& menu) { fillNetworks(menu, files); })),
      m_batch(new MenuButton("batch", [this](QMenu& menu) { fillBatches(menu); })),
      m_precision(new MenuButton("precision", [this](QMenu& menu) { fillPrecisions(menu); })),
      m_objective(new MenuButton("objective", [this](QMenu& menu) { fillObjectives(menu); })),
      m_run(makeButton("run", "Search",
                       [&workspace] { isWorking(workspace) ? stopWorking(workspace) : workspace.explorer.restart(); })),
      m_figures(new Picture([this](QPainter& painter, const QRectF& area) { paintFigures(painter, area); }))
{
    setObjectName("header");
    setAttribute(Qt::WA_StyledBackground);
    setFixedHeight(52);
    m_run->setFixedWidth(72);
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(10, 0, 10, 4);
    row->setSpacing(6);
    for (QWidget* control : std::initializer_list<QWidget*>{m_network, m_batch, m_precision, m_objective, m_run}) {
        row->addWidget(control);
    }
    row->addSpacing(22);
    row->addWidget(m_figures, 1);
    connect(&workspace.document, &Document::changed, this, &Header::refresh);
    connect(&workspace.explorer, &Explorer::changed, this, &Header::refresh);
    connect(&workspace.explorer, &Explorer::scheduleChanged, this, &Header::refresh);
    connect(&workspace.advisor, &Advisor::changed, this, &Header::refresh);
    connect(&workspace.sweeper, &Sweeper::changed, this, &Header::refresh);
    connect(&workspace.snapshots, &Snapshots::changed, this, &Header::refresh);
    refresh();
}

void Header::fillNetworks(QMenu& menu, FileCommands& files)
{
    menu.addAction("Open a file…", &files, &FileCommands::chooseNetwork);
    if (const NetworkOptions& options = m_workspace.document.study().source.options;
        !options.dims.empty() || !options.shapes.empty()) {
        menu.addAction("Change the sizes…", this, [this] { editSizes(this, m_workspace); });
    }
    if (const Study& study = m_workspace.document.study(); study.network) {
        const NetworkOptions& options = study.source.options;
        const bool fused = options.fuseAttention || options.requests;
        addChoice(menu, "Fuse attention", fused, [this, fused] {
            m_workspace.loader.changeOptions([fused](NetworkOptions& changed) { changed.fuseAttention = !fused; });
        })->setEnabled(!options.requests);
        fillMix(menu, files);
    }
    menu.addSeparator();
    files.addGallery(menu);
}

void Header::fillMix(QMenu& menu, FileCommands& files)
{
    QMenu* others = menu.addMenu("Design for another too");
    others->addAction("A file…", &files, &FileCommands::chooseCompanion);
    others->addSeparator();
    for (const GalleryEntry& entry : gallery()) {
        if (entry.options == NetworkOptions()) { // It is read with the options of the open one.
            others->addAction(plainCaption(qt(entry.title)), this,
                              [this, &entry] { m_workspace.loader.addToMix(sourceOf(entry).path); });
        }
    }
    if (!m_workspace.document.study().mix.companions.empty()) {
        menu.addAction("Weigh or remove networks…", this, [this] { editMix(this, m_workspace.document); });
    }
}

void Header::fillBatches(QMenu& menu)
{
    for (std::int64_t batch = 1; batch <= 256; batch *= 2) {
        addChoice(menu, QString("Batch %1").arg(batch), batch == m_workspace.document.study().network->batch,
                  [this, batch] {
                      m_workspace.loader.changeOptions([batch](NetworkOptions& options) { options.batch = batch; });
                  });
    }
    menu.addAction("Another size…", this, [this] { askForBatch(this, m_workspace); });
    menu.addSeparator();
    const bool serving = m_workspace.document.study().source.options.requests.has_value();
    addChoice(menu, "Serve requests…", serving, [this] { editServing(this, m_workspace); });
    if (serving) {
        menu.addAction("Stop serving", this, [this] {
            m_workspace.loader.changeOptions([](NetworkOptions& options) { options.requests.reset(); });
        });
    }
}

void Header::fillPrecisions(QMenu& menu)
{
    const QString present = captionOfWidths(m_workspace.document.study().source.options);
    for (const int bits : {4, 8, 16, 32}) {
        const QString caption = captionOfWidths({.bits = bits});
        addChoice(menu, caption, caption == present, [this, bits] {
            m_workspace.loader.changeOptions([bits](NetworkOptions& options) {
                options.bits = bits;
                options.weightBits = options.activationBits = options.partialSumBits = options.cacheBits = {};
            });
        });
    }
    menu.addAction("Separate widths…", this, [this] { editWidths(this, m_workspace); });
}

void Header::fillObjectives(QMenu& menu)
{
    Document& document = m_workspace.document;
    for (const Objective objective : allObjectives) {
        addChoice(menu, captionOf(objective), objective == document.study().settings.objective,
                  [this, &document, objective] {
                      if (objective == Objective::Price) {
                          askForLatencyLimit(this, document);
                          return;
                      }
                      document.editSettings("change objective",
                                            [&](SolverSettings& settings) { settings.objective = objective; });
                  })
            ->setEnabled(objective != Objective::Price || hasPrices(document.system()));
    }
    const Objective present = document.study().settings.objective;
    addChoice(menu, captionOf(Objective::Throughput), present == Objective::Throughput, [&document] {
        document.editSettings("change mode",
                              [](SolverSettings& settings) { settings.objective = Objective::Throughput; });
    });
    addChoice(menu, "Train…", present == Objective::Training,
              [this, &document] { editPipelining(this, document, Objective::Training); });
    menu.addSeparator();
    if (present == Objective::Throughput) {
        menu.addAction("Latency limit and batch…", this,
                       [this, &document] { editPipelining(this, document, Objective::Throughput); });
    }
    menu.addAction("Budgets and settings…", this, [this, &document] { editSearchSettings(this, document); });
}

void Header::refresh()
{
    const Study& study = m_workspace.document.study();
    const QString others = study.mix.companions.empty() ? "" : QString(" + %1").arg(study.mix.companions.size());
    m_network->setCaption(study.network ? qt(study.network->name) + others : "Open network");
    m_batch->setCaption(captionOfBatch(study));
    m_precision->setCaption(captionOfWidths(study.source.options));
    m_objective->setCaption(captionOfGoal(study.settings));
    m_batch->setEnabled(study.network != nullptr);
    m_precision->setEnabled(study.network != nullptr);
    m_run->setText(isWorking(m_workspace) ? "Stop" : "Search");
    m_run->setEnabled(study.network && m_workspace.explorer.faults().empty());
    m_figures->update();
}

std::vector<Header::Figure> Header::figures() const
{
    const SchedulePtr& schedule = m_workspace.explorer.schedule();
    if (!schedule) {
        return {};
    }
    const System& system = schedule->system();
    const std::optional<Reference> reference = m_workspace.snapshots.reference();
    const std::optional<ServingMetrics>& serving = schedule->metrics().serving;
    std::array<const char*, 5> keys{"latency_s", "throughput_per_s", "energy_j",
                                    costKeyOf(m_workspace.document.study()), "peak_memory_bytes"};
    const Metric* compared = &metricOf(m_workspace.document.study().settings.objective);
    if (serving) {
        std::ranges::copy(std::array{"time_to_first_token_s", "time_per_token_s", "tokens_per_s"}, keys.begin());
        compared = compared->key == keys[3] ? compared : &metricWithKey("tokens_per_s");
    }
    std::vector<Figure> all;
    for (const char* key : keys) {
        const Metric& metric = metricWithKey(key);
        all.push_back({qt(metric.label), qt(metric.text(metric.value(schedule->metrics()))), {}, theme().muted});
        if (reference && &metric == compared) {
            const double value = metric.value(schedule->metrics());
            const QString change = relativeChange(value, metric.value(reference->metrics));
            all.back().note =
                change.isEmpty() ? change : change + (change == "same" ? " as " : " vs ") + reference->name;
            all.back().noteColour = colourOfChange(metric, value, metric.value(reference->metrics));
        }
    }
    const std::vector<NodeId> accelerators =
        (schedule->solution->hardware ? m_workspace.document.system() : system).accelerators();
    if (all[3].note.isEmpty()) {
        all[3].note = QString("%1 of %2 used").arg(schedule->metrics().accelerators).arg(accelerators.size());
    }
    const IdVector<NodeId, Bytes>& peaks = schedule->evaluation.peakMemory;
    const NodeId fullest(std::ranges::max_element(peaks) - peaks.begin());
    if (serving) {
        all[4].note = "fits " + counted(static_cast<std::size_t>(serving->largestBatch), "request");
    } else if (peaks[fullest].value > 0) {
        all[4].note = "of " + withoutTrailingZeros(shown(schedule->capacityOf(fullest)));
    }
    return all;
}

void Header::paintFigures(QPainter& painter, const QRectF& area) const
{
    const std::vector<Figure> all = figures();
    const QFont large = uiFont(area.width() < 760 ? 17 : 20, QFont::DemiBold);
    // Widths go up in steps, so that figures stay put while their digits change.
    const auto widthOf = [&](const Figure& figure) {
        return std::ceil((textWidth(figure.value, large) + std::min(textWidth(figure.note, uiFont(11)), 150.0) + 22) /
                         20) *
               20;
    };
    double spare = area.width();
    for (const Figure& figure : all) {
        spare -= widthOf(figure);
    }
    painter.setOpacity(m_workspace.explorer.scheduleIsStale() ? 0.4 : 1);
    double left = 0;
    for (const Figure& figure : all) {
        if (left + widthOf(figure) - 30 > area.width()) {
            break;
        }
        drawLabel(painter, {left, 4, 120, 15}, figure.label, uiFont(11), theme().muted);
        const double taken = drawLabel(painter, {left, 19, 220, 26}, figure.value, large, theme().text);
        drawLabel(painter, {left + taken + 7, 27, 150, 16}, figure.note, uiFont(11), figure.noteColour);
        left += widthOf(figure) + std::clamp(std::floor(spare / 5), 0.0, 70.0);
    }
}

StatusLine::StatusLine(Workspace& workspace)
    : m_workspace(workspace), m_text(new Picture([this](QPainter& painter, const QRectF& area) {
          const Explorer& explorer = m_workspace.explorer;
          const bool blocked =
              explorer.state() == Explorer::State::Faulty || explorer.state() == Explorer::State::Failed ||
              (explorer.outcome() && !explorer.outcomeIsStale() && explorer.outcome()->result.rejection);
          drawLabel(painter, area.adjusted(10, 0, 0, 0), text(), uiFont(), blocked ? theme().alarm : theme().muted);
      })),
      m_warnings(makeButton(
          "warnings", {}, [this] { listWarnings(this, m_workspace.document); }, "warning"))
{
    setSizeGripEnabled(false);
    setContentsMargins(0, 0, 8, 0);
    m_text->setMinimumHeight(20);
    m_progress->setTextVisible(false);
    m_progress->setFixedWidth(180);
    addPermanentWidget(m_text, 1);
    addPermanentWidget(m_progress);
    addPermanentWidget(m_warnings);
    connect(&workspace.document, &Document::changed, this, &StatusLine::refresh);
    connect(&workspace.explorer, &Explorer::changed, this, &StatusLine::refresh);
    connect(&workspace.document, &Document::statusChanged, this, &StatusLine::refresh);
    connect(&workspace.loader, &Loader::busyChanged, this, &StatusLine::refresh);
    connect(&workspace.advisor, &Advisor::changed, this, &StatusLine::refresh);
    refresh();
}

QString StatusLine::text() const
{
    const Explorer& explorer = m_workspace.explorer;
    if (m_workspace.loader.isBusy()) {
        return "Reading…";
    }
    if (!explorer.outcome() || explorer.outcomeIsStale() ||
        (!explorer.outcome()->result.best && explorer.state() != Explorer::State::Searching)) {
        return explorer.obstacle();
    }
    const SearchResult& result = explorer.outcome()->result;
    QStringList parts;
    if (explorer.isRecalled()) {
        parts << "As saved";
    }
    if (explorer.state() == Explorer::State::Searching) {
        parts << qt(result.stage) + ": " + percent(result.progress);
    } else {
        parts << (explorer.state() == Explorer::State::Stopped ? "Stopped after " : "Searched in ") +
                     shown(result.elapsed);
    }
    parts << counted(result.front.size(), "plan") + " on the front"
          << (result.provenOptimal ? "optimum proven for the step model and the core space" : "not proven optimal")
          << "no plan can beat " + shown(result.floor);
    if (const std::size_t pins = explorer.outcome()->study.settings.pins.size(); pins > 0) {
        parts << counted(pins, "layer") + " pinned";
    }
    if (m_workspace.advisor.isRunning()) {
        parts << "ranking upgrades…";
    }
    return parts.join(" · ");
}

void StatusLine::refresh()
{
    const Explorer& explorer = m_workspace.explorer;
    const std::size_t warnings = m_workspace.document.warnings().size();
    m_warnings->setText(counted(warnings, "warning"));
    m_warnings->setVisible(warnings > 0);
    m_progress->setVisible(explorer.state() == Explorer::State::Searching);
    m_progress->setValue(
        explorer.outcome() && !explorer.outcomeIsStale() ? qRound(100 * explorer.outcome()->result.progress) : 0);
    m_text->update();
}

} // namespace shardscape::ui
