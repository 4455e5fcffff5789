#pragma once

#include "ui/look/controls.h"
#include "ui/look/legend.h"
#include "ui/views/gantt_view.h"
#include "ui/views/result_page.h"

namespace shardscape::ui {

/// The Gantt chart, over a line on the selected task or else on the critical path.
class TimelinePage : public SchedulePage {
    Q_OBJECT

public:
    explicit TimelinePage(Workspace& workspace);

    [[nodiscard]] QString footer() const;

protected:
    void showSchedule(bool replaced) override;

private:
    GanttView* m_view;
    Picture* m_footer;
    Legend* m_legend = new Legend;
};

} // namespace shardscape::ui
