#include "cli/files/inputs.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <istream>

#include "base/join.h"
#include "base/strings.h"
#include "cli/output.h"
#include "files/byte_file.h"
#include "files/writer.h"

namespace firn::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kPieceSize = std::size_t{1} << 20U;

/// Writers leave checksums, marks of success and work in progress under such names.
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

void fetch(Console& console, const InputFile& file, const fs::path& copy) {
  const Watch watch = console.step("Sending " + fs::path(file.name).filename().string());
  const auto size = static_cast<double>(console.size(file.path));
  const std::unique_ptr<std::istream> content = console.open(file.path);
  files::OutputFile output(copy);
  std::string piece(kPieceSize, '\0');
  for (double done = 0; content->read(piece.data(), std::ssize(piece)) || content->gcount() > 0;) {
    if (watch.stop.stop_requested()) throw cancelled_error();
    output.write({piece.data(), static_cast<std::size_t>(content->gcount())});
    done += static_cast<double>(content->gcount());
    if (watch.progress) watch.progress(done / size);
  }
  if (content->bad()) throw files::file_error(file.name, "it cannot be read to its end");
  output.close();
}

bool needs_unpacking(const fs::path& path) {
  // The engine would take these characters as a pattern for other files.
  if (path.native().find_first_of("*?[\\") != std::string::npos) return true;
  files::ByteFile bytes(path);
  if (bytes.compression() != files::Compression::Gzip) return bytes.compression() != files::Compression::None;
  return files::signature_of(path, bytes.read(files::kSignatureSize)) == files::Signature::Zip;
}

void unpack(const fs::path& path, const fs::path& copy, const Watch& watch) {
  files::ByteFile bytes(path);
  files::OutputFile output(copy);
  for (std::string piece = bytes.read(kPieceSize); !piece.empty(); piece = bytes.read(kPieceSize)) {
    if (watch.stop.stop_requested()) throw cancelled_error();
    if (watch.progress) watch.progress(bytes.share_read());
    output.write(piece);
  }
  output.close();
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
  // The copy loses its name at once, so that it is gone however the command ends.
  const fs::path folder = fs::temp_directory_path();
  std::FILE* spool =
      spools_.emplace_back(std::fopen(files::WorkingFile(folder).path().c_str(), "wbxe"), std::fclose).get();
  const auto no_room = [&] {
    return files::file_error(name,
                             fmt::format("cannot keep a copy in '{}': {}", folder.string(), std::strerror(errno)));
  };
  if (spool == nullptr) throw no_room();
  std::string piece(kPieceSize, '\0');
  while (const std::size_t count = std::fread(piece.data(), 1, piece.size(), pipe)) {
    if (std::fwrite(piece.data(), 1, count, spool) != count) throw no_room();
  }
  if (std::ferror(pipe) != 0) throw files::file_error(name, std::strerror(errno));
  if (std::fflush(spool) != 0) throw no_room();
  files_.push_back({name, fmt::format("/proc/self/fd/{}", fileno(spool)), true});
}

Inputs::Inputs(const std::vector<InputFile>& files, bool are_local, Console& console, const fs::path& working_folder)
    : files_(files) {
  try {
    for (const InputFile& file : files) {
      plain_copies_.emplace_back(working_folder);
      fs::path& path = paths_.emplace_back(file.path);
      if (!are_local || file.spooled) fetch(console, file, path = copies_.emplace_back(working_folder).path());
      if (!needs_unpacking(path)) continue;
      const fs::path& copy = copies_.emplace_back(working_folder).path();
      unpack(path, copy, console.step("Unpacking " + fs::path(file.name).filename().string()));
      path = copy;
    }
  } catch (const Error& error) {
    throw renamed(error);
  }
}

Error Inputs::renamed(const Error& error) const {
  std::string text = error.what();
  for (std::size_t file = 0; file < paths_.size(); ++file) {
    std::error_code gone;
    for (const fs::path& path : {paths_[file], fs::canonical(paths_[file], gone)})
      text = join_text(split_text(text, fmt::format("load '{}'", path.native())),
                       fmt::format("load '{}'", files_[file].name));
  }
  return {error.code(), text, error.location()};
}

}  // namespace firn::cli
