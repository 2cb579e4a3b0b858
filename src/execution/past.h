#pragma once

#include "bind/from/past.h"
#include "delta/feed.h"
#include "execution/session_state.h"
#include "storage/statement.h"

namespace firn::execution {

/// A statement that stores what it reads from a stream consumes it.
enum class StreamUse : std::uint8_t { Read, Consume };

/// Serves one statement's Time Travel, CHANGES and stream reads from the versioned rows.
class StatementPast final : public bind::Past {
 public:
  StatementPast(const SessionState& state, storage::Statement& statement, StreamUse use)
      : state_(state), statement_(statement), use_(use) {}

  [[nodiscard]] Instant now() const override { return statement_.now(); }
  [[nodiscard]] Instant end_of(std::string_view query_id, bool before) const override;
  [[nodiscard]] Instant offset_of(const catalog::Relation& stream) const override;
  plan::PlanRef rows_at(const plan::PlanRef& rows, bind::Moment moment) override;
  plan::PlanRef changes(const plan::PlanRef& rows, bind::Moment from, bind::Moment to, bool append_only) override;
  plan::PlanRef unread_changes(const plan::PlanRef& rows, const catalog::Relation& stream) override;
  /// Returns all the rows at an instant in the form of changes, as inserts.
  plan::PlanRef rows_as_inserts(const plan::PlanRef& rows, bind::Moment moment) {
    return between(rows, moment, moment, Rows::All);
  }

 private:
  enum class Rows : std::uint8_t { Net, Appended, All };

  storage::Version version_at(ObjectId table, bind::Moment moment);
  plan::PlanRef between(const plan::PlanRef& rows, bind::Moment from, bind::Moment to, Rows wanted);

  const SessionState& state_;
  storage::Statement& statement_;
  StreamUse use_;
};

}  // namespace firn::execution
