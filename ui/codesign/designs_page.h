#pragma once

#include "ui/codesign/parallel_view.h"
#include "ui/look/controls.h"
#include "ui/views/result_page.h"

namespace shardscape::ui {

/// What a co-design found: the parameters of the front's designs, and for a mix what each network loses.
class DesignsPage : public OutcomePage {
    Q_OBJECT

public:
    explicit DesignsPage(Workspace& workspace);

protected:
    void showOutcome(const OutcomePtr& outcome) override;
    [[nodiscard]] QString emptyNotice(const Outcome& outcome) const override;

private:
    void showMix(const Outcome& outcome, const SolutionPtr& selected);
    /// Replaces the system by the selected plan's, in which no field is open.
    void adopt();

    OutcomePtr m_outcome;
    ParallelView* m_view = new ParallelView;
    QLabel* m_counts;
    QPushButton* m_adopt;
    QTreeWidget* m_mix;
};

} // namespace shardscape::ui
