#include "ui/document/autosave.h"

#include "core/base/file.h"
#include "ui/look/text.h"

#include <QDir>
#include <QJsonDocument>
#include <QJsonObject>
#include <QSettings>
#include <QUuid>

namespace shardscape::ui {

Autosave::Autosave() : Autosave(QDir(folder()).filePath(QUuid::createUuid().toString(QUuid::WithoutBraces))) {}

Autosave::Autosave(QString stem) : m_stem(std::move(stem)), m_lock(m_stem + ".lock")
{
    m_lock.setStaleLockTime(0); // A window may stay open for weeks: only the end of its process frees the lock.
}

QString Autosave::folder()
{
    // Qt 6.4 has no name for this folder. By the XDG specification, a relative path in the variable is ignored.
    const QString given = qEnvironmentVariable("XDG_STATE_HOME");
    return (given.startsWith('/') ? given : QDir::home().filePath(".local/state")) + "/shardscape/autosave";
}

std::shared_ptr<Autosave> Autosave::claimAbandoned()
{
    const auto copiesIn = [](const QDir& place) {
        return place.entryInfoList({"*.shardscape"}, QDir::Files, QDir::Time);
    };
    // Release 0.1 left its copies beside the settings.
    for (const QFileInfo& file :
         copiesIn(folder()) + copiesIn(QFileInfo(QSettings().fileName()).dir().filePath("autosave"))) {
        std::shared_ptr<Autosave> found(new Autosave(file.dir().filePath(file.completeBaseName())));
        if (found->m_lock.tryLock()) {
            return found;
        }
    }
    return nullptr;
}

QDateTime Autosave::time() const
{
    return QFileInfo(path()).lastModified();
}

Autosave::Note Autosave::note() const
{
    QFile file(notePath());
    const QJsonDocument note = QJsonDocument::fromJson(file.open(QIODevice::ReadOnly) ? file.readAll() : QByteArray());
    return {note["subject"].toString("a session"),
            {note["path"].toString(), QByteArray::fromHex(note["digest"].toString().toLatin1())}};
}

void Autosave::write(const Session& session, const Note& note)
{
    QDir().mkpath(QFileInfo(m_stem).path());
    if (!m_lock.isLocked()) {
        m_lock.tryLock(); // If that fails, so will the writing, and with a better message.
    }
    const QJsonObject fields{
        {"subject", note.subject}, {"path", note.file.path}, {"digest", QString(note.file.digest.toHex())}};
    writeFile(nativePath(notePath()), QJsonDocument(fields).toJson().toStdString());
    writeSession(nativePath(path()), session);
}

void Autosave::remove()
{
    QFile::remove(path());
    QFile::remove(notePath());
    m_lock.unlock();
}

} // namespace shardscape::ui
