#include "ui/document/document.h"

#include "core/base/file.h"
#include "core/editing/edits.h"
#include "core/editing/layout.h"
#include "core/editing/pins.h"
#include "core/profiles/profile.h"
#include "ui/look/text.h"

#include <algorithm>

namespace shardscape::ui {

bool Study::asksTheSameAs(const Study& other) const
{
    return network == other.network && settings == other.settings && mix == other.mix &&
           (system == other.system || sameHardware(*system, *other.system));
}

class Document::Step : public QUndoCommand {
public:
    Step(const QString& action, Document& document, State after)
        : QUndoCommand(action), m_document(document), m_before(document.m_state), m_after(std::move(after))
    {
    }

    void undo() override { m_document.adopt(m_before); }
    void redo() override { m_document.adopt(m_after); }

private:
    Document& m_document;
    State m_before;
    State m_after;
};

Document::Document()
{
    m_state.file = std::make_shared<SystemOrigin>(SystemOrigin{{}, m_state.study.system});
}

void Document::edit(const QString& action, Study next)
{
    const Study& now = study();
    if (next.network != now.network || next.profile != now.profile || next.settings != now.settings ||
        next.mix != now.mix || *next.system != *now.system) {
        push(action, {std::move(next), m_state.file, m_state.session});
    }
}

void Document::editSystem(const QString& action, const std::function<void(System&)>& change)
{
    const auto changedSystem = std::make_shared<System>(system());
    change(*changedSystem);
    Study next = study();
    next.system = changedSystem;
    edit(action, std::move(next));
}

void Document::editSettings(const QString& action, const std::function<void(SolverSettings&)>& change)
{
    Study next = study();
    change(next.settings);
    edit(action, std::move(next));
}

void Document::setProfile(const QString& action, std::shared_ptr<const Profile> profile)
{
    Study next = study();
    next.profile = std::move(profile);
    edit(action, std::move(next));
}

void Document::renameNode(NodeId node, const std::string& name)
{
    if (name.empty() || system().findNode(name).value_or(node) != node) {
        throw InputError("", "", name.empty() ? "must not be empty" : "another node is called '" + name + "'");
    }
    Study next = study();
    for (auto& [layer, pin] : next.settings.pins) {
        std::ranges::replace(pin.devices, system().nodes[node].name, name);
    }
    const auto renamed = std::make_shared<System>(system());
    renamed->nodes[node].name = name;
    next.system = renamed;
    edit("rename", std::move(next));
}

void Document::openSystem(SystemFile opened, const QString& path)
{
    completeLayout(opened.system);
    Study next = study();
    next.system = std::make_shared<const System>(std::move(opened.system));
    next.profile.reset();
    auto file = std::make_shared<SystemOrigin>(SystemOrigin{path, next.system, std::move(opened.warnings)});
    push("open system", {std::move(next), std::move(file), m_state.session});
}

void Document::saveSystem(const QString& path)
{
    writeFile(nativePath(path), systemToText(system()));
    *m_state.file = {path, study().system};
    Q_EMIT statusChanged();
}

void Document::openSession(const std::shared_ptr<OpenSession>& opened)
{
    Study& next = opened->saved.study;
    next.settings.threads = study().settings.threads; // They belong to the machine, not to the work.
    const SystemOrigin origin{qt(opened->systemFile), next.system, opened->systemWarnings};
    push("open session", {next, std::make_shared<SystemOrigin>(origin), opened});
}

Session Document::toSession() const
{
    Session stored = sessionOf(study());
    stored.profile = study().profile;
    if (stored.system == session()->systemAsShown) {
        stored.system = session()->systemAsRead;
    }
    if (sameHardware(*m_state.file->saved, system())) {
        stored.systemFile = systemPath().toStdString();
    }
    stored.warnings = m_state.file->warnings;
    return stored;
}

QString Document::subject() const
{
    if (study().profile) {
        return qt(study().profile->name);
    }
    const std::string systemName = system().name.empty() ? "an unnamed system" : system().name;
    return qt(study().network ? study().network->name + " on " + systemName : systemName);
}

bool Document::isModified() const
{
    const OpenSession& open = *session();
    const Study& saved = open.saved.study;
    if (open.recovered || open.snapshots != open.saved.snapshots || study().settings != saved.settings ||
        study().mix != saved.mix || open.sweep != open.saved.sweep) {
        return true;
    }
    return open.file.path.isEmpty()
               ? systemIsModified()
               : study().network != saved.network || study().profile != saved.profile || system() != *saved.system;
}

bool Document::systemIsModified() const
{
    const auto isKeptAs = [&](const std::shared_ptr<const System>& kept) {
        return kept == study().system || *kept == system();
    };
    const bool inSessionFile = !session()->file.path.isEmpty() && isKeptAs(session()->saved.study.system);
    return session()->recovered || (!inSessionFile && !isKeptAs(m_state.file->saved));
}

std::vector<std::string> Document::warnings() const
{
    std::vector<std::string> all = session()->warnings;
    if (study().network) {
        all.insert(all.end(), study().network->warnings.begin(), study().network->warnings.end());
    }
    all.insert(all.end(), m_state.file->warnings.begin(), m_state.file->warnings.end());
    return all;
}

void Document::warn(const std::string& warning)
{
    if (std::ranges::count(session()->warnings, warning) == 0) {
        session()->warnings.push_back(warning);
        Q_EMIT statusChanged();
    }
}

void Document::push(const QString& action, State next)
{
    if (next.study.network) {
        dropBrokenPins(next.study.settings.pins, *next.study.network, *next.study.system);
    }
    m_undoStack.push(new Step(action, *this, std::move(next)));
}

void Document::adopt(const State& state)
{
    const State before = std::exchange(m_state, state);
    Q_EMIT changed();
    if (before.file != state.file) {
        Q_EMIT systemReplaced();
    }
    if (before.session != state.session) {
        Q_EMIT sessionReplaced();
    }
}

} // namespace shardscape::ui
