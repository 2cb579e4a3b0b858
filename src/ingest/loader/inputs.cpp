#include "ingest/loader/inputs.h"

#include <fmt/core.h>

#include <istream>

#include "base/join.h"
#include "base/strings.h"
#include "files/byte_file.h"
#include "files/writer.h"

namespace firn::ingest::loader {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kPieceSize = std::size_t{1} << 20U;

void fetch(const LoadClient& client, const InputFile& file, const fs::path& copy) {
  const Watch watch = client.step("Sending " + fs::path(file.name).filename().string());
  const auto size = static_cast<double>(client.files.size(file.path));
  const std::unique_ptr<std::istream> content = client.files.open(file.path);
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

Inputs::Inputs(const std::vector<InputFile>& files, const LoadClient& client, const fs::path& working_folder)
    : files_(files) {
  try {
    for (const InputFile& file : files) {
      plain_copies_.emplace_back(working_folder);
      fs::path& path = paths_.emplace_back(file.path);
      if (!client.is_local || file.spooled) fetch(client, file, path = copies_.emplace_back(working_folder).path());
      if (!needs_unpacking(path)) continue;
      const fs::path& copy = copies_.emplace_back(working_folder).path();
      unpack(path, copy, client.step("Unpacking " + fs::path(file.name).filename().string()));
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

}  // namespace firn::ingest::loader
