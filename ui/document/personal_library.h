#pragma once

#include "core/editing/parts.h"

#include <QObject>

namespace shardscape::ui {

/// The user's own accelerators, kept as a system file beside the program's settings.
class PersonalLibrary : public QObject {
    Q_OBJECT

public:
    PersonalLibrary();

    [[nodiscard]] static QString path();
    [[nodiscard]] const std::vector<NodeKit>& kits() const { return m_kits; }
    /// Why the file could not be read, if it could not. It is then never overwritten.
    [[nodiscard]] const QString& problem() const { return m_problem; }

    // These read the file again first, so as to keep what another window has added. They throw `InputError`.

    /// Takes the place of the kit labelled `replaced`, if there is one. No other may have the new kit's label.
    void store(const NodeKit& kit, const std::string& replaced = {});
    void remove(const std::string& label);

Q_SIGNALS:
    void changed();

private:
    void save(const std::vector<NodeKit>& kits);

    std::vector<NodeKit> m_kits;
    QString m_problem;
};

} // namespace shardscape::ui
