#include "ingest/copy_into.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <future>
#include <span>
#include <utility>

#include "access/checks.h"
#include "base/error.h"
#include "base/uuid.h"
#include "execution/environment.h"
#include "execution/listing.h"
#include "execution/past.h"
#include "execution/statements/dml.h"
#include "execution/transactions.h"
#include "ingest/copy_options.h"
#include "ingest/file_load.h"
#include "ingest/lake_loads.h"
#include "ingest/stage_files.h"
#include "ingest/staged_file.h"
#include "storage/loads.h"

namespace firn::ingest {

using namespace execution;

namespace {

using Reader = RowRequest::Reader;
using Status = storage::Load::Status;

constexpr const char* kAdvice =
    "\n  To load what can be loaded, use ON_ERROR = CONTINUE or SKIP_FILE. VALIDATION_MODE = RETURN_ERRORS lists every "
    "fault.";

/// What an examination found wrong with a file. A file without rejections is sound.
struct Findings {
  FileLoad::Tally tally;
  std::vector<Rejection> rejections;
  bool unreadable = false;
};

/// A pipe keeps this many of a file's bad records, so that memory stays bounded.
constexpr std::int64_t kMostKeptRejections = 10'000;

/// Downloads the next few small files while one is being loaded, since each spends most of its time waiting.
class Prefetch {
 public:
  explicit Prefetch(std::span<const StagedFile> files) : rest_(files) {}

  /// Call it before each file is loaded.
  void advance() {
    constexpr std::size_t kFilesAhead = 4;
    constexpr std::int64_t kLargest = std::int64_t{64} << 20;
    if (!started_.empty()) started_.pop_front();
    for (; !rest_.empty() && started_.size() <= kFilesAhead; rest_ = rest_.subspan(1)) {
      const files::FileInfo& file = rest_.front().info;
      // A failure is met again when the file's turn comes.
      started_.push_back(file.remote && file.size <= kLargest && !started_.empty()
                             ? std::async(std::launch::async, [remote = file.remote] { remote->fetch(); })
                             : std::future<void>());
    }
  }

 private:
  std::span<const StagedFile> rest_;
  std::deque<std::future<void>> started_;
};

/// One attempt at the statement.
class Attempt {
 public:
  Attempt(const StatementContext& ctx, const sql::CopyIntoTable& copy, storage::Statement& statement,
          FileBatch* batch = nullptr)
      : ctx_(ctx),
        copy_(copy),
        statement_(statement),
        environment_(ctx.state, statement, StreamUse::Consume),
        names_(ctx.state.names(statement.catalog(), "COPY")),
        table_(dml_target(names_, copy.table, "INSERT")),
        stage_(StageFiles::open(ctx.state, names_, copy.source.location, ctx.watch.stop, copy.options)) {
    files::Properties given =
        options_by_name(copy.options,
                        fmt::format("{} {} FILES PATTERN FILE_FORMAT VALIDATION_MODE INCLUDE_METADATA",
                                    kCopyOptionNames, kCloudOptionNames),
                        "COPY");
    if (copy.source.pattern) given.emplace("PATTERN", *copy.source.pattern);
    if (copy.source.format) given.emplace("FILE_FORMAT", *copy.source.format);
    given.insert(stage_.defaults.copy_options.begin(), stage_.defaults.copy_options.end());
    given.insert(table_.load_defaults().copy_options.begin(), table_.load_defaults().copy_options.end());
    options_ = make_copy_options(given);
    if (stage_.defaults.format.empty()) {
      stage_.defaults.format = table_.load_defaults().format;
      stage_.schema = table_.parent;
    }
    const files::Format format = stage_.format(names_, option_text(given, "FILE_FORMAT"));
    if (batch == nullptr) {
      choose_files(format);
      return;
    }
    if (options_.on_error.action == OnError::Action::Abort) options_.on_error.action = OnError::Action::SkipFile;
    for (files::FileInfo& file : batch->choose_files(statement, table_))
      files_.emplace_back(ctx.state, stage_, std::move(file), format);
  }

