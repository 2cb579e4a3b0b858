#pragma once

#include <filesystem>

namespace firn {

/// Makes every file, folder and socket that this process creates from now on private to the system's user who runs it.
void create_files_privately();

/// Takes from a folder, and from all that is in it, every permission of the group and of others. It does not enter a
/// subfolder that is private already, follows no link in the folder, and passes over what belongs to another user.
void make_private(const std::filesystem::path& folder);

}  // namespace firn
