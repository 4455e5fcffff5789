#pragma once

#include "core/drivers/sweep/sweep_grid.h"
#include "ui/document/loader.h"

#include <QTimer>

namespace shardscape::ui {

/// Runs a sweep over the document in the background. The session keeps its record, which later edits leave alone.
class Sweeper : public QObject {
    Q_OBJECT

public:
    Sweeper(Document& document, Loader& loader);

    /// Null until a sweep has been started.
    [[nodiscard]] const std::shared_ptr<const SweepRecord>& record() const { return m_document.session()->sweep; }
    [[nodiscard]] bool isRunning() const { return m_running != nullptr; }

    /// Sweeps the document as it is now. Throws `InputError` if any value does not suit it.
    void start(const SweepGrid& grid, Method method);
    /// The same with the record's axes.
    void restart();
    /// Keeps the points so far.
    void stop();
    void clear();
    void showMetric(const Metric& metric);

    /// Gives the document the system and the options of a point. Throws `InputError`.
    void open(std::int64_t point);

Q_SIGNALS:
    void changed();
    void started();

private:
    void publish();

    Document& m_document;
    Loader& m_loader;
    Method m_method = Method::Exact;
    /// The session whose sweep is running, and the points that have yet to be added to its record.
    std::shared_ptr<OpenSession> m_running;
    std::vector<SweepPoint> m_unpublished;
    QTimer m_publishTimer;
    Job m_job;
};

} // namespace shardscape::ui
