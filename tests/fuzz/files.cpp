// The readers of staged files, and the surveys by which `firn load` tells a file's form.
// The input is a line of format options, as `NAME=value` with spaces between them, and then the file.
#include <fstream>

#include "base/strings.h"
#include "base/uuid.h"
#include "files/avro_records.h"
#include "files/byte_reader.h"
#include "files/parquet_schema.h"
#include "files/records.h"
#include "ingest/loader/survey_parts.h"
#include "target.h"

namespace firn::fuzz {
namespace {

namespace fs = std::filesystem;

struct ScratchFolder {
  ScratchFolder() { fs::create_directory(path); }
  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }
  fs::path path = fs::temp_directory_path() / ("firn-fuzz-" + random_uuid());
};

files::Format format_of(std::string_view options) {
  files::Properties given;
  for (const std::string_view option : split_text(options, " ")) {
    const std::size_t equals = option.find('=');
    if (equals != std::string_view::npos) given.emplace(option.substr(0, equals), option.substr(equals + 1));
  }
  return files::make_format(given);
}

void read_staged(const fs::path& path, const files::Format& format) {
  const bool is_json = format.type != files::FormatType::Csv;
  files::ColumnProfile profile({}, files::ColumnProfile::Forms::Cast);
  const auto reader = files::read_records(path, format);
  std::int64_t count = 0;
  for (files::Record record; reader->read(record); ++count) {
    if (record.fault) {
      require(record.place_of(record.fault->offset).line >= record.start.line, "a fault lies in its record");
      continue;
    }
    for (const files::Field& field : record.fields) {
      require(utf8::is_valid(field.text), "a field is UTF-8");
      if (!field.null) attempt([&] { is_json ? profile.add_json(field.text, 1) : profile.add_text(field.text, 1); });
    }
  }
  require(!profile.reading().needs_hint(), "what a cast reads raises no question");
  const auto plain = is_json ? std::nullopt : files::skim_csv(path, format, {});
  require(!plain || plain->records == count, "skimming counts the records that reading gives");
}

void read_footer(std::string_view bytes) {
  try {
    files::read_parquet_schema(bytes, true);
  } catch (const files::Malformed&) {
    return;
  }
}

void read(std::string_view bytes) {
  static const ScratchFolder folder;
  const std::string_view options = take_line(bytes);
  const ingest::loader::SurveyRequest request{.path = folder.path / "file",
                                              .copy = folder.path / "copy",
                                              .depth = static_cast<ingest::loader::SurveyDepth>(bytes.size() % 4)};
  // Some file systems flush a file that is written over.
  fs::remove(request.path);
  fs::remove(request.copy);
  std::ofstream(request.path, std::ios::binary) << bytes;
  attempt([&] { read_staged(request.path, format_of(options)); });
  attempt([&] { ingest::loader::survey_csv(request); });
  attempt([&] { ingest::loader::survey_json(request); });
  attempt([&] { ingest::loader::survey_workbook(request); });
  attempt([&] { files::avro_columns(request.path); });
  attempt([&] { read_footer(bytes); });
}

}  // namespace
}  // namespace firn::fuzz

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  firn::fuzz::read(firn::fuzz::as_text(data, size));
  return 0;
}
