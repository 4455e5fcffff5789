#include "ui/document/sweeper.h"

#include "core/base/keywords.h"
#include "core/base/text.h"
#include "core/drivers/sweep/sweep.h"
#include "core/drivers/upgrades/upgrades.h"
#include "core/editing/layout.h"
#include "core/hardware/faults.h"
#include "ui/document/sources.h"

#include <fmt/core.h>

#include <cmath>
#include <utility>

namespace shardscape::ui {
namespace {

std::optional<std::int64_t> batchAt(const SweepGrid& grid, std::int64_t point)
{
    const SweepValue* batch = grid.valueAt(point, SweepTarget::Batch);
    return batch != nullptr ? std::optional(std::llround(batch->number.value_or(1))) : std::nullopt;
}

void checkGrid(const SweepGrid& grid, const Study& study)
{
    if (!study.network) {
        throw InputError("", "", "Open a network first.");
    }
    if (const std::vector<Fault> faults = findFaults(*study.system); !faults.empty()) {
        throw InputError("", "", "Fix the system first: " + faults.front().message + ".");
    }
    if (grid.pointCount() > maxRecordedPoints) {
        throw InputError("", "", "The window sweeps up to 10,000 points. 'shardscape sweep' runs larger grids.");
    }
    std::int64_t stride = grid.pointCount();
    for (const SweepAxis& axis : grid.axes) {
        stride /= std::ssize(axis.values);
        // The values between two good ones are good, so the ends of a long axis will do.
        for (const std::int64_t value : {std::int64_t{0}, std::ssize(axis.values) - 1}) {
            std::ignore = systemAt(grid, value * stride, *study.system);
            std::ignore = settingsAt(grid, value * stride, study.settings);
        }
        const auto isBatch = [](const SweepValue& value) {
            return value.number >= 1 && value.number <= INT32_MAX && std::round(*value.number) == value.number;
        };
        if (axis.target == SweepTarget::Batch && !std::ranges::all_of(axis.values, isBatch)) {
            throw InputError("", "", "A batch is a whole number from 1 up.");
        }
    }
}

/// `study` follows the batch from point to point.
SearchRequest requestAt(const SweepGrid& grid, std::int64_t point, Study& study)
{
    if (const auto batch = batchAt(grid, point); batch && batch != study.source.options.batch) {
        NetworkSource source = study.source;
        source.options.batch = batch;
        study.mix = mixFrom(study.mix, source.options);
        study.network = networkFrom(source);
        study.source = source;
    }
    SearchRequest request = study.request();
    request.system = std::make_shared<const System>(systemAt(grid, point, *study.system));
    request.settings = settingsAt(grid, point, study.settings);
    return request;
}

} // namespace

Sweeper::Sweeper(Document& document, Loader& loader) : m_document(document), m_loader(loader)
{
    m_publishTimer.setSingleShot(true);
    m_publishTimer.setInterval(50);
    connect(&m_publishTimer, &QTimer::timeout, this, &Sweeper::publish);
    connect(&m_job, &Job::failed, this, [this](const QString& message) {
        m_document.warn("The sweep failed: " + message.toStdString());
        stop();
    });
    connect(&document, &Document::sessionReplaced, this, [this] {
        stop();
        Q_EMIT changed();
    });
}

void Sweeper::start(const SweepGrid& grid, Method method)
{
    Study study = m_document.study();
    checkGrid(grid, study);
    stop();
    study.settings.method = m_method = method;
    const Metric& objective = metricOf(study.settings.objective);
    const auto fresh = std::make_shared<SweepRecord>();
    fresh->grid = grid;
    fresh->system = study.system;
    fresh->metric = &objective;
    fresh->subject =
        fmt::format("{}, for {}, by the method {}", study.network->name,
                    keywordOf(study.settings.objective, objectiveKeywords), keywordOf(method, methodKeywords));
    m_running = m_document.session();
    m_running->sweep = fresh;
    m_job.start([this, grid, study](const Job::Context& context) mutable {
        PointSearcher searcher;
        for (std::int64_t point = 0; point < grid.pointCount() && !context.stop().stop_requested(); ++point) {
            const auto [found, note] = searcher.search([&] { return requestAt(grid, point, study); }, context.stop());
            SweepPoint result{.note = note};
            result.metrics = found.best ? std::optional(found.best->metrics) : std::nullopt;
            context.deliver([this, result] {
                m_unpublished.push_back(result);
                if (!m_publishTimer.isActive()) {
                    m_publishTimer.start();
                }
            });
        }
        context.deliver([this] { stop(); });
    });
    Q_EMIT changed();
    Q_EMIT started();
}

void Sweeper::restart()
{
    if (const auto last = record()) {
        start(last->grid, m_method);
        showMetric(*last->metric);
    }
}

void Sweeper::publish()
{
    m_publishTimer.stop();
    const auto longer = std::make_shared<SweepRecord>(*m_running->sweep);
    std::ranges::move(std::exchange(m_unpublished, {}), std::back_inserter(longer->points));
    m_running->sweep = longer;
    Q_EMIT changed();
}

void Sweeper::stop()
{
    if (isRunning()) {
        m_job.cancel();
        publish();
        m_running.reset();
        Q_EMIT changed();
    }
}

void Sweeper::clear()
{
    stop();
    m_document.session()->sweep.reset();
    Q_EMIT changed();
}

void Sweeper::showMetric(const Metric& metric)
{
    if (record() && record()->metric != &metric) {
        const auto other = std::make_shared<SweepRecord>(*record());
        other->metric = &metric;
        m_document.session()->sweep = other;
        Q_EMIT changed();
    }
}

void Sweeper::open(std::int64_t point)
{
    const std::shared_ptr<const SweepRecord> swept = record();
    Study next = m_document.study();
    next.system =
        std::make_shared<const System>(placedLike(systemAt(swept->grid, point, *swept->system), *next.system));
    next.settings = settingsAt(swept->grid, point, next.settings);
    m_document.edit("open a point of the sweep", std::move(next));
    if (const auto batch = batchAt(swept->grid, point)) {
        m_loader.changeOptions([batch](NetworkOptions& options) { options.batch = batch; });
    }
}

} // namespace shardscape::ui
