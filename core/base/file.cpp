#include "core/base/file.h"

#include "core/base/input_error.h"
#include "core/base/text.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <random>
#include <sys/file.h>
#include <system_error>

namespace shardscape {
namespace {

struct CloseStream {
    void operator()(std::FILE* stream) const { std::fclose(stream); }
};
using OpenStream = std::unique_ptr<std::FILE, CloseStream>;

[[noreturn]] void failOnFile(const std::filesystem::path& file, std::string_view verb, int code)
{
    throw InputError(displayName(file), "",
                     fmt::format("cannot be {}: {}", verb, lowered(std::generic_category().message(code))));
}

std::filesystem::path behindLinks(const std::filesystem::path& file)
{
    std::error_code error;
    const auto target = std::filesystem::weakly_canonical(std::filesystem::absolute(file, error), error);
    return error ? file : target;
}

/// False, with `errno` set, unless every byte has reached the disk.
bool writeThrough(std::FILE* stream, std::string_view bytes)
{
    return std::fwrite(bytes.data(), 1, bytes.size(), stream) == bytes.size() && std::fflush(stream) == 0 &&
           ::fsync(::fileno(stream)) == 0;
}

constexpr std::string_view draftStart = ".shardscape-";
constexpr std::string_view draftEnd = ".tmp";

/// A writer locks its draft before the first byte, so one with bytes and no lock was left by a process that was killed.
void removeAbandonedDrafts(const std::filesystem::path& folder)
{
    std::error_code error;
    for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
         entry.increment(error)) {
        const std::string name = entry->path().filename().string();
        if (std::error_code gone;
            !name.starts_with(draftStart) || !name.ends_with(draftEnd) || !entry->is_regular_file(gone)) {
            continue;
        }
        const OpenStream stream(std::fopen(entry->path().c_str(), "r+e"));
        if (stream && ::flock(::fileno(stream.get()), LOCK_EX | LOCK_NB) == 0 && std::fgetc(stream.get()) != EOF) {
            std::remove(entry->path().c_str());
        }
    }
}

} // namespace

std::string displayName(const std::filesystem::path& file)
{
    return asUtf8(file.string());
}

void checkFileSize(const std::string& fileName, std::uint64_t size, std::uint64_t limit)
{
    if (size > limit) {
        const bool large = limit % (1U << 30) == 0;
        throw InputError(fileName, "",
                         fmt::format("is larger than the limit of {} {} for this kind of file",
                                     limit >> (large ? 30 : 20), large ? "GiB" : "MiB"));
    }
}

std::string readFile(const std::filesystem::path& file, std::uint64_t limit)
{
    const OpenStream stream(std::fopen(file.c_str(), "rbe"));
    struct stat status {};
    if (!stream || ::fstat(::fileno(stream.get()), &status) != 0) {
        failOnFile(file, "read", errno);
    }
    if (S_ISDIR(status.st_mode)) {
        throw InputError(displayName(file), "", "is a directory, not a file");
    }
    checkFileSize(displayName(file), status.st_size, limit);

    std::string bytes;
    bytes.reserve(status.st_size);
    std::array<char, 1 << 16> block{};
    while (const std::size_t count = std::fread(block.data(), 1, block.size(), stream.get())) {
        checkFileSize(displayName(file), bytes.size() + count, limit); // A pipe tells no size beforehand.
        bytes.append(block.data(), count);
    }
    if (std::ferror(stream.get()) != 0) {
        failOnFile(file, "read", errno);
    }
    return bytes;
}

void checkWritable(const std::filesystem::path& file)
{
    const auto target = behindLinks(file);
    struct stat status {};
    const bool exists = ::stat(target.c_str(), &status) == 0;
    if (exists && !S_ISREG(status.st_mode)) {
        throw InputError(displayName(file), "", "cannot be written: it is a directory or a device, not a file");
    }
    if ((exists && ::access(target.c_str(), W_OK) != 0) ||
        ::access((target.parent_path() / ".").c_str(), W_OK | X_OK) != 0) {
        failOnFile(file, "written", errno);
    }
}

void writeFile(const std::filesystem::path& file, std::string_view bytes)
{
    checkWritable(file);
    const auto target = behindLinks(file);
    removeAbandonedDrafts(target.parent_path());
    // In the same folder, because a rename is atomic only within one file system.
    const auto draft = target.parent_path() / fmt::format("{}{:08x}{}", draftStart, std::random_device()(), draftEnd);
    const OpenStream stream(std::fopen(draft.c_str(), "wbxe"));
    if (!stream) {
        failOnFile(file, "written", errno);
    }
    ::flock(::fileno(stream.get()), LOCK_EX);
    if (struct stat old{}; ::stat(target.c_str(), &old) == 0) {
        ::fchmod(::fileno(stream.get()), old.st_mode & ACCESSPERMS);
    }
    if (!writeThrough(stream.get(), bytes) || std::rename(draft.c_str(), target.c_str()) != 0) {
        const int code = errno;
        std::remove(draft.c_str());
        failOnFile(file, "written", code);
    }
}

} // namespace shardscape
