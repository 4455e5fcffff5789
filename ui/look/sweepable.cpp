#include "ui/look/sweepable.h"

#include "core/base/text.h"
#include "ui/look/theme.h"

#include <QAction>
#include <QDialog>
#include <QEvent>
#include <QMenu>
#include <QPainter>

namespace shardscape::ui {
namespace {

/// A falling curve through three points.
QIcon sweepIcon()
{
    QPixmap picture(32, 32);
    picture.fill(Qt::transparent);
    QPainter painter(&picture);
    painter.setRenderHint(QPainter::Antialiasing);
    const QPolygonF curve{{5, 6}, {13, 21}, {27, 26}};
    painter.setPen(QPen(theme().accent, 2.5));
    painter.drawPolyline(curve);
    painter.setPen(QPen(theme().accent, 8, Qt::SolidLine, Qt::RoundCap));
    painter.drawPoints(curve);
    return picture;
}

/// Keeps the button out of the way of the text until the field is in use.
class ShownOnFocus : public QObject {
public:
    ShownOnFocus(QLineEdit* field, QAction* button) : QObject(field), m_button(button)
    {
        button->setVisible(false);
        field->installEventFilter(this);
    }

protected:
    bool eventFilter(QObject* /*watched*/, QEvent* event) override
    {
        if (event->type() == QEvent::FocusIn || event->type() == QEvent::FocusOut) {
            m_button->setVisible(event->type() == QEvent::FocusIn);
        }
        return false;
    }

private:
    QAction* m_button;
};

SweepHost* sweepHostOf(QWidget* widget)
{
    while (widget != nullptr && dynamic_cast<SweepHost*>(widget) == nullptr) {
        widget = widget->parentWidget();
    }
    return dynamic_cast<SweepHost*>(widget);
}

} // namespace

QLineEdit* offerSweep(QLineEdit* field, SweepTarget target, std::string_view key,
                      const std::function<std::vector<std::string>()>& of)
{
    const auto ask = [field, target, key = std::string(key), of] {
        SweepHost* host = sweepHostOf(field);
        Q_EMIT field->editingFinished();
        auto* dialog = qobject_cast<QDialog*>(field->window());
        if (dialog != nullptr) {
            dialog->accept();
        }
        if (host != nullptr && (dialog == nullptr || dialog->isHidden())) {
            SweepAxis axis{.name = field->objectName().toStdString(), .target = target, .key = key};
            axis.of = of ? of() : axis.of;
            axis.name = target == SweepTarget::LinkField ? "Link " + lowered(axis.name) : axis.name;
            host->askForSweep(axis, field->text());
        }
    };
    QAction* button = field->addAction(sweepIcon(), QLineEdit::TrailingPosition);
    button->setObjectName("sweep this");
    button->setToolTip("Sweep this… (Alt+W)");
    button->setShortcut(Qt::ALT | Qt::Key_W);
    button->setShortcutContext(Qt::WidgetShortcut);
    QObject::connect(button, &QAction::triggered, field, ask);
    new ShownOnFocus(field, button);

    field->setContextMenuPolicy(Qt::CustomContextMenu);
    QObject::connect(field, &QWidget::customContextMenuRequested, field, [field, ask](QPoint at) {
        QMenu* menu = field->createStandardContextMenu();
        menu->setAttribute(Qt::WA_DeleteOnClose);
        menu->addSeparator();
        menu->addAction("Sweep this…", field, ask);
        menu->popup(field->mapToGlobal(at));
    });
    return field;
}

} // namespace shardscape::ui
