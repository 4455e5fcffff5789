#include "ui/start_page.h"

#include "ui/look/controls.h"
#include "ui/look/painting.h"
#include "ui/look/text.h"
#include "ui/look/theme.h"

#include <QFileInfo>

namespace shardscape::ui {
namespace {

constexpr int tileColumns = 4;

class StartTile : public QPushButton {
public:
    StartTile(const QString& title, QString note) : QPushButton(plainCaption(title)), m_note(std::move(note))
    {
        setObjectName(title);
        setToolTip(plainTip(m_note));
        setAutoDefault(true);
        setFixedHeight(64);
        setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
        setCursor(Qt::PointingHandCursor);
    }

protected:
    void paintEvent(QPaintEvent* /*event*/) override
    {
        QPainter painter(this);
        painter.setRenderHint(QPainter::Antialiasing);
        const QRectF box = QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5);
        fillRounded(painter, box, 7, underMouse() ? theme().highlight : theme().card);
        strokeRounded(painter, box, 7, hasFocus() ? theme().accent : theme().border);
        drawLabel(painter, QRectF(12, 7, box.width() - 20, 20), objectName(), uiFont(13, QFont::DemiBold),
                  theme().text);
        painter.setFont(uiFont(11));
        painter.setPen(theme().muted);
        painter.drawText(box.adjusted(12, 28, -8, -4), Qt::TextWordWrap,
                         painter.fontMetrics().elidedText(m_note, Qt::ElideMiddle, 3 * width() / 2));
    }

private:
    QString m_note;
};

void addTile(QGridLayout* grid, const QString& title, const QString& note, const std::function<void()>& onClick)
{
    auto* tile = new StartTile(title, note);
    QObject::connect(tile, &QPushButton::clicked, tile, onClick);
    grid->addWidget(tile, grid->count() / tileColumns, grid->count() % tileColumns);
    grid->setSpacing(8);
    for (int column = 0; column < tileColumns; ++column) {
        grid->setColumnStretch(column, 1);
    }
}

QLabel* sectionHeading(const QString& text)
{
    QLabel* heading = makeLabel(text, "muted");
    heading->setFont(uiFont(12, QFont::DemiBold));
    heading->setContentsMargins(0, 10, 0, 0);
    return heading;
}

QLayout* startBanner(FileCommands& files)
{
    auto* icon = new QLabel;
    icon->setPixmap(applicationIcon().pixmap(48, 48));
    QLabel* name = makeLabel("Shardscape");
    name->setFont(uiFont(24, QFont::DemiBold));
    auto* words = new QVBoxLayout;
    words->setSpacing(0);
    words->addWidget(name);
    words->addWidget(makeLabel(
        "Find the accelerators, and the sharding, that suit a network. Drop a file here to begin.", "muted", 13));
    QPushButton* open = makeButton("open file", "Open a file…", [&files] { files.chooseAnyFile(); });
    open->setDefault(true);
    auto* row = new QHBoxLayout;
    row->setSpacing(10);
    row->addWidget(icon);
    row->addLayout(words, 1);
    row->addWidget(open);
    return row;
}

} // namespace

StartPage::StartPage(Workspace& workspace, FileCommands& files)
    : m_workspace(workspace), m_recentHeading(sectionHeading("Recent files"))
{
    setObjectName("startPage");
    setAttribute(Qt::WA_StyledBackground);
    auto* networks = new QGridLayout;
    for (const GalleryEntry& entry : gallery()) {
        addTile(networks, qt(entry.title), qt(entry.description),
                [&workspace, &entry] { workspace.loader.open(sourceOf(entry)); });
    }
    // A system comes with a network if there is none yet, so that there is something to see at once.
    const auto ensureNetwork = [&workspace] {
        if (!workspace.document.study().network) {
            workspace.loader.open({":/examples/networks/resnet18.onnx"});
        }
    };
    auto* systems = new QGridLayout;
    for (const ExampleSystem& example : exampleSystems()) {
        addTile(systems, example.title, example.description, [&workspace, example, ensureNetwork] {
            workspace.loader.open({example.path});
            ensureNetwork();
        });
    }
    addTile(systems, "A new system", "Start from a host, and drag in the rest", [&files, ensureNetwork] {
        files.newSystem();
        ensureNetwork();
    });

    auto* studies = new QGridLayout;
    for (const ExampleStudy& study : exampleStudies()) {
        addTile(studies, study.system.title, study.system.description,
                [&workspace, study] { workspace.loader.openStudy(study.network, study.system.path, study.options); });
    }

    auto* sheet = new QWidget;
    sheet->setMaximumWidth(1180);
    auto* column = new QVBoxLayout(sheet);
    column->addStretch(2);
    column->addLayout(startBanner(files));
    column->addWidget(m_recentHeading);
    column->addLayout(m_recent);
    column->addWidget(sectionHeading("Start from a study"));
    column->addLayout(studies);
    column->addWidget(sectionHeading("Start from a system"));
    column->addLayout(systems);
    column->addWidget(sectionHeading("Start from a network"));
    column->addLayout(networks);
    column->addStretch(3);
    auto* content = new QWidget;
    (new QHBoxLayout(content))->addWidget(sheet);
    (new QVBoxLayout(this))->addWidget(makeScrollArea(content));
}

void StartPage::showEvent(QShowEvent* /*event*/)
{
    while (const std::unique_ptr<QLayoutItem> item{m_recent->takeAt(0)}) {
        item->widget()->deleteLater();
    }
    for (const QString& path : recentFiles()) {
        addTile(m_recent, QFileInfo(path).fileName(), QFileInfo(path).path(),
                [this, path] { m_workspace.loader.open({path}); });
    }
    m_recentHeading->setVisible(m_recent->count() > 0);
}

} // namespace shardscape::ui
