#include "ingest/pipe_poll.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <tuple>
#include <unordered_set>
#include <utility>

#include "base/uuid.h"
#include "base/words.h"
#include "execution/statement_context.h"
#include "ingest/copy_into.h"
#include "ingest/lake_loads.h"
#include "net/s3_client.h"
#include "tasks/job_notices.h"
#include "tasks/tasks.h"

namespace firn::ingest {

using namespace execution;

namespace {

using FileState = storage::PipeFile::State;

constexpr std::size_t kMostFilesInBatch = 64;
constexpr std::int64_t kMostBytesInBatch = std::int64_t{256} << 20;
/// A pipe that cannot have its table in this time lets go, and tries again at its next poll.
constexpr Duration kPipeLockWait = std::chrono::seconds(5);

/// A file must be gone for this long before it is forgotten, so that a folder which is away for a while is not loaded
/// again when it returns.
constexpr std::chrono::days kMissingFilesKeptFor{14};
constexpr std::chrono::hours kExpiryInterval{1};

/// Why S3 would not give each of some files, by their names.
using Refusals = std::map<std::string, Rejection>;

/// Whether S3 refuses one object, for its permissions, its storage class or its encryption, and may give the others.
bool is_about_the_object(const net::S3Refusal& refusal) {
  return is_one_of(refusal.reason, "AccessDenied InvalidObjectState InvalidRequest") ||
         refusal.reason.starts_with("KMS.");
}

SessionState state_of_owner(const Services& services, const catalog::Catalog& catalog, const catalog::Pipe& pipe) {
  SessionState state{services};
  state.context = {catalog.database_of(pipe).name, catalog.schema_of(pipe).name, "", pipe.owner, kTaskUser};
  state.parameters.inherit(services.account_parameters.parameters());
  return state;
}

bool has_same_contents(const files::FileInfo& file, const storage::PipeFile& earlier) {
  return file.stamp == earlier.stamp || (file.size == earlier.size && !earlier.checksum.empty() &&
                                         files::checksum_of(file.local_path()) == earlier.checksum);
}

/// Downloads the remote files that no cluster can read in place, a few at a time. After a failure other than the
/// refusal of an object, it starts no more. `lake` may be null.
Refusals fetch_all(const std::vector<files::FileInfo>& files, const engine::Lake* lake) {
  constexpr std::size_t kDownloads = 4;
  if (!files.front().remote) return {};
  Refusals refusals;
  std::mutex mutex;
  const auto fetch = [&](const files::FileInfo& file) {
    try {
      if (lake == nullptr || !readable_in_lake(*lake, file)) file.remote->fetch();
    } catch (const net::S3Refusal& refusal) {
      if (!is_about_the_object(refusal)) throw;
      const std::scoped_lock lock(mutex);
      refusals.emplace(file.name, Rejection{refusal.code(), refusal.what()});
    }
  };
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    try {
      for (std::size_t i = next++; i < files.size(); i = next++) fetch(files[i]);
    } catch (const std::exception&) {
      next = files.size();
      throw;
    }
  };
  std::vector<std::future<void>> workers;
  while (workers.size() < std::min(kDownloads, files.size())) workers.push_back(std::async(std::launch::async, work));
  for (std::future<void>& worker : workers) worker.get();
  return refusals;
}

storage::PipeFile pipe_file_of(const storage::Load& load) {
  return {load.status == storage::Load::Status::Failed ? FileState::Failed : FileState::Loaded, load.stamp,
          load.checksum, load.size, load.time};
}

void add_rejections(const StageFiles& stage, const LoadedFile& loaded, std::vector<Rejected>& rows) {
  const json::Members origin{
      {"file", json::string(stage.key + loaded.file.name)},
      {"status",
       json::string(loaded.load.status == storage::Load::Status::Failed ? "LOAD_FAILED" : "PARTIALLY_LOADED")}};
  for (const Rejection& rejection : loaded.rejections) {
    json::Members& where =
        rows.emplace_back(Rejected{rejection.code, rejection.message, origin, rejection.record}).origin;
    where.emplace_back("category", json::string(rejection.is_parsing ? "parsing" : "conversion"));
    where.emplace_back("sql_state", json::string(rejection.code.sqlstate));
    if (rejection.start_line) where.emplace_back("start_line", json::number(*rejection.start_line));
    if (rejection.row > 0) where.emplace_back("row", json::number(rejection.row));
    if (rejection.column) where.emplace_back("column", json::string(*rejection.column));
    if (!rejection.place) continue;
    where.emplace_back("byte_offset", json::number(rejection.place->byte_offset));
    where.emplace_back("line", json::number(rejection.place->line));
    where.emplace_back("character", json::number(rejection.place->character));
  }
  if (const std::int64_t more = loaded.load.errors - std::ssize(loaded.rejections); more > 0) {
    rows.push_back(
        {errc::kBadFile,
         fmt::format("The file has {} more bad records. COPY with VALIDATION_MODE = RETURN_ALL_ERRORS lists them.",
                     more),
         origin});
  }
}

}  // namespace