  [[nodiscard]] const CopyOptions& options() const { return options_; }
  [[nodiscard]] const StageFiles& stage() const { return stage_; }
  [[nodiscard]] const catalog::Relation& table() const { return table_; }
  /// Returns the files to load.
  [[nodiscard]] const std::vector<StagedFile>& files() const { return files_; }
  /// Returns the names in the FILES option that match no file.
  [[nodiscard]] const std::vector<std::string>& missing() const { return missing_; }
  [[nodiscard]] const std::vector<std::string>& loaded_before() const { return loaded_before_; }

  FileLoad load_of(const StagedFile& file, FileLoad::Tactics tactics = {}) {
    return {{names_, environment_, table_}, statement_, copy_, options_, file, tactics};
  }

 private:
  std::vector<files::FileInfo> candidates() {
    if (!options_.file_names) return stage_.list(options_.pattern);
    std::vector<files::FileInfo> found;
    for (const std::string& relative : *options_.file_names) {
      const std::string name = stage_.name_of(relative);
      if (std::ranges::count(found, name, &files::FileInfo::name) > 0) continue;
      if (std::optional<files::FileInfo> file = stage_.folder->find(name)) {
        found.push_back(*std::move(file));
      } else {
        missing_.push_back(stage_.label + name);
      }
    }
    return found;
  }

  void choose_files(const files::Format& format) {
    std::map<std::string, std::vector<storage::Load>> history;
    for (storage::Load& load :
         options_.force ? std::vector<storage::Load>{} : storage::loads_of(statement_, table_.id)) {
      const bool revisited = options_.return_all_errors && load.status == Status::PartiallyLoaded;
      if (load.status != Status::Failed && !revisited) history[load.address].push_back(std::move(load));
    }
    std::int64_t bytes = 0;
    for (files::FileInfo& file : candidates()) {
      if (options_.size_limit && bytes > *options_.size_limit) break;
      if (is_among(file, history[stage_.address_of(file.name)])) {
        if (options_.file_names) loaded_before_.push_back(stage_.label + file.name);
        continue;
      }
      bytes += file.size;
      files_.emplace_back(ctx_.state, stage_, std::move(file), format);
    }
  }

  static bool is_among(const files::FileInfo& file, const std::vector<storage::Load>& loads) {
    if (std::ranges::count(loads, file.stamp, &storage::Load::stamp) > 0) return true;
    // A file that the cluster has read has no checksum.
    const auto may_be_same = [&](const storage::Load& load) {
      return load.size == file.size && !load.checksum.empty();
    };
    if (std::ranges::none_of(loads, may_be_same)) return false;
    const std::string checksum = files::checksum_of(file.local_path());
    if (file.remote) file.remote->release();
    return std::ranges::count(loads, checksum, &storage::Load::checksum) > 0;
  }

