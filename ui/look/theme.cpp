#include "ui/look/theme.h"

#include <QApplication>
#include <QFile>
#include <QPainter>
#include <QStyleFactory>

#include <algorithm>

namespace shardscape::ui {
namespace {

const Theme* appliedTheme = nullptr;

QPalette paletteOf(const Theme& colours)
{
    QPalette palette(colours.inset, colours.card);
    palette.setColor(QPalette::Base, colours.card);
    palette.setColor(QPalette::AlternateBase, colours.inset);
    palette.setColor(QPalette::Highlight, colours.highlight);
    palette.setColor(QPalette::PlaceholderText, blend(colours.card, colours.muted, 0.8));
    palette.setColor(QPalette::Link, colours.accent);
    for (const auto role : {QPalette::Text, QPalette::WindowText, QPalette::ButtonText, QPalette::HighlightedText}) {
        palette.setColor(role, colours.text);
        palette.setColor(QPalette::Disabled, role, colours.faint);
    }
    return palette;
}

QString styleSheetOf(const Theme& colours)
{
    QFile file(":/style.qss");
    QString sheet = file.open(QIODevice::ReadOnly) ? QString::fromUtf8(file.readAll()) : QString();
    const std::initializer_list<std::pair<const char*, QColor>> names{
        {"@window", colours.window}, {"@card", colours.card},           {"@inset", colours.inset},
        {"@border", colours.border}, {"@text", colours.text},           {"@muted", colours.muted},
        {"@faint", colours.faint},   {"@highlight", colours.highlight}, {"@accent", colours.accent},
        {"@alarm", colours.alarm},   {"@transfer", colours.transfer}};
    for (const auto& [name, colour] : names) {
        sheet.replace(name, colour.name());
    }
    return sheet;
}

} // namespace

QColor Theme::of(const chart::Colour& colour) const
{
    // In the order of `Ink`.
    const std::array plain{text, muted, faint, accent, better, alarm, compute, dram, transfer, link, solid};
    const QColor full = colour.ink == chart::Ink::Scale     ? scaleColour(colour.place)
                        : colour.ink == chart::Ink::Palette ? designs.at(static_cast<std::size_t>(colour.place))
                                                            : plain.at(static_cast<std::size_t>(colour.ink));
    return colour.strength < 1 ? blend(card, full, colour.strength) : full;
}

IdVector<DesignId, QColor> Theme::coloursOf(const System& system) const
{
    IdVector<DesignId, QColor> colours;
    for (const chart::Colour& colour : chart::designColours(system)) {
        colours.add(of(colour));
    }
    return colours;
}

const Theme& lightTheme()
{
    static const Theme light{
        .dark = false,
        .window = 0xeef1f5,
        .card = 0xffffff,
        .inset = 0xeef1f5,
        .border = 0xd9dee7,
        .text = 0x1d2433,
        .muted = 0x626d82,
        .faint = 0xb9c1cf,
        .accent = 0x0b63ce,
        .highlight = 0xe1eefc,
        .better = 0x067647,
        .alarm = 0xb42318,
        .compute = 0x475467,
        .dram = 0x9fb0c8,
        .transfer = 0xf2b84b,
        .link = 0x8593aa,
        .solid = 0x1d2433,
        .designs = {0xcc79a7, 0x009e73, 0x0072b2, 0x7a5fc7, 0x8a8a1f, 0x882255, 0x8c5a3c, 0x2aa7d6}};
    return light;
}

const Theme& darkTheme()
{
    static const Theme night{
        .dark = true,
        .window = 0x11151c,
        .card = 0x1b212c,
        .inset = 0x283040,
        .border = 0x333d4f,
        .text = 0xe6eaf1,
        .muted = 0x9aa6ba,
        .faint = 0x525e73,
        .accent = 0x62a8ff,
        .highlight = 0x223a5a,
        .better = 0x4cd196,
        .alarm = 0xff7566,
        .compute = 0xaab6c9,
        .dram = 0x5d6f8c,
        .transfer = 0xe5ab3c,
        .link = 0x73829b,
        .solid = 0x46536b,
        .designs = {0xdb8fba, 0x1fb88c, 0x3596d6, 0x9d86e6, 0xb3b33f, 0xc4558c, 0xb9825f, 0x6ccbee}};
    return night;
}

const Theme& theme()
{
    return appliedTheme != nullptr ? *appliedTheme : lightTheme();
}

void applyTheme(const Theme& chosen)
{
    if (appliedTheme == &chosen) {
        return;
    }
    if (appliedTheme == nullptr) {
        QApplication::setStyle(QStyleFactory::create("Fusion"));
        QApplication::setFont(uiFont(13));
    }
    appliedTheme = &chosen;
    QApplication::setPalette(paletteOf(chosen));
    qApp->setStyleSheet(styleSheetOf(chosen));
}

QFont uiFont(int pixels, QFont::Weight weight)
{
    QFont font(QStringList{"Inter", "DejaVu Sans"});
    font.setPixelSize(pixels);
    font.setWeight(weight);
    font.setHintingPreference(QFont::PreferVerticalHinting);
    font.setStyleStrategy(QFont::NoSubpixelAntialias);
    return font;
}

QColor blend(const QColor& under, const QColor& over, double amount)
{
    const auto mix = [&](int from, int to) { return qRound(from + (to - from) * amount); };
    return {mix(under.red(), over.red()), mix(under.green(), over.green()), mix(under.blue(), over.blue())};
}

QColor inkOn(const QColor& background)
{
    return qGray(background.rgb()) > 140 ? lightTheme().text : QColor(Qt::white);
}

QColor scaleColour(double fraction)
{
    constexpr std::array<QRgb, 5> stops{0x440154, 0x3b528b, 0x21918c, 0x5ec962, 0xfde725};
    const double place = std::clamp(fraction, 0.0, 1.0) * (stops.size() - 1);
    const std::size_t below = std::min(static_cast<std::size_t>(place), stops.size() - 2);
    return blend(stops.at(below), stops.at(below + 1), place - static_cast<double>(below));
}

QIcon applicationIcon()
{
    // A tensor cut into four unequal shards.
    const Theme& colours = darkTheme();
    const std::array<std::pair<QRectF, QColor>, 4> shards{{{{11, 11, 24, 16}, colours.designs[2]},
                                                           {{38, 11, 15, 24}, colours.transfer},
                                                           {{11, 30, 15, 23}, colours.designs[1]},
                                                           {{29, 38, 24, 15}, colours.designs[0]}}};
    QIcon icon;
    for (const int side : {16, 32, 64, 256}) {
        QPixmap image(side, side);
        image.fill(Qt::transparent);
        QPainter painter(&image);
        painter.setRenderHint(QPainter::Antialiasing);
        painter.scale(side / 64.0, side / 64.0);
        painter.setPen(Qt::NoPen);
        painter.setBrush(lightTheme().solid);
        painter.drawRoundedRect(QRectF(0, 0, 64, 64), 14, 14);
        for (const auto& [area, colour] : shards) {
            painter.setBrush(colour);
            painter.drawRoundedRect(area, 4, 4);
        }
        painter.end();
        icon.addPixmap(image);
    }
    return icon;
}

} // namespace shardscape::ui