void LoadIndex::History::add(const storage::Load& load) {
  if (load.status != storage::Load::Status::Failed)
    entries[load.address] = {pipe_file_of(load), load.pipe != ObjectId{}};
}

std::vector<std::optional<LoadIndex::Entry>> LoadIndex::find(storage::Statement& statement, ObjectId table,
                                                             const std::vector<std::string>& addresses) {
  const std::scoped_lock lock(mutex_);
  History& history = tables_[table];
  if (std::string version = storage::version_of_loads(statement, table); history.version != version) {
    history = {};
    for (const storage::Load& load : storage::loads_of(statement, table)) history.add(load);
    history.version = std::move(version);
  }
  std::vector<std::optional<Entry>> found;
  for (const std::string& address : addresses) {
    const auto entry = history.entries.find(address);
    found.push_back(entry == history.entries.end() ? std::nullopt : std::optional(entry->second));
  }
  return found;
}

void LoadIndex::record(storage::Statement& statement, ObjectId table, std::vector<storage::Load> loads) {
  if (loads.empty()) return;
  std::string before = storage::version_of_loads(statement, table);
  for (const storage::Load& load : loads) storage::record_load(statement, table, load);
  statement.after_commit([this, table, before = std::move(before), loads = std::move(loads)] {
    const std::scoped_lock lock(mutex_);
    History& history = tables_[table];
    if (history.version != before) return;
    for (const storage::Load& load : loads) history.add(load);
    history.version = loads.back().id;
  });
}

void LoadIndex::forget_dropped(const catalog::Catalog& catalog) {
  // The scheduler calls this, and must not wait while a long history is read.
  if (const std::unique_lock lock(mutex_, std::try_to_lock); lock)
    std::erase_if(tables_, [&](const auto& entry) { return !catalog.objects().contains(entry.first); });
}

/// The files of one transaction.
class PipePoll::Batch final : public FileBatch {
 public:
  Batch(PipePoll& poll, std::vector<files::FileInfo> files) : poll_(poll), files_(std::move(files)) {}

  void fetch() { refusals_ = fetch_all(files_, poll_.state_.services.store.engine().lake()); }

  [[nodiscard]] const PipeProgress& progress() const { return progress_; }

  void lock(storage::Transaction& transaction, const catalog::Relation& table) override {
    storage::Store& store = poll_.state_.services.store;
    transaction.lock(table.id, storage::LockMode::Modify, std::min(store.clock().longest_lock_wait(), kPipeLockWait),
                     poll_.watch_);
    lock_error_table(store, transaction, poll_.pipe_, poll_.watch_);
  }

  std::vector<files::FileInfo> choose_files(storage::Statement& statement, const catalog::Relation& table) override {
    require_unchanged_pipe(statement.catalog());
    changes_.clear();
    rejected_.clear();
    refused_.clear();
    progress_ = {};
    std::vector<std::string> addresses;
    for (const files::FileInfo& file : files_) addresses.push_back(poll_.address_of(file));
    const auto in_table = poll_.index_.find(statement, table.id, addresses);
    std::vector<files::FileInfo> chosen;
    for (std::size_t i = 0; i < files_.size(); ++i) {
      if (!is_to_be_loaded(statement, files_[i], in_table[i])) continue;
      (refusals_.contains(files_[i].name) ? refused_ : chosen).push_back(files_[i]);
    }
    return chosen;
  }

