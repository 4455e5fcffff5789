#pragma once

#include "core/io/json/json.h"
#include "core/io/networks/network_file.h"

namespace shardscape {

/// Whether a JSON file's keys are those of a Hugging Face `config.json`.
[[nodiscard]] bool isHuggingFaceConfig(const JsonValue& file);

/// Builds the transformer that a config describes, for the sizes "batch", "seq" and "past" of `options.dims`.
/// Throws `InputError`.
[[nodiscard]] Network readHuggingFace(const JsonValue& file, const std::string& fileName,
                                      const NetworkOptions& options);

} // namespace shardscape
