#include "core/base/keywords.h"
#include "core/regimes/pipelined/pipeline_json.h"
#include "ui/look/text.h"
#include "ui/report/figures.h"
#include "ui/report/guides.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

namespace shardscape::ui::print {
namespace {

/// No printer resolves less than this, so thinner slices are widened to it and narrower gaps are closed.
constexpr double finestSlice = 0.1;

/// Rows of one height, set apart from the others.
struct Band {
    std::vector<const Track*> tracks{};
    double rowHeight = 0;

    [[nodiscard]] double rowCount() const { return static_cast<double>(tracks.size()); }
    [[nodiscard]] double height() const { return rowHeight * rowCount(); }
};

/// Slices that follow one another and look alike.
struct SliceRun {
    double left = 0;
    double right = 0;
    QColor colour{};
    /// The first of them.
    TaskId task{};
};

class GanttPlot {
public:
    GanttPlot(const Schedule& schedule, Interval window)
        : m_schedule(schedule), m_tasks(schedule.evaluation.graph.tasks), m_colours(nodeColours(schedule)),
          m_numbers(layerNumbers(*schedule.network)), m_window(window), m_time("Time", "s", 0, window.length().value),
          m_byMicrobatch(hasMicrobatches(schedule)), m_replicas(m_colours.size(), 1)
    {
        const Pipeline pipeline = schedule.plan().pipeline.value_or(Pipeline());
        for (const Stage& stage : pipeline.stages) {
            for (const NodeId device : stage.replicas | std::views::join) {
                m_replicas[device] = static_cast<int>(stage.replicas.size());
            }
        }
        for (const TaskId id : schedule.criticalTasks) {
            const Interval time = schedule.evaluation.timeline[id];
            if (time.length().value > 0) {
                m_path.slices.add({.start = time.start.value,
                                   .end = time.end.value,
                                   .task = id,
                                   .device = m_tasks[id].isTransfer() ? NodeId() : m_tasks[id].source});
            }
        }
        m_path.slices.finish();
        m_path.critical = m_path.slices;
        m_top.tracks.push_back(&m_path);
        for (const TrackGroup& group : schedule.trackGroups) {
            if (group.holdsLinks()) {
                m_links.tracks.push_back(&group.folded);
            } else {
                std::ranges::transform(group.tracks, std::back_inserter(m_devices.tracks),
                                       [](const Track& track) { return &track; });
            }
        }
    }

    Drawing draw(const FigureSize& size)
    {
        const double top = legendOf(keys(true), size.width).size.height() + 3;
        const double frame = top + 3 * bandGap + Ruler::heightBelow;
        sizeRows(size, frame);
        m_drawing.size = {size.width, size.height.value_or(
                                          std::ceil(frame + m_top.height() + m_devices.height() + m_links.height()))};

        double names = 0;
        for (const Band* band : {&m_top, &m_devices, &m_links}) {
            names = std::max(names, widthOfNames(namesOf(*band, 0), 0.28 * size.width));
        }
        const QRectF plot(QPointF(names + 4.5, top),
                          QPointF(size.width - 2, m_drawing.size.height() - Ruler::heightBelow));
        m_time.lay(plot.left(), plot.right(), 30);
        m_time.drawBelow(m_drawing, plot);
        double y = top;
        for (const Band* band : {&m_top, &m_devices, &m_links}) {
            drawRowNames(m_drawing, namesOf(*band, y), names + 1, names);
            for (const Track* track : band->tracks) {
                drawTrack(*track, y, band->rowHeight);
                y += band->rowHeight;
            }
            y += bandGap;
        }
        m_drawing.place(legendOf(keys(m_hasLabels), size.width), {});
        return std::move(m_drawing);
    }

private:
    static constexpr double bandGap = 3;

    /// Later passes stand out from the first by their shade.
    static QColor shadeOf(Pass pass, const QColor& design)
    {
        if (pass == Pass::Update) {
            return ink().compute;
        }
        if (pass == Pass::Recompute) {
            return blend(design, ink().faint, 0.7);
        }
        return pass == Pass::Backward || pass == Pass::Decode ? blend(design, Qt::black, 0.5) : design;
    }

    [[nodiscard]] std::vector<Key> keys(bool numbered) const
    {
        std::vector<Key> all = designKeys(m_schedule);
        std::set<Pass> passes;
        for (const Task& task : m_tasks) {
            passes.insert(task.pass);
        }
        for (const Pass pass : passes) {
            if (const QColor design = all.front().colour; shadeOf(pass, design) != design) {
                all.push_back({qt(keywordOf(pass, passKeywords)), shadeOf(pass, design)});
            }
        }
        all.push_back({"transfer", ink().transfer});
        all.push_back({"critical path", ink().alarm, Key::Shape::Line});
        if (numbered) {
            all.push_back({m_byMicrobatch ? "numbers: microbatches" : "numbers: layers", {}, Key::Shape::None});
        }
        return all;
    }

    /// The number of what the chart tells apart: the task's microbatch if there are several, or else its layer.
    [[nodiscard]] int numberOf(TaskId task) const
    {
        return m_byMicrobatch ? m_tasks[task].microbatch + 1 : m_numbers[m_tasks[task].layer];
    }

    [[nodiscard]] double placeOf(double time) const
    {
        return m_time.placeOf(std::clamp(time, m_window.start.value, m_window.end.value) - m_window.start.value);
    }

    static std::vector<RowName> namesOf(const Band& band, double top)
    {
        std::vector<RowName> names;
        names.reserve(band.tracks.size());
        for (const Track* track : band.tracks) {
            names.push_back({settable(track->name), top + (static_cast<double>(names.size()) + 0.5) * band.rowHeight});
        }
        return names;
    }

