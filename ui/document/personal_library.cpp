#include "ui/document/personal_library.h"

#include "core/base/file.h"
#include "core/base/input_error.h"
#include "core/hardware/faults.h"
#include "core/io/systems/system_file.h"
#include "ui/look/text.h"

#include <QDir>
#include <QSettings>

#include <algorithm>

namespace shardscape::ui {
namespace {

std::vector<NodeKit> readKits()
{
    return QFile::exists(PersonalLibrary::path())
               ? kitsFromSystem(readSystem(nativePath(PersonalLibrary::path())).system)
               : std::vector<NodeKit>();
}

} // namespace

PersonalLibrary::PersonalLibrary()
{
    try {
        m_kits = readKits();
    } catch (const InputError& error) {
        m_problem = error.what();
    }
}

QString PersonalLibrary::path()
{
    return QFileInfo(QSettings().fileName()).dir().filePath("library.json");
}

void PersonalLibrary::store(const NodeKit& kit, const std::string& replaced)
{
    std::vector<NodeKit> all = readKits();
    if (kit.label != replaced && std::ranges::count(all, kit.label, &NodeKit::label) > 0) {
        throw InputError("", "", "Your library already holds '" + kit.label + "'. Choose another name.");
    }
    if (const auto old = std::ranges::find(all, replaced, &NodeKit::label); old != all.end()) {
        *old = kit;
    } else {
        all.push_back(kit);
    }
    save(all);
}

void PersonalLibrary::remove(const std::string& label)
{
    std::vector<NodeKit> all = readKits();
    std::erase_if(all, [&](const NodeKit& kit) { return kit.label == label; });
    save(all);
}

void PersonalLibrary::save(const std::vector<NodeKit>& kits)
{
    if (kits.empty()) {
        QFile::remove(path());
    } else {
        const System system = kitsToSystem(kits);
        if (const std::vector<Fault> faults = findFaults(system); !faults.empty()) {
            throw InputError("", "", faults.front().message);
        }
        QDir().mkpath(QFileInfo(path()).path());
        writeFile(nativePath(path()), systemToText(system));
    }
    m_kits = kits;
    m_problem.clear();
    Q_EMIT changed();
}

} // namespace shardscape::ui