  const StatementContext& ctx_;
  const sql::CopyIntoTable& copy_;
  storage::Statement& statement_;
  StatementEnvironment environment_;
  bind::Names names_;
  const catalog::Relation& table_;
  StageFiles stage_;
  CopyOptions options_;
  std::vector<StagedFile> files_;
  std::vector<std::string> missing_, loaded_before_;
};

std::string not_found(const std::string& name) { return fmt::format("Remote file '{}' was not found.", name); }

Cells load_cells(const storage::Load& load) {
  constexpr std::array kStatuses{"LOADED", "PARTIALLY_LOADED", "LOAD_FAILED"};
  return {{"status", kStatuses.at(static_cast<std::size_t>(load.status))},
          {"rows_parsed", load.rows_parsed},
          {"rows_loaded", load.rows_loaded},
          {"error_limit", load.error_limit},
          {"errors_seen", load.errors},
          {"first_error", load.first_error},
          {"first_error_line", load.first_error_line},
          {"first_error_character", load.first_error_character},
          {"first_error_column_name", load.first_error_column}};
}

Cells unread_cells(const std::string& file, const char* status, const std::string& reason) {
  const std::int64_t none = 0;
  return {{"file", file},        {"status", status},        {"rows_parsed", none},
          {"rows_loaded", none}, {"errors_seen", none + 1}, {"first_error", reason}};
}

Cells rejection_cells(const StagedFile& file, const Rejection& rejection) {
  Cells cells{{"ERROR", rejection.message},
              {"FILE", file.key},
              {"CATEGORY", rejection.is_parsing ? "parsing" : "conversion"},
              {"CODE", std::int64_t{rejection.code.number}},
              {"SQL_STATE", rejection.code.sqlstate},
              {"COLUMN_NAME", rejection.column},
              {"ROW_NUMBER", rejection.row},
              {"ROW_START_LINE", rejection.start_line},
              {"REJECTED_RECORD", rejection.record}};
  if (const auto& place = rejection.place) {
    cells.insert(cells.end(),
                 {{"LINE", place->line}, {"CHARACTER", place->character}, {"BYTE_OFFSET", place->byte_offset}});
  }
  return cells;
}

class Copy {
 public:
  Copy(const StatementContext& ctx, const sql::CopyIntoTable& copy, FileBatch* batch = nullptr)
      : ctx_(ctx), copy_(copy), batch_(batch) {}

  Result run() {
    if (std::ranges::count(copy_.options, "VALIDATION_MODE", &sql::Option::name) > 0) return validate();
    for (;;) {
      try {
        unfinished_.clear();
        if (batch_ != nullptr) {
          write_batch();
          return {};
        }
        // Loads of one table take turns, since two of them must not both find that a file is new.
        write(
            ctx_, storage::LockMode::Modify,
            [&](const catalog::Catalog& catalog) -> const catalog::Relation& { return target(catalog); },
            [&](storage::Statement& statement, const catalog::Relation&) { load_all(statement); });
        return result_;
      } catch (const Error& error) {
        // Whatever the cluster has found wrong, Firn's own reader can name exactly, or get past.
        if (std::exchange(is_in_lake_, false) && !ctx_.watch.stop.stop_requested()) {
          may_use_lake_ = false;
          continue;
        }
        if (unfinished_.empty() || !is_fault_of(unfinished_.back(), error)) throw;
        recover(error);
      }
    }
  }

 private:
  [[nodiscard]] const catalog::Relation& target(const catalog::Catalog& catalog) const {
    return dml_target(ctx_.state.names(catalog, "COPY"), copy_.table, "INSERT");
  }

  /// In a batch, the columns that one file declares must not stop the other files either.
  [[nodiscard]] bool is_fault_of(const StagedFile& file, const Error& error) const {
    if (error.code().is_about_a_value()) return true;
    if (batch_ == nullptr) return false;
    if (error.code() == errc::kColumnTypeMismatch) return options_.match != CopyOptions::Match::None;
    return error.code() == errc::kInvalidValue &&
           std::string_view(error.what()).find(fmt::format("'{}'", file.key)) != std::string_view::npos;
  }

  void write_batch() {
    const catalog::CatalogRef before = ctx_.store().catalog();
    const catalog::Relation& locked = target(*before);
    storage::Transaction transaction(ctx_.store());
    batch_->lock(transaction, locked);
    transaction.run_and_commit(ctx_.watch, [&](storage::Statement& statement) {
      if (target(statement.catalog()).id != locked.id)
        throw Error(errc::kLockConflict, "The table was replaced while the load waited for it.");
      Attempt attempt(ctx_, copy_, statement, batch_);
      batch_->record(statement, attempt.table(), load_files(attempt, statement));
    });
  }

