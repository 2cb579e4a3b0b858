// The server's running queries, and the outcomes that it keeps for clients to fetch.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "server/http/threads.h"
#include "server/sessions/connections.h"
#include "server/sessions/result_text.h"

namespace firn::server {

/// How a driver moves the files of a PUT or GET.
enum class FileRoute : std::uint8_t {
  SharedDisk,
  Url,              ///< The driver repeats a PUT for each file, to get that file's URL.
  SingleUrl,        ///< The driver uploads one file to the first URL.
  UrlAfterPattern,  ///< This is like Url, but part of the pattern is left in front of the file's name.
  /// This is like Url, but the driver is told to use Amazon's library, since Google's probes cloud metadata addresses
  /// as it starts.
  UrlWithoutGoogle,
  /// The driver makes each file's URL from its name, sends a token with it, and asks first whether the stage has that
  /// file.
  Token,
  /// This is like Token, with a URL besides, since the PUT may be one that the driver repeats for a file of a wildcard.
  TokenOrUrl
};

/// How a request's rows or files are sent.
struct Encoding {
  bool arrow = false;
  CellStyle style;
  /// The size of each page as it is sent. It is exact for JSON, since JDBC allocates just that much.
  std::vector<std::size_t> page_bytes;
  FileRoute files = FileRoute::SharedDisk;
  /// Whether the reply to a PUT reports the file as skipped, and so does not ask for an upload.
  bool skips_upload = false;
};

/// How a request ended: with a result, or else an error.
struct Outcome {
  execution::ResultRef result;
  std::optional<Error> error;
  Encoding encoding;
  /// The ids and kinds of its statements, if it could have several.
  std::vector<std::pair<std::string, execution::Verb>> parts;
  bool failed = false;  ///< If there is an error but this is false, the result is no longer kept.
  Instant end;
};
using OutcomeRef = std::shared_ptr<const Outcome>;

/// A request to run SQL, or one of its statements. Safe to call from any thread.
class Query {
 public:
  Query(const Connection& connection, std::string_view text);

  /// Returns the outcome, or null if the query is still running after `patience`.
  OutcomeRef wait(std::chrono::milliseconds patience = {}) const;
  /// Waits until the session's later statements can no longer overtake this one.
  void wait_for_start(std::chrono::milliseconds patience) const;
  /// Returns whether the query was running.
  bool cancel();

  void start();
  void finish(OutcomeRef outcome);
  /// A result that is being fetched is not dropped to make room.
  void note_fetch() { last_fetch_ = net::SteadyClock::now(); }
  [[nodiscard]] net::Deadline last_fetch() const { return last_fetch_; }
  [[nodiscard]] std::stop_token stop_token() const { return stop_.get_token(); }

  const std::string id, owner;
  /// The beginning of the query's text.
  const std::string sql;
  /// The secret that a client needs to fetch the result's chunks.
  const std::string key;
  const SessionId session;
  const Instant created_on;

 private:
  std::stop_source stop_;
  std::atomic<net::Deadline> last_fetch_;
  mutable std::mutex mutex_;
  mutable std::condition_variable changed_;
  bool started_ = false;
  OutcomeRef outcome_;
};
using QueryRef = std::shared_ptr<Query>;

struct Submission {
  ConnectionRef connection;
  std::string sql;
  Message message;
  /// A later submission with the same key gets the first one's query. The key may be empty.
  std::string request_key;
  bool describe_only = false;
  /// Whether the client waits for the reply, and carries out a PUT or GET.
  bool moves_files = false;
  bool is_local = false;
  CellStyle style;
};

/// Runs each query on a thread of its own, and keeps its outcome for a time. Safe to call from any thread.
class Queries {
 public:
  Queries();
  ~Queries() { stop(); }
  Queries(const Queries&) = delete;
  Queries& operator=(const Queries&) = delete;

  QueryRef submit(Submission submission);
  /// Returns null if there is no such query.
  [[nodiscard]] QueryRef find(const std::string& id) const;
  /// Also returns null if the query has another owner.
  [[nodiscard]] QueryRef find(const std::string& id, const std::string& owner) const;
  [[nodiscard]] QueryRef find_request(const std::string& request_key) const;
  /// Cancels a session's queries, and returns how many were running.
  int cancel_session(SessionId session, const std::string& owner, const Query* spared = nullptr);
  /// Adds a statement that has ended, from a request with several.
  void add_part(const QueryRef& part, Outcome outcome);
  void forget_old();
  /// Cancels all queries, refuses new ones, and waits for their threads.
  void stop();

 private:
  struct Kept {
    QueryRef query;
    std::string request_key;
    net::Deadline until;
    std::size_t memory = 0, disk = 0;
  };
  void keep(const QueryRef& query, std::string request_key, Outcome outcome);

  mutable std::mutex mutex_;
  std::map<std::string, QueryRef> by_id_, by_request_, running_;
  /// The queries that have ended, oldest first. Those whose rows or files go in later requests are counted apart, so
  /// that a stream of small statements does not push them out.
  std::deque<Kept> whole_, in_parts_;

  std::size_t memory_ = 0, disk_ = 0;
  bool stopped_ = false;
  Threads threads_;
};

Error no_such_query(std::string_view id);

}  // namespace firn::server
