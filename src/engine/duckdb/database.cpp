#include "engine/duckdb/database.h"

#include <boost/algorithm/string/erase.hpp>
#include <fmt/core.h>

#include <utility>

#include "base/file.h"
#include "engine/duckdb/commits.h"
#include "engine/duckdb/connection.h"
#include "engine/duckdb/scalar/scalar.h"

namespace firn::engine::duck {
namespace {

constexpr const char* kKeepFileAsItIs = "PRAGMA disable_checkpoint_on_shutdown";
/// Reopening waits this long for the statements that were running when DuckDB gave up.
constexpr std::chrono::seconds kLongestDrain{5};

bool shows_damage(const Failure& failure) {
  const bool about_storage = failure.type == DUCKDB_ERROR_IO || failure.type == DUCKDB_ERROR_FATAL ||
                             failure.type == DUCKDB_ERROR_DATA_CORRUPTION;
  return about_storage && (failure.says("Corrupt database file") ||
                           (failure.says("Could not read") && failure.says("bytes") && failure.says("data.db")));
}

/// Asks DuckDB whether it refuses all statements, since no kind of error says so reliably.
bool has_given_up(duckdb_connection connection) {
  Handle<duckdb_result, duckdb_destroy_result> result;
  if (duckdb_query(connection, "SELECT 1", result.address()) == DuckDBSuccess) return false;
  const char* message = duckdb_result_error(result.address());
  return message != nullptr && std::string_view(message).find("invalidated") != std::string_view::npos;
}

/// A file that ends early would otherwise be noticed only when its last blocks are read.
void require_all_blocks(Connection& connection, const std::filesystem::path& file) {
  const std::int64_t needed = connection.number(
      "SELECT max(greatest(used_blocks, (SELECT max(block_id) + 1 FROM pragma_metadata_info())) * block_size)::BIGINT "
      "FROM pragma_database_size()");
  if (std::cmp_greater(needed, file_size(file) - DataFiles::kHeaderBytes)) throw damaged_file(file, "is truncated");
}

/// Whether the failure names DuckDB's WAL. Paths are left out, since a directory's name could have that word too.
bool blames_log(const Failure& failure, const DataFiles& files) {
  const std::string folder = std::filesystem::weakly_canonical(files.data()).parent_path().string();
  std::string message = failure.what();
  for (const std::string& path : {folder, files.data().parent_path().string()}) boost::erase_all(message, path + "/");
  return message.find("WAL") != std::string::npos;
}

}  // namespace

Database::Database(const std::filesystem::path& directory, std::int64_t needed_commit, Settings settings, SetUp set_up)
    : files_(directory), settings_(std::move(settings)), set_up_(std::move(set_up)) {
  try {
    // The database is first opened read-only, since opening it for writing would drop whatever of the log cannot be
    // read.
    if (files_.log_bytes() > 0) {
      const std::unique_ptr<Instance> untouched = open({{"access_mode", "READ_ONLY"}});
      Connection connection(untouched->get());
      if (last_commit_in(connection) < needed_commit) throw files_.lacks_commits();
      // A power cut can leave the start of a commit that names blocks which never reached the disk. So that such a
      // directory can still be opened, removing the commit marker skips this check.
      if (files_.has_commit_marker()) require_all_blocks(connection, files_.data());
    }
    last_commit_ = start(needed_commit);
  } catch (const Failure& failure) {
    if (std::optional<Error> cause = system_error_in(failure.what())) throw *std::move(cause);
    if (failure.type == DUCKDB_ERROR_OUT_OF_MEMORY || failure.says("Out of Memory"))
      throw translate_error(DUCKDB_ERROR_OUT_OF_MEMORY, "");
    if (failure.says("Could not set lock"))
      throw Error(errc::kResource, fmt::format("Another program has '{}' open.", files_.data().string()));
    throw damaged_file(blames_log(failure, files_) ? files_.log() : files_.data(), "is truncated or damaged");
  }
}

Database::~Database() {
  instance_.reset();
  if (sound_log_bytes_) std::ignore = files_.cut_log(*sound_log_bytes_);
}

std::unique_ptr<Database::Instance> Database::open(const Settings& more) const {
  Handle<duckdb_config, duckdb_destroy_config> config;
  if (duckdb_create_config(config.address()) != DuckDBSuccess) throw std::bad_alloc();
  for (const Settings* some : {&settings_, &more}) {
    for (const auto& [name, value] : *some) {
      if (duckdb_set_config(config.get(), name.c_str(), value.c_str()) != DuckDBSuccess)
        throw internal_error(fmt::format("The storage engine refused the setting {} = {}.", name, value));
    }
  }
  auto instance = std::make_unique<Instance>();
  char* raw_error = nullptr;
  const duckdb_state state = duckdb_open_ext(files_.data().empty() ? nullptr : files_.data().c_str(),
                                             instance->address(), config.get(), &raw_error);
  const std::unique_ptr<char, decltype(&duckdb_free)> error(raw_error, duckdb_free);
  if (state != DuckDBSuccess) throw Failure(DUCKDB_ERROR_IO, error ? error.get() : "");
  return instance;
}

std::int64_t Database::start(std::int64_t needed_commit) {
  std::unique_ptr<Instance> instance = open({});
  Connection connection(instance->get());
  connection.execute(kKeepFileAsItIs);
  if (!files_.data().empty() && files_.log_bytes() == 0) require_all_blocks(connection, files_.data());
  const std::int64_t last = last_commit_in(connection);
  if (last < needed_commit) throw files_.lacks_commits();
  create_commits_table(connection);
  set_up_(connection);
  if (!damaged_) connection.execute("PRAGMA enable_checkpoint_on_shutdown");
  instance_ = std::move(instance);
  return last;
}

void Database::reopen(std::unique_lock<std::mutex>& lock) {
  if (!released_.wait_for(lock, kLongestDrain, [&] { return leases_ == 0 || !breakdown_; }) && breakdown_)
    throw Failure(*breakdown_);
  if (!breakdown_) return;
  if (files_.data().empty())
    throw internal_error("The storage engine has failed, and there is no data directory to recover from.");
  instance_.reset();
  if (sound_log_bytes_ && !files_.cut_log(*sound_log_bytes_)) throw Failure(*breakdown_);
  sound_log_bytes_.reset();
  if (start(last_commit_) > last_commit_) {
    instance_.reset();
    throw Error(
        errc::kResource,
        "A commit that was reported as failed has reached the disk after all. Restart Firn, which will then have it.");
  }
  breakdown_.reset();
  is_broken_ = false;
  released_.notify_all();
}

std::shared_ptr<std::remove_pointer_t<duckdb_database>> Database::lease() {
  std::unique_lock lock(mutex_);
  if (breakdown_) reopen(lock);
  ++leases_;
  duckdb_database leased = instance_->get();
  lock.unlock();
  return {leased, [this](duckdb_database /*kept*/) {
            const std::scoped_lock again(mutex_);
            if (--leases_ == 0) released_.notify_all();
          }};
}

void Database::fail(duckdb_connection connection, const Failure& failure) {
  if (has_given_up(connection)) {
    const std::scoped_lock lock(mutex_);
    if (!breakdown_) breakdown_.emplace(DUCKDB_ERROR_FATAL, failure.what());
    is_broken_ = true;
    if (failure.type == DUCKDB_ERROR_INTERRUPT) throw Failure(*breakdown_);
  }
  if (!shows_damage(failure)) throw failure;
  damaged_ = true;
  duckdb_query(connection, "ROLLBACK", nullptr);
  duckdb_query(connection, kKeepFileAsItIs, nullptr);
  require_writable();
  throw failure;
}

void Database::require_writable() const {
  if (damaged_) throw damaged_file(files_.data(), "is damaged");
  files_.require_data();
}

void Database::commit(Connection& connection, LogMark mark) {
  const std::scoped_lock one_at_a_time(commit_mutex_);
  require_writable();
  if (const std::scoped_lock lock(mutex_); breakdown_) throw Failure(*breakdown_);
  note_commit(connection, last_commit_ + 1, mark);
  const std::uintmax_t sound = files_.log_bytes();
  try {
    connection.execute("COMMIT");
  } catch (const std::exception& failure) {
    const std::scoped_lock lock(mutex_);
    // If DuckDB cannot take back a torn write, it says nothing, and would add commits behind it that no replay reaches.
    if (!breakdown_ && system_error_in(failure.what()) && files_.log_bytes() > sound) {
      breakdown_.emplace(DUCKDB_ERROR_FATAL, failure.what());
      is_broken_ = true;
      duckdb_query(connection.get(), kKeepFileAsItIs, nullptr);
    }
    if (breakdown_ && !sound_log_bytes_) {
      sound_log_bytes_ = sound;
      // The log is also cut at once, in case the process is killed next.
      std::ignore = files_.cut_log(sound);
    }
    throw;
  }
  ++last_commit_;
}

}  // namespace firn::engine::duck
