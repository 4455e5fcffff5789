#pragma once

#include "core/present/charts/colours.h"

#include <QWidget>

#include <vector>

namespace shardscape::ui {

/// Swatches with their names, on as many lines as its width needs, so that none is ever left out.
class Legend : public QWidget {
    Q_OBJECT

public:
    Legend();

    void setKeys(std::vector<chart::Key> keys);
    [[nodiscard]] const std::vector<chart::Key>& keys() const { return m_keys; }
    /// Where each key is drawn.
    [[nodiscard]] std::vector<QRectF> keyAreas() const;

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;

private:
    void fitHeight();

    std::vector<chart::Key> m_keys;
};

} // namespace shardscape::ui
