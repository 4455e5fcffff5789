#pragma once

#include "ui/document/workspace.h"

namespace shardscape::ui {

// Each opens a dialog over `parent` and returns at once.

/// Asks for the sizes that a network leaves open, and reads it again with them.
void askForSizes(QWidget* parent, Loader& loader, const NetworkSource& source, const UnboundSizesError& open);
/// The same for the sizes that were given for the open network.
void editSizes(QWidget* parent, Workspace& workspace);
void renameSystem(QWidget* parent, Document& document);
void listWarnings(QWidget* parent, const Document& document);
void showShortcuts(QWidget* parent);

} // namespace shardscape::ui