  std::vector<LoadedFile> load_files(Attempt& attempt, storage::Statement& statement) {
    options_ = attempt.options();
    aborts_ = options_.on_error.action == OnError::Action::Abort;
    if (aborts_ && !attempt.missing().empty()) throw Error(errc::kFileNotFound, not_found(attempt.missing().front()));
    unfinished_ = {attempt.files().rbegin(), attempt.files().rend()};
    std::vector<LoadedFile> loaded;
    const std::map<std::string, std::int64_t> in_lake = load_in_lake(attempt, statement);
    Prefetch prefetch(in_lake.empty() ? attempt.files() : std::span<const StagedFile>());
    for (const StagedFile& file : attempt.files()) {
      prefetch.advance();
      const auto rows = in_lake.find(file.info.name);
      LoadedFile& done = loaded.emplace_back(
          LoadedFile{file.info, rows == in_lake.end() ? load_file(attempt, statement, file)
                                                      : sound_load(attempt, statement, file, rows->second)});
      if (done.load.errors > 0) done.rejections = findings_.at(file.info.name).rejections;
      unfinished_.pop_back();
      release(file);
    }
    return loaded;
  }

  /// Frees the disk of a download. A batch is small, and keeps its downloads for the next attempt.
  void release(const StagedFile& file) const {
    if (file.info.remote && batch_ == nullptr) file.info.remote->release();
  }

  void load_all(storage::Statement& statement) {
    Attempt attempt(ctx_, copy_, statement);
    const CopyOptions& options = attempt.options();
    Listing rows(
        "file status rows_parsed:number rows_loaded:number error_limit:number errors_seen:number first_error "
        "first_error_line:number first_error_character:number first_error_column_name");
    for (const std::string& name : attempt.missing()) rows.add(unread_cells(name, "LOAD_FAILED", not_found(name)));
    for (const std::string& name : attempt.loaded_before())
      rows.add(unread_cells(name, "LOAD_SKIPPED", "File was loaded before."));
    for (const auto& [file, load, rejections] : load_files(attempt, statement)) {
      storage::record_load(statement, attempt.table().id, load);
      if (options.purge) access::require_to_write_stage(ctx_, statement.catalog(), copy_.source.location);
      if (options.purge && load.status == Status::Loaded) statement.after_commit(purge(attempt.stage().folder, file));
      if (options.return_failed_only && load.status == Status::Loaded) continue;
      rows.add({{"file", attempt.stage().label + file.name}}, load_cells(load));
    }
    result_ = result_of(rows.take());
    if (attempt.files().empty() && result_.rows.empty()) result_ = status("Copy executed with 0 files processed.");
  }

  /// Has the cluster load the files that it can read where they lie, and returns how many rows each had.
  std::map<std::string, std::int64_t> load_in_lake(Attempt& attempt, storage::Statement& statement) {
    std::map<std::string, std::int64_t> loaded;
    engine::Engine& engine = ctx_.store().engine();
    std::vector<std::string> metadata = copy_.source.metadata;
    for (const auto& [column, source] : options_.include_metadata) metadata.push_back(source);
    const auto needs_reading = [](const std::string& name) { return name == "METADATA$FILE_ROW_NUMBER"; };
    if (engine.lake() == nullptr || !may_use_lake_ || std::ranges::any_of(metadata, needs_reading)) return loaded;
    for (LakeLoad& load : lake_loads(*engine.lake(), attempt.files(), !metadata.empty())) {
      is_in_lake_ = true;
      const plan::PlanRef rows = attempt.load_of(load.whole, {Reader::Exact}).rows();
      std::int64_t expected = 0;
      for (const auto& [name, count] : load.rows) expected += count;
      if (statement.append(attempt.table(), rows) != expected) throw Error(errc::kBadFile, "The two readers disagree.");
      loaded.merge(load.rows);
      is_in_lake_ = false;
    }
    return loaded;
  }

