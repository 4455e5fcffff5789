#pragma once

#include "core/present/charts/front_chart.h"
#include "ui/look/controls.h"
#include "ui/views/plot.h"
#include "ui/views/result_page.h"

namespace shardscape::ui {

/// The Pareto front on any two metrics, with a third as colour. A click on a point selects its plan everywhere.
class FrontPage : public OutcomePage {
    Q_OBJECT

public:
    explicit FrontPage(Workspace& workspace);

protected:
    void showOutcome(const OutcomePtr& outcome) override;

private:
    /// `logarithmic` is null for the colour.
    MenuButton* createChooser(const QString& name, const Metric* FrontAxes::*metric, bool FrontAxes::*logarithmic);
    /// The user's choices, with defaults for the rest. Requires an outcome.
    [[nodiscard]] FrontAxes axes() const;
    void step(int direction);

    OutcomePtr m_outcome;
    Plot* m_plot = new Plot;
    MenuButton* m_x;
    MenuButton* m_y;
    MenuButton* m_colour;
};

/// The front as a table that sorts by any metric.
class FrontTablePage : public OutcomePage {
    Q_OBJECT

public:
    explicit FrontTablePage(Workspace& workspace);

protected:
    void showOutcome(const OutcomePtr& outcome) override;

private:
    void fillTable();

    OutcomePtr m_outcome;
    std::vector<SolutionPtr> m_rows;
    QTreeWidget* m_table;
};

/// The best plan so far against the time that the search has taken.
class ConvergencePage : public OutcomePage {
    Q_OBJECT

public:
    explicit ConvergencePage(Workspace& workspace);

protected:
    void showOutcome(const OutcomePtr& outcome) override;

private:
    Plot* m_plot = new Plot;
};

} // namespace shardscape::ui
