#include "cli/named_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "cli/output.h"
#include "files/byte_file.h"
#include "files/folder.h"

namespace firn::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kSpoolPieceBytes = std::size_t{1} << 20U;

/// Whether a name is of the kind that writers give to checksums, success markers and unfinished files.
bool is_bookkeeping(const std::string& name) {
  return name.starts_with('.') || name.starts_with("~$") ||
         (name.starts_with('_') && name.find('=') == std::string::npos);
}

void refuse_table_format(const fs::path& folder, const std::string& entry) {
  if (entry != "_delta_log" && entry != ".hoodie" && !entry.ends_with(".metadata.json")) return;
  throw files::file_error(folder,
                          fmt::format("'{}' shows it to hold a Delta, Hudi or Iceberg table, whose files include "
                                      "deleted rows. Export the table, or name the files to load.",
                                      entry));
}

}  // namespace

NamedFiles::NamedFiles(const std::vector<InputFile>& named) {
  for (const InputFile& file : named) {
    std::error_code problem;
    const fs::file_status status = fs::status(file.path, problem);
    if (file.name == "-") {
      add_pipe("standard input", stdin);
    } else if (problem) {
      throw files::file_error(file.name,
                              status.type() == fs::file_type::not_found ? "there is no such file" : problem.message());
    } else if (fs::is_directory(status)) {
      add_folder(file.path);
    } else if (fs::is_regular_file(status)) {
      files_.push_back({file.name, fs::canonical(file.path)});
    } else {
      const OwnedFile pipe(std::fopen(file.path.c_str(), "rbe"), std::fclose);
      if (!pipe) throw files::file_error(file.name, std::strerror(errno));
      add_pipe(file.name, pipe.get());
    }
  }
}

void NamedFiles::add_folder(const fs::path& folder) {
  std::vector<fs::path> found;
  std::int64_t left_out = 0;
  try {
    // The iterator ends a loop of links with an error.
    for (fs::recursive_directory_iterator entry(folder, fs::directory_options::follow_directory_symlink), end;
         entry != end; ++entry) {
      const std::string name = entry->path().filename();
      refuse_table_format(folder, name);
      if (is_bookkeeping(name) || (!entry->is_directory() && entry->file_size() == 0)) {
        entry.disable_recursion_pending();
        ++left_out;
      } else if (!entry->is_directory()) {
        found.push_back(entry->path());
      }
    }
  } catch (const fs::filesystem_error& failure) {
    throw files::file_error(failure.path1().empty() ? folder : failure.path1(), failure.code().message());
  }
  if (found.empty()) throw files::file_error(folder, "it is a folder with no file to load");
  std::ranges::sort(found);
  for (const fs::path& path : found) files_.push_back({path, fs::canonical(path)});
  if (left_out > 0) {
    notes_ += fmt::format("{}: left out {}, empty or with a name that begins with . or _.\n",
                          printable(folder.string()), count_text(left_out, "file"));
  }
}

void NamedFiles::add_pipe(const std::string& name, std::FILE* pipe) {
  // The copy is unlinked at once, so that it is gone however the command ends.
  const fs::path folder = fs::temp_directory_path();
  std::FILE* spool =
      spools_.emplace_back(std::fopen(files::WorkingFile(folder).path().c_str(), "wbxe"), std::fclose).get();
  const auto no_room = [&] {
    return files::file_error(name,
                             fmt::format("cannot keep a copy in '{}': {}", folder.string(), std::strerror(errno)));
  };
  if (spool == nullptr) throw no_room();
  std::string piece(kSpoolPieceBytes, '\0');
  while (const std::size_t count = std::fread(piece.data(), 1, piece.size(), pipe)) {
    if (std::fwrite(piece.data(), 1, count, spool) != count) throw no_room();
  }
  if (std::ferror(pipe) != 0) throw files::file_error(name, std::strerror(errno));
  if (std::fflush(spool) != 0) throw no_room();
  files_.push_back({name, fmt::format("/proc/self/fd/{}", fileno(spool)), true});
}

}  // namespace firn::cli