  static storage::Load sound_load(const Attempt& attempt, const storage::Statement& statement, const StagedFile& file,
                                  std::int64_t rows) {
    storage::Load load{.id = random_uuid(),
                       .address = attempt.stage().address_of(file.info.name),
                       .stage = attempt.stage().label,
                       .name = file.info.name,
                       .stamp = file.info.stamp,
                       .size = file.info.size,
                       .time = statement.now()};
    load.rows_parsed = load.rows_loaded = rows;
    load.error_limit = attempt.options().on_error.error_limit(rows);
    return load;
  }

  storage::Load load_file(Attempt& attempt, storage::Statement& statement, const StagedFile& file) {
    const OnError& on_error = attempt.options().on_error;
    auto checksum = std::async(std::launch::async, files::checksum_of, file.info.local_path());
    storage::Load load = sound_load(attempt, statement, file, 0);
    const auto known = findings_.find(file.info.name);
    if (known == findings_.end() || known->second.rejections.empty()) {
      load.rows_parsed = load.rows_loaded = append_whole(attempt, statement, file);
    } else {
      const auto& [tally, rejections, unreadable] = known->second;
      const bool skips = unreadable || tally.errors >= on_error.error_limit(tally.records);
      if (!skips) load.rows_loaded = statement.append(attempt.table(), attempt.load_of(file).rows());
      load.status = skips ? Status::Failed : Status::PartiallyLoaded;
      load.rows_parsed = tally.records;
      load.errors = tally.errors;
      load.first_error = rejections.front().message;
      load.first_error_column = rejections.front().column;
      if (const auto& place = rejections.front().place) {
        load.first_error_line = place->line;
        load.first_error_character = place->character;
      }
    }
    load.error_limit = on_error.error_limit(load.rows_parsed);
    load.checksum = checksum.get();
    return load;
  }

  std::int64_t append_whole(Attempt& attempt, storage::Statement& statement, const StagedFile& file) {
    used_engine_ = false;
    const FileLoad load = attempt.load_of(file, tactics_);
    used_engine_ = load.expected_rows().has_value();
    const std::int64_t count = statement.append(attempt.table(), load.rows());
    if (count != load.expected_rows().value_or(count)) throw Error(errc::kBadFile, "The two readers disagree.");
    return count;
  }

  /// Returns an action that removes a loaded file. It leaves a file that has been replaced since the load and, as in
  /// Snowflake, one that cannot be removed.
  static std::function<void()> purge(const std::shared_ptr<const files::FileStore>& folder,
                                     const files::FileInfo& file) {
    return [folder, file] {
      try {
        if (const auto now = folder->find(file.name); now && now->stamp == file.stamp) folder->remove(file.name);
      } catch (const Error&) {
        return;
      }
    };
  }

  /// Examines the files after a failed attempt, so that the next one gets further. Throws if no attempt can.
  void recover(const Error& error) {
    const StagedFile& failed = unfinished_.back();
    if (used_engine_ && error.code() == errc::kNumberTooLarge && std::exchange(tactics_.narrow, false)) return;
    if (!findings_.contains(failed.info.name)) {
      for (const StagedFile& file : std::span(unfinished_).last(aborts_ ? 1 : unfinished_.size())) {
        if (!findings_.contains(file.info.name))
          findings_[file.info.name] = examine(file, batch_ != nullptr ? kMostKeptRejections : 1);
      }
      const std::vector<Rejection>& rejections = findings_[failed.info.name].rejections;
      if (!rejections.empty() && aborts_) {
        const Error first = rejections.front().as_error(failed.key);
        throw Error(first.code(), first.what() + std::string(rejections.front().row > 0 ? kAdvice : ""));
      }
      if (!rejections.empty()) return;
    }
    if (used_engine_ && std::exchange(tactics_.reader, Reader::Exact) == Reader::Engine) return;
    // Examining a file reads only the columns that could be rejected, and so can miss damage in the others.
    if (batch_ == nullptr && (aborts_ || error.code() != errc::kBadFile))
      throw Error(error.code(), naming(failed, error));
    findings_[failed.info.name] = unreadable(failed, error);
  }

