#include "ingest/loader/survey.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/strings.h"
#include "base/words.h"
#include "files/avro_records.h"
#include "ingest/loader/survey_parts.h"
#include "ingest/staged_file.h"
#include "storage/transaction.h"

namespace firn::ingest::loader {
namespace {

namespace fs = std::filesystem;

void add_declared(Survey& survey, const std::vector<files::DeclaredColumn>& columns) {
  for (const auto& [name, type] : columns) survey.columns.emplace_back(name).type = type;
}

Survey survey_parquet(const SurveyRequest& request, storage::Store& store) {
  const files::ParquetFile file(fs::canonical(request.path), request.copy.parent_path(), false);
  Survey survey{.path = request.path, .source = file.source()};
  std::vector<files::DeclaredColumn> scanned;
  std::vector<files::DeclaredColumn> stored;
  storage::Transaction(store).run(request.watch, [&](storage::Statement& statement) {
    scanned = file.scanned_columns(ingest::query_in(statement));
    stored = file.table_columns(scanned, ingest::query_in(statement));
  });
  for (const files::DeclaredColumn& column : scanned) survey.scanned.push_back(column.type);
  add_declared(survey, stored);
  return survey;
}

plan::Feed::Next avro_documents(const fs::path& path) {
  return [path, reader = std::shared_ptr(files::read_avro(path, {})), record = files::Record()](Row& row) mutable {
    if (!reader->read(record)) return false;
    if (record.fault) throw files::file_error(path, fmt::format("record {} has text that is not UTF-8", record.number));
    row.front() = record.fields.front().text;
    return true;
  };
}

Survey survey_avro(const SurveyRequest& request) {
  Survey survey{.path = request.path, .scanned = {Type::variant()}};
  survey.source.format = plan::FileSource::Format::Fed;
  survey.source.feed =
      std::make_shared<plan::Feed>(plan::Feed{survey.scanned, [path = request.path] { return avro_documents(path); }});
  add_declared(survey, files::avro_columns(request.path));
  for (FileColumn& column : survey.columns) column.keys = {column.written_name};
  return survey;
}

/// Returns a file's extension in lower case, ignoring that of its compression.
std::string extension_of(const fs::path& name) {
  const std::string last = ascii_lower(name.extension().string());
  return is_one_of(last, ".gz .zst .zstd .bz2") ? ascii_lower(name.stem().extension().string()) : last;
}

bool holds_json(const SurveyRequest& request, const std::string& extension) {
  if (is_one_of(extension, ".json .jsonl .ndjson")) return true;
  if (is_one_of(extension, ".csv .tsv")) return false;
  std::string text;
  files::TextFile(request.path, request.hints.encoding).read_more(text);
  const std::string_view start = trimmed(text);
  return start.starts_with('{') || (start.starts_with('[') && trimmed(start.substr(1)).starts_with('{'));
}

Survey survey_by_format(const SurveyRequest& request, storage::Store& store) {
  const std::string start = files::ByteFile(request.path).read(files::kSignatureSize);
  const files::Signature signature = files::signature_of(request.path, start);
  const std::string extension = extension_of(request.name);
  if (signature == files::Signature::Avro) return survey_avro(request);
  if (signature == files::Signature::Zip) return survey_workbook(request);
  if (signature == files::Signature::Parquet || extension == ".parquet") return survey_parquet(request, store);
  if (extension == ".orc") throw files::file_error(request.path, "Firn cannot read ORC. Write it as Parquet.");
  if (is_one_of(extension, ".avro .xlsx"))
    throw files::file_error(request.path,
                            fmt::format("it is named as an {} file, but does not begin like one", extension));
  return holds_json(request, extension) ? survey_json(request) : survey_csv(request);
}

/// The second column named V becomes V_2, or takes the next number that is free.
void number_namesakes(std::vector<FileColumn>& columns) {
  std::set<std::string> taken;
  for (const FileColumn& column : columns) taken.insert(column.name);
  std::map<std::string, int> counts;
  for (FileColumn& column : columns) {
    const std::string name = column.name;
    if (name.empty() || ++counts[name] == 1) continue;
    while (!taken.insert(column.name = fmt::format("{}_{}", name, counts[name])).second) ++counts[name];
  }
}

/// Hive writes a character that a path cannot hold as `%2F`.
std::string percent_decoded(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    const auto byte = text.starts_with('%') && text.size() >= 3 ? hex_decode(text.substr(1, 2)) : std::nullopt;
    plain += byte.value_or(std::string(1, text.front()));
    text.remove_prefix(byte ? 3 : 1);
  }
  return plain;
}

/// Each folder such as `town=Ash` on the way to the file gives a column, unless the file has that itself.
void add_partitions(Survey& survey, const fs::path& name) {
  for (const fs::path& folder : name.lexically_normal().parent_path()) {
    const std::size_t equals = folder.native().find('=');
    if (equals == std::string::npos || equals == 0) continue;
    const std::string key = percent_decoded(folder.native().substr(0, equals));
    const std::string value = percent_decoded(folder.native().substr(equals + 1));
    if (!utf8::is_valid(key) || !utf8::is_valid(value))
      throw files::file_error(survey.path, "the name of its folder is not UTF-8. To ignore that, use --partitions no.");
    FileColumn column(key);
    column.partition = value == "__HIVE_DEFAULT_PARTITION__" ? Value{} : Value(value);
    if (!is_null(*column.partition)) column.profile.add_text(value, 0);
    const auto same = std::ranges::find(survey.columns, column.name, &FileColumn::name);
    if (same == survey.columns.end()) {
      survey.columns.push_back(std::move(column));
    } else if (same->partition) {
      *same = std::move(column);
    }
  }
}

}  // namespace

FileColumn::FileColumn(std::string written)
    : written_name(std::move(written)), name(fold_name(written_name)), profile(name) {}

PlainCopy::PlainCopy(const SurveyRequest& request) : request_(request) {
  if (request.depth != SurveyDepth::Copy) return;
  file_.open(request.copy, std::ios::binary);
  if (!file_)
    throw files::file_error(request.path, fmt::format("cannot write a working copy to '{}'", request.copy.string()));
}

void PlainCopy::write(std::string_view bytes) {
  if (is_wanted()) file_ << bytes;
}

void PlainCopy::finish(plan::FileSource& source) {
  if (is_wanted() && !file_.flush()) {
    throw files::file_error(request_.path,
                            fmt::format("no room for a working copy in '{}'", request_.copy.parent_path().string()));
  }
  source.paths = {is_wanted() ? request_.copy : fs::canonical(request_.path)};
  source.gzipped = !is_wanted() && files::ByteFile(request_.path).compression() == files::Compression::Gzip;
}

void keep_watch(const Watch& watch, const files::RecordReader& reader, const files::Record& record) {
  if (record.number % 4096 != 0) return;
  if (watch.stop.stop_requested()) throw cancelled_error();
  if (watch.progress) watch.progress(reader.share_read());
}

std::string fold_name(std::string_view name) {
  std::string folded;
  for (const char32_t c : utf8::decode(utf8::upper(name))) {
    const bool space = c <= U' ' || c == U'\u00A0' || c == U'\uFEFF';
    if (!space || !folded.ends_with(' ')) utf8::append(folded, space ? U' ' : c);
  }
  return std::string(trimmed(folded));
}

Survey survey_file(const SurveyRequest& request, storage::Store& store) {
  Survey survey = survey_by_format(request, store);
  number_namesakes(survey.columns);
  if (request.hints.partitions) add_partitions(survey, request.name);
  return survey;
}

}  // namespace firn::ingest::loader