  void record(storage::Statement& statement, const catalog::Relation& table, std::vector<LoadedFile> loaded) override {
    for (const files::FileInfo& file : refused_) loaded.push_back(refused_load(file, statement.now()));
    std::ranges::sort(loaded, {}, [](const LoadedFile& each) { return std::tie(each.file.modified, each.file.name); });
    std::vector<storage::Load> loads;
    for (LoadedFile& each : loaded) {
      require_unchanged_file(each.file);
      storage::Load& load = each.load;
      load.pipe = poll_.pipe_.id;
      load.pipe_name = poll_.name_;
      load.pipe_received = poll_.memory_.waiting.at(load.address).since;
      changes_.emplace_back(load.address, pipe_file_of(load)).second->place = std::ssize(loads);
      add_rejections(poll_.stage_, each, rejected_);
      progress_.rows += load.rows_loaded;
      progress_.rejected += load.errors;
      if (load.status != storage::Load::Status::Failed) progress_.last_file = load.name;
      progress_.ends_in_rejection = load.status == storage::Load::Status::Failed;
      if (!each.rejections.empty()) {
        const Rejection& first = each.rejections.front();
        tell(statement, load.name, first.message, tasks::public_message(first.code.number, first.message));
      }
      loads.push_back(std::move(load));
    }
    poll_.index_.record(statement, table.id, std::move(loads));
    record_rejected(statement, poll_.pipe_, rejected_);
    poll_.store(statement, changes_);
  }

 private:
  [[nodiscard]] LoadedFile refused_load(const files::FileInfo& file, Instant now) const {
    const Rejection& why = refusals_.at(file.name);
    return {file,
            {.id = random_uuid(),
             .address = poll_.address_of(file),
             .stage = poll_.stage_.label,
             .name = file.name,
             .stamp = file.stamp,
             .size = file.size,
             .time = now,
             .status = storage::Load::Status::Failed,
             .errors = 1,
             .first_error = why.message},
            {&why, 1}};
  }

  /// Tells the log and the ERROR_INTEGRATION of a file that was not loaded whole. The pipe's owner chose the
  /// integration, and may read the `reason` in the error table.
  void tell(storage::Statement& statement, const std::string& file, const std::string& reason,
            const std::string& public_reason) {
    progress_.faults.push_back(fmt::format("File '{}': {}", file, public_reason));
    const catalog::Catalog& catalog = statement.catalog();
    const catalog::Pipe& pipe = *catalog.get<catalog::Pipe>(poll_.pipe_.id);
    if (pipe.error_integration.empty()) return;
    const tasks::PipeFailure failure{poll_.definition_.table_name(catalog, pipe), poll_.memory_.location,
                                     poll_.stage_.key + file, reason};
    poll_.state_.services.tasks.notifier().send_for(
        pipe.owner, tasks::pipe_failure_notice(catalog, pipe, failure, statement.now()), statement);
  }

  /// A name is loaded once. If the file is not to be loaded, this notes what the pipe must remember of it.
  bool is_to_be_loaded(storage::Statement& statement, const files::FileInfo& file,
                       const std::optional<LoadIndex::Entry>& in_table) {
    const std::string address = poll_.address_of(file);
    const storage::PipeFile* own = poll_.known(address);
    if (own != nullptr && own->state == FileState::Queued) own = nullptr;
    const bool was_loaded_here = own != nullptr && own->state == FileState::Loaded;
    const storage::PipeFile* earlier = in_table && !was_loaded_here ? &in_table->file : own;
    if (earlier == nullptr) return true;
    if (refusals_.contains(file.name) ? file.stamp != earlier->stamp : !has_same_contents(file, *earlier)) {
      // New contents are loaded if the old ones gave no rows or, as COPY itself would have it, if COPY loaded those.
      if (!was_loaded_here && !(in_table && in_table->by_pipe)) return true;
      const std::string reason =
          "The file has changed since it was loaded, and is not loaded again. Give new data a new name.";
      rejected_.push_back(
          {errc::kBadFile,
           reason,
           {{"file", json::string(poll_.stage_.key + file.name)}, {"status", json::string("LOAD_SKIPPED")}}});
      tell(statement, file.name, reason, reason);
      ++progress_.rejected;
    }
    changes_.emplace_back(address, *earlier).second->stamp = file.stamp;
    return false;
  }

  /// The listing may be minutes old, and what was dropped, paused or revoked since must load no more.
  void require_unchanged_pipe(const catalog::Catalog& catalog) const {
    const auto* pipe = catalog.get<catalog::Pipe>(poll_.pipe_.id);
    if (pipe == nullptr || pipe->paused || pipe->owner != poll_.pipe_.owner) throw cancelled_error();
    const bind::Names names = poll_.state_.names(catalog, "COPY");
    poll_.definition_.check(names);
    const StageFiles stage = StageFiles::open(poll_.state_, names, poll_.definition_.copy().source.location);
    if (stage.address_of("") != poll_.stage_.address_of("")) throw cancelled_error();
  }

