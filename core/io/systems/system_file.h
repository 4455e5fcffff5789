#pragma once

#include "core/hardware/system.h"

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace shardscape {

struct SystemFile {
    System system;
    std::vector<std::string> warnings;
};

/// Reads a system that has no faults. Throws `InputError`.
[[nodiscard]] SystemFile readSystem(const std::filesystem::path& file);

/// The same for a file's bytes. `fileName` goes into messages.
[[nodiscard]] SystemFile parseSystem(std::string_view bytes, const std::string& fileName);

/// Whether the bytes are meant as a system, as opposed to a network. They may still have errors.
[[nodiscard]] bool looksLikeSystem(std::string_view bytes);

/// Whether a system with groups is written in those, or with an entry for each node and link.
enum class SystemForm { Folded, Flat };

/// Text that `parseSystem` reads back as an equal system.
[[nodiscard]] std::string systemToText(const System& system, SystemForm form = SystemForm::Folded);

} // namespace shardscape