    /// The accelerators take what the few other rows leave.
    void sizeRows(const FigureSize& size, double frame)
    {
        const double roomy = std::clamp(size.width / 36, 9.5, 14.0);
        const double others = 1 + m_links.rowCount();
        const double natural = std::min(roomy * m_devices.rowCount(), std::min(0.62 * size.width, 330.0)) +
                               std::min(roomy * others, 0.35 * size.width);
        const double room = size.height ? *size.height - frame : natural;
        const double even = room / (others + m_devices.rowCount());
        m_links.rowHeight = std::max(std::min(even, 2 * roomy), std::min(roomy, 0.38 * room / others));
        m_top.rowHeight = std::max(m_links.rowHeight, labelSize);
        m_devices.rowHeight = (room - m_top.height() - m_links.height()) / std::max(m_devices.rowCount(), 1.0);
    }

    [[nodiscard]] QColor colourOf(const Slice& slice) const
    {
        if (!slice.device.valid()) {
            return ink().transfer;
        }
        const int turn = (numberOf(slice.task) - 1) / m_replicas[slice.device];
        const bool pale = turn % 2 == 1 && m_tasks[slice.task].pass != Pass::Update;
        return blend(shadeOf(m_tasks[slice.task].pass, m_colours[slice.device]), Qt::white, pale ? 0.38 : 0);
    }

    [[nodiscard]] std::vector<SliceRun> runsOf(const Slices& slices, const std::optional<QColor>& colour) const
    {
        std::vector<SliceRun> runs;
        for (const Slice& slice : slices.during(m_window.start.value, m_window.end.value)) {
            if (slice.end <= m_window.start.value) {
                continue;
            }
            SliceRun next{placeOf(slice.start), placeOf(slice.end), colour ? *colour : colourOf(slice), slice.task};
            next.right = std::max(next.right, next.left + finestSlice);
            const auto continues = [&](const SliceRun& last) {
                const bool sameWork = colour || !slice.device.valid() || numberOf(last.task) == numberOf(slice.task);
                return next.left <= last.right + finestSlice / 2 && last.colour == next.colour && sameWork;
            };
            if (!runs.empty() && continues(runs.back())) {
                runs.back().right = std::max(runs.back().right, next.right);
            } else {
                runs.push_back(next);
            }
        }
        return runs;
    }

    void fillRuns(const std::vector<SliceRun>& runs, double top, double height)
    {
        std::map<QRgb, std::vector<QRectF>> byColour;
        for (const SliceRun& run : runs) {
            byColour[run.colour.rgb()].emplace_back(run.left, top, run.right - run.left, height);
        }
        for (auto& [colour, areas] : byColour) {
            m_drawing.marks.emplace_back(Boxes{std::move(areas), colour});
        }
    }

    /// Its layer's name, or else its number, or else nothing.
    [[nodiscard]] QString labelOf(const SliceRun& run) const
    {
        const LayerId layer = m_tasks[run.task].layer;
        const TextStyle style{smallSize};
        const double room = run.right - run.left - 2;
        if (room < smallSize / 2 || m_tasks[run.task].isTransfer() || m_tasks[run.task].pass == Pass::Update) {
            return {};
        }
        // Only with room to spare in its longest slice, so that a layer is called the same in every row.
        const double longest = m_time.placeOf(m_schedule.layers[layer].compute.value) - m_time.placeOf(0);
        QString name = settable(m_schedule.network->layers[layer].name);
        if (!m_byMicrobatch && style.widthOf(name) <= std::min(room, 0.75 * longest)) {
            return name;
        }
        const QString number = QString::number(numberOf(run.task));
        return style.widthOf(number) <= room ? number : QString();
    }

    void labelRuns(const std::vector<SliceRun>& runs, double middle)
    {
        std::pair<QString, QColor> last;
        for (const SliceRun& run : runs) {
            if (const QString label = labelOf(run); !label.isEmpty() && std::pair(label, run.colour) != last) {
                m_drawing.write({(run.left + run.right) / 2, middle}, label, {smallSize, inkOn(run.colour)},
                                Anchor::Middle);
                last = {label, run.colour};
                m_hasLabels = true;
            }
        }
    }

    void drawTrack(const Track& track, double top, double height)
    {
        const double gap = std::min(0.14 * height, 2.0);
        const double lane = height - gap;
        const std::vector<SliceRun> runs = runsOf(track.slices, std::nullopt);
        fillRuns(runs, top + gap / 2, lane);
        const double underline = std::clamp(lane / 2, 0.0, 1.2);
        fillRuns(runsOf(track.critical, ink().alarm), top + gap / 2 + lane - underline, underline);
        if (lane >= smallSize + 1.5) {
            labelRuns(runs, top + (height - underline / 2) / 2);
        }
    }

    const Schedule& m_schedule;
    const IdVector<TaskId, Task>& m_tasks;
    IdVector<NodeId, QColor> m_colours;
    IdVector<LayerId, int> m_numbers;
    Interval m_window;
    Ruler m_time;
    bool m_byMicrobatch;
    /// Of each accelerator's stage. Replicas take microbatches in turn, so shades alternate by rounds.
    IdVector<NodeId, int> m_replicas;
    bool m_hasLabels = false;
    Track m_path{.name = "critical path"};
    Band m_top;
    Band m_devices;
    Band m_links;
    Drawing m_drawing;
};

} // namespace

Drawing ganttFigure(const Schedule& schedule, const FigureSize& size, const std::optional<Interval>& window)
{
    return GanttPlot(schedule, window.value_or(Interval{{}, schedule.evaluation.span})).draw(size);
}

} // namespace shardscape::ui::print