  static std::string naming(const StagedFile& file, const Error& error) {
    return fmt::format("{}\n  File '{}'", error.what(), file.key);
  }

  static Findings unreadable(const StagedFile& file, const Error& error) {
    const bool named = std::string_view(error.what()).find(file.key) != std::string_view::npos;
    return {{0, 1}, {{error.code(), named ? error.what() : naming(file, error)}}, true};
  }

  /// Looks for a file's bad records. It needs a statement of its own, since a failure of the engine ends a statement.
  Findings examine(const StagedFile& file, std::optional<std::int64_t> most_rejections) {
    Findings findings;
    try {
      read(ctx_, [&](storage::Statement& statement) {
        StatementEnvironment environment(ctx_.state, statement);
        const bind::Names names = ctx_.state.names(statement.catalog(), "COPY");
        const FileLoad load({names, environment, dml_target(names, copy_.table, "INSERT")}, statement, copy_, options_,
                            file, {});
        findings.rejections = load.rejections(ctx_.store(), most_rejections);
        if (!aborts_ && !findings.rejections.empty()) findings.tally = load.tally();
      });
    } catch (const Error& error) {
      if (!is_fault_of(file, error)) throw;
      findings = unreadable(file, error);
    }
    release(file);
    return findings;
  }

  Result validate() {
    use_warehouse(ctx_);
    std::vector<StagedFile> chosen;
    read(ctx_, [&](storage::Statement& statement) {
      Attempt attempt(ctx_, copy_, statement);
      if (!attempt.missing().empty()) throw Error(errc::kFileNotFound, not_found(attempt.missing().front()));
      options_ = attempt.options();
      chosen = attempt.files();
      if (options_.return_rows) result_ = first_rows(attempt, statement, *options_.return_rows);
    });
    if (options_.return_rows) return result_;
    Listing rows(
        "ERROR FILE LINE:number CHARACTER:number BYTE_OFFSET:number CATEGORY CODE:number SQL_STATE COLUMN_NAME "
        "ROW_NUMBER:number ROW_START_LINE:number REJECTED_RECORD");
    for (const StagedFile& file : chosen) {
      for (const Rejection& rejection : examine(file, std::nullopt).rejections)
        rows.add(rejection_cells(file, rejection));
    }
    return result_of(rows.take());
  }

  Result first_rows(Attempt& attempt, storage::Statement& statement, std::int64_t count) {
    Result result;
    for (const catalog::Field& field : attempt.table().fields) result.columns.push_back({field.name, field.type});
    for (const StagedFile& file : attempt.files()) {
      if (std::ssize(result.rows) == count) break;
      FileLoad load = attempt.load_of(file);
      load.keep_first(count - std::ssize(result.rows));
      if (const auto rejections = load.rejections(ctx_.store(), 1); !rejections.empty())
        throw rejections.front().as_error(file.key);
      std::ranges::move(statement.fetch_all(load.rows()), std::back_inserter(result.rows));
    }
    return result;
  }

  const StatementContext& ctx_;
  const sql::CopyIntoTable& copy_;
  FileBatch* batch_;
  CopyOptions options_;
  bool aborts_ = true;
  FileLoad::Tactics tactics_{Reader::Engine, true};
  std::map<std::string, Findings> findings_;
  /// These are the files that the attempt has yet to load, with the current one last, and whether the engine's reader
  /// is reading that one.
  std::vector<StagedFile> unfinished_;
  /// Whether the cluster may read the files itself, and whether it is doing so now.
  bool may_use_lake_ = true, is_in_lake_ = false;
  bool used_engine_ = false;
  Result result_;
};

}  // namespace

Result execute(const StatementContext& ctx, const sql::CopyIntoTable& copy) { return Copy(ctx, copy).run(); }

void load_batch(const StatementContext& ctx, const sql::CopyIntoTable& copy, FileBatch& batch) {
  Copy(ctx, copy, &batch).run();
}

}  // namespace firn::ingest
