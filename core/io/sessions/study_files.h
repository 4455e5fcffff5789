#pragma once

#include "core/io/sessions/session.h"

#include <filesystem>

namespace shardscape {

/// The path by which a session remembers an input. Empty for what cannot be read again, such as a pipe.
[[nodiscard]] std::string lastingPath(const std::filesystem::path& file);

/// A session that is ready for `run`. `study` gives the options, and the companions by their files. Throws
/// `InputError`.
[[nodiscard]] Session readStudyFiles(const Study& study, const std::filesystem::path& network,
                                     const std::filesystem::path& system);

/// The readers' remarks, doubts about the question, and what the search left open.
[[nodiscard]] std::vector<std::string> warningsOf(const Session& session);

} // namespace shardscape
