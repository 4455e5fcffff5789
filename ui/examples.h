#pragma once

#include "core/io/networks/gallery.h"
#include "ui/document/work.h"

namespace shardscape::ui {

struct ExampleSystem {
    QString title;
    QString description;
    QString path;
};

/// A question that is ready to be searched.
struct ExampleStudy {
    ExampleSystem system;
    NetworkSource network;
    OptionValues options{};
};

/// The first is the one that the window starts with.
[[nodiscard]] std::vector<ExampleSystem> exampleSystems();
[[nodiscard]] std::vector<ExampleStudy> exampleStudies();
[[nodiscard]] NetworkSource sourceOf(const GalleryEntry& entry);

} // namespace shardscape::ui
