#pragma once

#include "core/io/json/json.h"
#include "core/io/json/json_writer.h"
#include "core/profiles/profile.h"

#include <filesystem>

namespace shardscape {

struct ProfileFile {
    Profile profile{};
    std::vector<std::string> warnings{};
};

/// Whether the file is meant as a placement or a Piper profile, be it sound or not.
[[nodiscard]] bool looksLikeProfile(std::string_view bytes);

/// Reads either kind, also from a session that holds one. `options` replace the file's own machine, whose keys may then
/// be absent. Throws `InputError`.
[[nodiscard]] ProfileFile profileFromJson(const JsonValue& value, const ProfileOptions& options = {});
[[nodiscard]] ProfileFile parseProfile(std::string_view bytes, const std::string& fileName,
                                       const ProfileOptions& options = {});
[[nodiscard]] ProfileFile readProfile(const std::filesystem::path& file, const ProfileOptions& options = {});

/// `profileFromJson` reads it back as an equal profile.
void writeProfile(JsonWriter& json, const Profile& profile);

/// The object that `shardscape pipeline --json` prints.
void writeProfilePlan(JsonWriter& json, const Profile& profile, const ProfilePlan& plan,
                      const std::vector<std::string>& warnings);

} // namespace shardscape
