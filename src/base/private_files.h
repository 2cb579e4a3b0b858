#pragma once

// Keeps Firn's files from other users of the machine.

#include <filesystem>

namespace firn {

/// Makes every file, folder and socket that this process creates from now on private to the system's user who runs it.
void create_files_privately();

/// Removes all group and other permissions from a folder and its contents. It skips subfolders that are already
/// private, symbolic links in the folder, and files that belong to another user.
void make_private(const std::filesystem::path& folder);

}  // namespace firn
