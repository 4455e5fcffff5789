#pragma once

#include "core/hardware/system.h"

namespace shardscape {

struct LibraryAccelerator {
    /// "NVIDIA A100 80 GB, fitted to measurements".
    std::string description;
    /// Has the part's name and memory, and offers no design yet.
    Node node;
    /// Has the part's name. Its `source` says where each figure comes from, the memory's too.
    Design design;
};

struct LibraryLink {
    std::string name;
    /// Has no ends yet.
    Link link;
    std::string source;
};

/// A memory or a switch.
struct LibraryNode {
    std::string description;
    /// Has the part's name.
    Node node;
    std::string source;
};

/// Real parts.
struct Library {
    std::vector<LibraryAccelerator> accelerators;
    std::vector<LibraryLink> links;
    std::vector<LibraryNode> nodes;
};

/// The contents of resources/library.json, which are compiled in. Safe on any thread.
[[nodiscard]] const Library& partsLibrary();

} // namespace shardscape
