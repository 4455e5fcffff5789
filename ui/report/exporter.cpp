#include "ui/report/exporter.h"

#include "core/base/file.h"
#include "core/base/required.h"
#include "core/base/text.h"
#include "core/export/data_files.h"
#include "ui/report/drawing_files.h"
#include "ui/report/figures.h"
#include "ui/report/report_files.h"

#include <QBuffer>
#include <QGuiApplication>

#include <clocale>
#include <cstdio>

namespace shardscape::ui {
namespace {

struct RenderedFile {
    QByteArray bytes;
    /// Those that the file shows as empty boxes.
    QString missingCharacters{};
};

QByteArray pngBytes(const QImage& image)
{
    QBuffer buffer;
    if (!image.save(&buffer, "PNG")) {
        throw std::bad_alloc();
    }
    return buffer.data();
}

RenderedFile renderFigure(const ExportSubject& subject, const ExportRequest& request)
{
    FigureSize size = request.sizeInPoints();
    if (request.format() == ExportFormat::Pdf) { // Qt's pages measure whole points.
        size = {std::round(size.width), size.height ? std::optional(std::round(*size.height)) : std::nullopt};
    }
    print::Drawing figure = print::drawFigure(required(request.figure), subject, size, subject.frontAxes(request.axes));
    const QString title = print::titleOf(required(request.figure)) + " of " + print::settable(subject.network().name);
    if (request.format() == ExportFormat::Svg) {
        const bool inPixels = request.size && request.size->inPixels;
        const QString svg =
            print::toSvg(figure, title, inPixels ? std::optional(request.pixelsPerPoint()) : std::nullopt);
        return {"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n" + svg.toUtf8()};
    }
    const QString missing = print::charactersWithoutFont({&figure, 1});
    if (request.format() == ExportFormat::Png) {
        return {pngBytes(print::toImage(figure, request.pixelsPerPoint())), missing};
    }
    figure.size.setHeight(std::ceil(figure.size.height()));
    return {print::toPdf({&figure, 1}, title), missing};
}

RenderedFile renderReport(const ExportSubject& subject, const ExportRequest& request)
{
    const report::Report content = report::makeReport(subject, request);
    if (request.format() == ExportFormat::Html) {
        return {print::reportHtml(content, subject).toUtf8()};
    }
    const std::vector<print::Drawing> pages = print::reportPages(content, subject, request.paper.value_or(Paper::A4));
    return {print::toPdf(pages, print::settable(content.title)), print::charactersWithoutFont(pages)};
}

} // namespace

std::vector<std::string> writeExport(const ExportSubject& subject, const ExportRequest& request)
{
    std::vector<std::string> warnings = subject.warnings;
    if (const auto text = dataFileText(subject, request)) {
        writeFile(request.file, *text);
        return warnings;
    }
    const RenderedFile file = request.figure ? renderFigure(subject, request) : renderReport(subject, request);
    writeFile(request.file, {file.bytes.constData(), static_cast<std::size_t>(file.bytes.size())});
    if (!file.missingCharacters.isEmpty()) {
        warnings.push_back(
            "no installed font has the characters " + inQuotes(file.missingCharacters.toStdString()) +
            ", so they show as boxes; on Debian, fonts-droid-fallback and fonts-noto-core have most scripts");
    }
    return warnings;
}

void runWithoutDisplay(const std::function<void()>& work)
{
    // A desktop's theme or input method would connect to the display.
    for (const char* name :
         {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORMTHEME", "QT_QPA_GENERIC_PLUGINS", "QT_IM_MODULE"}) {
        qunsetenv(name);
    }
    qputenv("QT_QPA_PLATFORM", "offscreen");
    QGuiApplication::setDesktopSettingsAware(false);
    // Qt's warnings about a missing desktop say nothing about the export.
    qInstallMessageHandler([](QtMsgType type, const QMessageLogContext& /*context*/, const QString& message) {
        if (type == QtCriticalMsg || type == QtFatalMsg) {
            std::fprintf(stderr, "shardscape: %s\n", qPrintable(message));
        }
    });
    int count = 1;
    std::string name = "shardscape";
    std::array<char*, 2> arguments{name.data(), nullptr};
    const QGuiApplication application(count, arguments.data());
    std::setlocale(LC_ALL, "C"); // Qt takes on the user's, but files have decimal points, and messages are in English.
    work();
}

} // namespace shardscape::ui
