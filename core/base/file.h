#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace shardscape {

/// The most that a JSON or CSV file may hold.
constexpr std::uint64_t maxTextFileBytes = std::uint64_t{256} << 20;

/// A path as valid UTF-8, for messages.
[[nodiscard]] std::string displayName(const std::filesystem::path& file);

/// Throws the `InputError` that names the limit, if `size` is over it.
void checkFileSize(const std::string& fileName, std::uint64_t size, std::uint64_t limit);

/// All the bytes of a file or a pipe. Throws `InputError` if it cannot be read or holds more than `limit`.
[[nodiscard]] std::string readFile(const std::filesystem::path& file, std::uint64_t limit = maxTextFileBytes);

/// Throws the `InputError` that `writeFile` would, as far as that can be known beforehand.
void checkWritable(const std::filesystem::path& file);

/// Replaces the file in one step, keeping its permissions and any link to it. Whatever goes wrong, and even if the
/// process is killed, the old file stays whole, and the next write to that folder removes the draft. Throws
/// `InputError`.
void writeFile(const std::filesystem::path& file, std::string_view bytes);

} // namespace shardscape
