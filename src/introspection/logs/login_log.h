#pragma once

#include <mutex>

#include "introspection/logs/record_ring.h"

// The log of recent attempts to log in that LOGIN_HISTORY reads.
namespace firn::introspection {

struct LoginRecord {
  std::int64_t id = 0;
  Instant time;
  /// These are zero and empty if no user was identified. The name that was tried is not kept, as it may be a password.
  ObjectId user_id{};
  std::string user;
  std::string client_address, client_type, client_version;
  /// The way of proving identity as Snowflake names it, such as `PASSWORD`. It is empty if none was checked.
  std::string factor;
  int error_number = 0;
  std::string error;

  FIRN_STORED_MEMBERS(id, time, user_id, user, client_address, client_type, client_version, factor, error_number, error)
};

/// Safe to call from any thread.
class LoginLog {
 public:
  explicit LoginLog(storage::Store& store)
      : store_(store), accepted_(store, "login", kKept), refused_(store, "refused_login", kKept) {}

  /// Gives the record its id and time, and adds it.
  void add(LoginRecord record);
  /// Returns the attempts, newest first.
  [[nodiscard]] std::vector<LoginRecord> records() const;
  void flush();

 private:
  static constexpr std::size_t kKept = 10'000;

  storage::Store& store_;
  std::mutex mutex_;
  std::int64_t last_id_ = 0;
  RecordRing<LoginRecord> accepted_;
  /// Refusals have their own ring, so that someone without a login cannot push out the others.
  RecordRing<LoginRecord> refused_;
};

}  // namespace firn::introspection