  /// A download is of one version, but a local file can be written to while it is read.
  void require_unchanged_file(const files::FileInfo& file) const {
    if (file.remote) return;
    const std::optional<files::FileInfo> now = poll_.stage_.folder->find(file.name);
    if (!now || now->stamp != file.stamp) throw cancelled_error();
  }

  PipePoll& poll_;
  std::vector<files::FileInfo> files_;
  Refusals refusals_;
  /// The files that would be loaded, had S3 given them.
  std::vector<files::FileInfo> refused_;
  Changes changes_;
  std::vector<Rejected> rejected_;
  PipeProgress progress_;
};

PipePoll::PipePoll(const Services& services, const catalog::Catalog& catalog, const catalog::Pipe& pipe,
                   PipeMemory& memory, LoadIndex& index, const Watch& watch)
    : pipe_(pipe),
      memory_(memory),
      index_(index),
      watch_(watch),
      state_(state_of_owner(services, catalog, pipe)),
      definition_(pipe),
      table_(definition_.check(state_.names(catalog, "COPY")).id),
      stage_(StageFiles::open(state_, state_.names(catalog, "COPY"), definition_.copy().source.location, watch.stop)),
      name_{state_.context.database, state_.context.schema, pipe.name} {
  if (!memory.files) memory.files = storage::files_of_pipe(services.store.engine(), pipe.id);
  memory.location = stage_.label + stage_.prefix;
}

const storage::PipeFile* PipePoll::known(const std::string& address) const {
  const auto found = memory_.files->find(address);
  return found == memory_.files->end() ? nullptr : &found->second;
}

std::vector<files::FileInfo> PipePoll::listed_files() const {
  std::vector<files::FileInfo> found = stage_.list(definition_.pattern());
  // Programs write to a hidden name and then rename the file, which would load it twice.
  std::erase_if(found,
                [](const files::FileInfo& file) { return !file.remote && file.name[file.name.rfind('/') + 1] == '.'; });
  return found;
}

void PipePoll::store(storage::Statement& statement, Changes changes) {
  for (const auto& [address, file] : changes) storage::record_pipe_file(statement, pipe_.id, address, file);
  statement.after_commit([this, changes = std::move(changes)] {
    for (const auto& [address, file] : changes) {
      if (file) {
        (*memory_.files)[address] = *file;
      } else {
        memory_.files->erase(address);
      }
      if (!file || file->state != FileState::Queued) memory_.waiting.erase(address);
    }
  });
}

void PipePoll::expire(const std::vector<files::FileInfo>& listed) {
  storage::Store& data = state_.services.store;
  const Instant now = data.now();
  if (now < memory_.next_expiry) return;
  memory_.next_expiry = now + kExpiryInterval;
  std::unordered_set<std::string> present;
  for (const files::FileInfo& file : listed) present.insert(address_of(file));
  std::unordered_set<std::string> expired;
  Changes changes;
  for (const auto& [address, file] : *memory_.files) {
    const bool is_missing = !present.contains(address);
    if (is_missing != file.missing_since.has_value()) {
      changes.emplace_back(address, file).second->missing_since = is_missing ? std::optional(now) : std::nullopt;
    } else if (is_missing && *file.missing_since + kMissingFilesKeptFor < now) {
      changes.emplace_back(address, std::nullopt);
      expired.insert(address);
    }
  }
  if (changes.empty()) return;
  storage::Transaction transaction(data);
  if (!expired.empty())
    transaction.lock(table_, storage::LockMode::Modify, std::min(data.clock().longest_lock_wait(), kPipeLockWait),
                     watch_);
  transaction.run_and_commit(watch_, [&](storage::Statement& statement) {
    store(statement, changes);
    if (expired.empty()) return;
    storage::forget_loads_if(statement, table_, [&](const storage::Load& load) {
      return load.pipe != ObjectId{} && load.time + kMissingFilesKeptFor < now && expired.contains(load.address);
    });
  });
}

