#include "ui/application.h"

#include "ui/look/theme.h"
#include "ui/main_window.h"

#include <QApplication>

#include <clocale>
#include <cstdio>
#include <cstdlib>

namespace shardscape {
namespace {

/// Qt aborts if it has no plug-in for the display, or cannot reach that.
void refuseIfFatal(QtMsgType type, const QMessageLogContext& /*context*/, const QString& message)
{
    if (type != QtFatalMsg) {
        std::fprintf(stderr, "%s\n", qPrintable(message));
        return;
    }
    std::fputs("shardscape: the window cannot open on this display. Wayland needs the package qt6-wayland, and X11 a "
               "DISPLAY that "
               "answers; 'shardscape --help' lists the commands that work in a terminal\n",
               stderr);
    std::_Exit(2);
}

} // namespace

int runWindow(int argc, char** argv)
{
    const QtMessageHandler usualHandler = qInstallMessageHandler(refuseIfFatal);
    const QApplication application(argc, argv);
    qInstallMessageHandler(usualHandler);
    std::setlocale(LC_NUMERIC, "C"); // Qt takes on the user's, but files always have decimal points.
    QApplication::setOrganizationName("shardscape");
    QApplication::setApplicationName("shardscape");
    QApplication::setApplicationVersion(SHARDSCAPE_VERSION);
    QApplication::setWindowIcon(ui::applicationIcon());

    ui::MainWindow window;
    window.openFiles(QApplication::arguments().mid(1));
    window.show();
    return QApplication::exec();
}

} // namespace shardscape
