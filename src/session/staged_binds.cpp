#include "session/staged_binds.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/strings.h"
#include "execution/binds/bind_array.h"
#include "execution/binds/values.h"
#include "files/text_file.h"
#include "ingest/stage_files.h"
#include "ingest/transfer.h"
#include "session/dispatcher.h"
#include "sql/parser.h"

namespace firn::session {

using namespace execution;

namespace {

constexpr std::size_t kMostBindFields = 16'384;
constexpr std::size_t kLongestBindField = std::size_t{64} << 20U;

Error bad_bind_file(std::string_view why) {
  return compilation_error(errc::kBadBinding, fmt::format("The staged bind values cannot be read: {}.", why));
}

/// Splits the CSV that drivers write into arrays. A file format would not keep every value as it is: here only an
/// unquoted empty field is NULL, and a backslash, a carriage return or a byte-order mark is part of its value.
class BindRecords {
 public:
  explicit BindRecords(std::filesystem::path working_folder) : working_folder_(std::move(working_folder)) {}

  /// Takes the next piece of a file. A field may continue in the following piece.
  void take(std::string_view piece) {
    while (!piece.empty()) piece.remove_prefix(place_ == Place::InQuotes ? take_quoted(piece) : take_unquoted(piece));
    if (field_.size() > kLongestBindField) throw bad_bind_file("one is longer than 64 MiB");
  }

  void end_file() {
    if (place_ == Place::InQuotes) throw bad_bind_file("a file ends inside quotes");
    if (place_ != Place::Start || column_ > 0) take("\n");
  }

  [[nodiscard]] BindArrays arrays() const {
    if (columns_.empty()) throw bad_bind_file("the files are empty");
    BindArrays arrays;
    for (const auto& column : columns_) arrays.emplace(std::to_string(arrays.size() + 1), column);
    return arrays;
  }

 private:
  enum class Place : std::uint8_t { Start, InPlainField, InQuotes, AfterQuote };

  // These two return how many bytes they took.
  std::size_t take_quoted(std::string_view piece) {
    const std::size_t quote = piece.find('"');
    field_ += piece.substr(0, quote);
    if (quote == std::string_view::npos) return piece.size();
    place_ = Place::AfterQuote;
    return quote + 1;
  }

  std::size_t take_unquoted(std::string_view piece) {
    if (piece.front() == '"' && place_ != Place::InPlainField) {
      if (place_ == Place::AfterQuote) field_ += '"';
      place_ = Place::InQuotes;
      return 1;
    }
    const auto length = static_cast<std::size_t>(
        std::ranges::find_if(piece, [](char c) { return c == ',' || c == '\n'; }) - piece.begin());
    if (length > 0) {
      if (place_ == Place::AfterQuote) throw bad_bind_file("a field goes on after its closing quote");
      field_ += piece.substr(0, length);
      place_ = Place::InPlainField;
    }
    if (length == piece.size()) return length;
    end_field(piece[length] == '\n');
    return length + 1;
  }

  void end_field(bool ends_record) {
    if (records_ == 0) {
      if (columns_.size() == kMostBindFields)
        throw bad_bind_file(fmt::format("a row has over {} values", kMostBindFields));
      columns_.push_back(std::make_shared<BindArray>(working_folder_));
    }
    const bool is_last = column_ + 1 == columns_.size();
    if (records_ > 0 && is_last != ends_record)
      throw bad_bind_file(
          fmt::format("row {} does not have {} values, as the first has", records_ + 1, columns_.size()));
    if (!utf8::is_valid(field_)) throw bad_bind_file(fmt::format("row {} is not valid UTF-8", records_ + 1));
    columns_[column_++]->add(place_ == Place::Start ? std::nullopt : BindText(field_));
    field_.clear();
    place_ = Place::Start;
    if (!ends_record) return;
    column_ = 0;
    ++records_;
  }

  std::filesystem::path working_folder_;
  std::vector<std::shared_ptr<BindArray>> columns_;
  std::string field_;
  Place place_ = Place::Start;
  std::size_t column_ = 0, records_ = 0;
};

void read_bind_file(const files::FileInfo& file, BindRecords& records, const Watch& watch) {
  constexpr std::size_t kPieceBytes = std::size_t{1} << 18U;
  try {
    files::ByteFile bytes(file.local_path());
    for (std::string piece = bytes.read(kPieceBytes); !piece.empty(); piece = bytes.read(kPieceBytes)) {
      if (watch.stop.stop_requested()) throw cancelled_error();
      records.take(piece);
    }
  } catch (const Error& error) {
    // The original message is replaced, because it has the server's path in it.
    if (error.code() == errc::kBadFile) throw bad_bind_file(fmt::format("the file '{}' is gone or damaged", file.name));
    throw;
  }
  records.end_file();
}

}  // namespace

std::optional<Result> execute_on_bind_stage(const StatementContext& ctx, const sql::Statement& statement) {
  const auto* command = std::get_if<sql::FileCommand>(&statement.node);
  if (command != nullptr && ctx.state.is_in_bind_stage(command->stage)) return ingest::execute(ctx, *command);
  const auto* create = std::get_if<sql::Create>(&statement.node);
  if (create == nullptr || create->kind != sql::ObjectKind::Stage || !create->temporary ||
      !BindStage::is_named(create->name))
    return std::nullopt;
  // OR REPLACE keeps the files, which another of the driver's threads may be about to use.
  if (!ctx.state.bind_stage) ctx.state.bind_stage = std::make_shared<BindStage>(ctx.store().stage_folders().working());
  return created(create->kind, create->name.last());
}

BindFiles BindFiles::find(SessionState& state, const std::string& location) {
  const sql::FileCommand list{.verb = sql::FileCommand::Verb::List, .stage = sql::parse_stage_location(location, {})};
  const bool is_own = state.is_in_bind_stage(list.stage);
  const Watch unwatched;
  if (!is_own) authorize_statement({state, unwatched, {}}, list);
  const catalog::CatalogRef catalog = state.services.store.catalog();
  ingest::StageFiles stage = ingest::StageFiles::open(state, state.names(*catalog, "LIST"), list.stage);
  if (!stage.prefix.empty() && !stage.prefix.ends_with('/')) stage.prefix += '/';
  BindFiles found{stage.folder, stage.list(), is_own};
  if (found.files.empty()) throw bad_bind_file(fmt::format("there is no file in '{}'", location));
  // Drivers number the files without leading zeros.
  std::ranges::stable_sort(found.files, {}, [](const files::FileInfo& file) { return file.name.size(); });
  return found;
}

BindArrays BindFiles::read(const std::filesystem::path& working_folder, const Watch& watch) const {
  BindRecords records(working_folder);
  for (const files::FileInfo& file : files) {
    read_bind_file(file, records, watch);
    if (are_consumed) folder->remove(file.name);
  }
  return records.arrays();
}

}  // namespace firn::session