void PipePoll::look() {
  const Instant now = state_.services.store.now();
  std::map<std::string, PipeMemory::Waiting> waiting;
  ready_.clear();
  std::vector<files::FileInfo> listed = listed_files();
  expire(listed);
  for (files::FileInfo& file : listed) {
    std::string address = address_of(file);
    const storage::PipeFile* own = known(address);
    const bool is_queued = own != nullptr && own->state == FileState::Queued;
    if (!is_queued && (!pipe_.auto_ingest || (own != nullptr && own->stamp == file.stamp))) continue;
    const auto seen = memory_.waiting.find(address);
    PipeMemory::Waiting entry = seen != memory_.waiting.end() ? seen->second : PipeMemory::Waiting{file.name, "", now};
    // An object appears whole. A local file must be as it was at the last look, and have no writer.
    const bool is_steady = std::exchange(entry.stamp, file.stamp) == file.stamp;
    waiting.emplace(std::move(address), std::move(entry));
    if (file.remote || (is_steady && !files::is_open_for_writing(file.path))) ready_.push_back(std::move(file));
  }
  Changes gone;
  for (const auto& [address, entry] : std::exchange(memory_.waiting, std::move(waiting))) {
    const storage::PipeFile* own = known(address);
    if (own != nullptr && own->state == FileState::Queued && !memory_.waiting.contains(address))
      gone.emplace_back(address, std::nullopt);
  }
  if (!gone.empty()) {
    storage::Transaction(state_.services.store).run_and_commit(watch_, [&](storage::Statement& statement) {
      store(statement, gone);
    });
  }
  // A file that keeps failing goes behind the others, so that it cannot hold them up.
  std::ranges::sort(ready_, std::greater{}, [&](const files::FileInfo& file) {
    return std::tuple(memory_.waiting.at(address_of(file)).failures, file.modified, std::string_view(file.name));
  });
}

std::optional<PipeProgress> PipePoll::load_next() {
  if (ready_.empty()) return std::nullopt;
  std::vector<files::FileInfo> chosen;
  for (std::int64_t bytes = 0; !ready_.empty() && chosen.size() < kMostFilesInBatch; ready_.pop_back()) {
    bytes += ready_.back().size;
    if (!chosen.empty() && (bytes > kMostBytesInBatch || memory_.waiting.at(address_of(ready_.back())).failures > 0))
      break;
    chosen.push_back(std::move(ready_.back()));
  }
  Batch batch(*this, chosen);
  try {
    // The downloads come first, so that the table is not locked while the network is slow.
    batch.fetch();
    load_batch({state_, watch_, pipe_.definition}, definition_.copy(), batch);
  } catch (const Error& error) {
    if (error.code() == errc::kCancelled || error.code() == errc::kLockConflict) throw;
    for (const files::FileInfo& file : chosen) {
      if (const auto entry = memory_.waiting.find(address_of(file)); entry != memory_.waiting.end())
        ++entry->second.failures;
    }
    throw;
  }
  return batch.progress();
}

std::vector<std::string> PipePoll::queue(const std::string& prefix, std::optional<Instant> modified_after) {
  const std::string start = stage_.name_of(prefix);
  std::vector<files::FileInfo> found = listed_files();
  std::erase_if(found, [&](const files::FileInfo& file) {
    const storage::PipeFile* own = known(address_of(file));
    return !file.name.starts_with(start) || file.modified < modified_after ||
           (own != nullptr && own->state == FileState::Loaded);
  });
  std::vector<std::string> addresses;
  for (const files::FileInfo& file : found) addresses.push_back(address_of(file));
  std::vector<std::string> names;
  storage::Transaction(state_.services.store).run_and_commit(watch_, [&](storage::Statement& statement) {
    const auto in_table = index_.find(statement, table_, addresses);
    Changes changes;
    names.clear();
    for (std::size_t i = 0; i < found.size(); ++i) {
      const files::FileInfo& file = found[i];
      if (in_table[i] && (in_table[i]->by_pipe || has_same_contents(file, in_table[i]->file))) continue;
      changes.emplace_back(addresses[i],
                           storage::PipeFile{FileState::Queued, file.stamp, "", file.size, statement.now()});
      memory_.waiting[addresses[i]] = {file.name, file.stamp, statement.now()};
      const bool is_below = file.name.starts_with(stage_.prefix + '/');
      names.push_back(file.name.substr(is_below ? stage_.prefix.size() + 1 : stage_.prefix.rfind('/') + 1));
    }
    store(statement, std::move(changes));
  });
  return names;
}

}  // namespace firn::ingest
