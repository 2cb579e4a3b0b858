#include "introspection/sessions.h"

#include <fmt/core.h>

#include <algorithm>

#include "execution/activity.h"
#include "introspection/monitoring.h"

namespace firn::introspection {

using namespace execution;

namespace {

/// The sessions that a statement may see and end: its user's, or all if it is an administrator's.
class Reach {
 public:
  Reach(const SessionState& state, const bind::Names& names, bool in_account)
      : state_(state), is_total_(in_account && names.access().has_role(catalog::kAccountAdmin)) {}

  /// The session is null for background work.
  [[nodiscard]] bool covers(const SessionActivityRef& session) const {
    if (is_total_ || !session) return is_total_;
    // A task or a procedure with owner's rights acts for no user, and a restricted token for only a part of one.
    const bool acts_for_user = state_.task == nullptr && !state_.calling_user && !state_.context.login.is_restricted();
    return session->id == state_.id ||
           (acts_for_user && session->user_id == state_.context.login.user && session->user == state_.user_name());
  }
  [[nodiscard]] std::vector<SessionActivityRef> sessions() const {
    std::vector<SessionActivityRef> all = state_.services.activity.sessions();
    std::erase_if(all, [&](const SessionActivityRef& session) { return !covers(session); });
    return all;
  }

 private:
  const SessionState& state_;
  bool is_total_;
};

struct OpenTransaction {
  storage::Claimant claimant;
  SessionActivityRef session;
  /// Whether it outlasts its statements. Any other is a single statement's, and is known only by its locks.
  bool is_explicit = false;
  /// The transaction of the caller, if a procedure has begun this one.
  storage::TransactionId scope{};
};

std::map<storage::TransactionId, OpenTransaction> open_transactions(const SessionState& state, const Reach& reach) {
  std::map<storage::TransactionId, OpenTransaction> open;
  for (const SessionActivityRef& session : reach.sessions()) {
    storage::TransactionId outer{};
    for (const storage::Claimant& each : session->transactions())
      open[each.transaction] = {each, session, true, std::exchange(outer, each.transaction)};
  }
  for (const storage::Claim& claim : state.services.store.locks().claims()) {
    const SessionActivityRef session = state.services.activity.find(claim.claimant.session);
    if (session && reach.covers(session))
      open.try_emplace(claim.claimant.transaction, OpenTransaction{claim.claimant, session});
  }
  return open;
}

std::string user_of(const SessionState& state, const storage::Claimant& claimant) {
  const SessionActivityRef session = state.services.activity.find(claimant.session);
  return session ? session->user : kTaskUser;
}

bool abort_open(const SessionState& state, const OpenTransaction& victim, const Watch& watch) {
  const storage::TransactionId id = victim.claimant.transaction;
  if (victim.is_explicit && victim.session->id == state.id)
    throw Error(errc::kInvalidValue, "This statement runs in that transaction's session. Use ROLLBACK.");
  if (victim.is_explicit) return victim.session->abort(id, watch.stop);
  if (victim.session->cancel(victim.claimant.query_id) > 0) return true;
  // A statement of a procedure or block is cancelled through the one that runs it.
  const auto is_its = [&](const storage::Claim& claim) { return claim.claimant.transaction == id; };
  return std::ranges::any_of(state.services.store.locks().claims(), is_its) &&
         victim.session->cancel_all_but(watch.query_id) > 0;
}

std::string abort_transaction(const SessionState& state, const Reach& reach, storage::TransactionId id,
                              const Watch& watch) {
  const auto open = open_transactions(state, reach);
  const auto found = open.find(id);
  const bool is_done = found != open.end() && abort_open(state, found->second, watch);
  return fmt::format("{}: {}", is_done ? "Aborted transaction id" : "Could not abort transaction with id", raw(id));
}

std::string abort_session(const SessionState& state, const Reach& reach, SessionId id, const Watch& watch) {
  const SessionActivityRef session = state.services.activity.find(id);
  if (!session || !reach.covers(session))
    throw Error(errc::kNoSuchObject, fmt::format("Session {} does not exist or not authorized.", raw(id)));
  session->end();
  session->cancel_all_but(watch.query_id);
  if (id != state.id) {
    for (const storage::Claimant& open : session->transactions()) session->abort(open.transaction, watch.stop);
  }
  return fmt::format("session [{}] terminated.", raw(id));
}

/// The server also knows the user's statements that have yet to start.
std::string cancel_query(const SessionState& state, const Reach& reach, const std::string& id) {
  OtherQueries* others = state.request->others;
  const auto cancels = [&](const SessionActivityRef& session) { return session->cancel(id) > 0; };
  if ((others != nullptr && others->cancel(id)) || std::ranges::any_of(reach.sessions(), cancels))
    return fmt::format("query [{}] terminated.", id);
  return "Identified SQL statement is not currently executing.";
}

std::string cancel_all_queries(const SessionState& state, const Reach& reach, SessionId id, const Watch& watch) {
  OtherQueries* others = state.request->others;
  int count = others != nullptr ? others->cancel_all(id) : 0;
  const SessionActivityRef session = state.services.activity.find(id);
  if (count == 0 && id != state.id && session && reach.covers(session)) count = session->cancel_all_but(watch.query_id);
  return fmt::format("{} cancelled.", count);
}

}  // namespace

bind::Table list_transactions(const SessionState& state, const bind::Names& names, bool in_account) {
  Listing rows("id:number user session:number name started_on:time state scope:number");
  for (const auto& [id, open] : open_transactions(state, Reach(state, names, in_account))) {
    rows.add({{"id", raw(id)},
              {"user", open.session->user},
              {"session", raw(open.session->id)},
              {"name", open.claimant.query_id},
              {"started_on", open.claimant.started},
              {"state", "running"},
              {"scope", raw(open.scope)}});
  }
  return rows.take();
}

bind::Table list_locks(const SessionState& state, const bind::Names& names, bool in_account) {
  const std::string columns =
      "resource type transaction:number transaction_started_on:time status acquired_on:time query_id session:number";
  Listing rows(shows_extensions(state) ? columns + " user blocked_by:number blocked_by_user" : columns);
  const Reach reach(state, names, in_account);
  for (const storage::Claim& claim : state.services.store.locks().claims()) {
    const storage::Claimant& who = claim.claimant;
    const auto* table = names.catalog().get<catalog::Relation>(claim.table);
    if (table == nullptr || !reach.covers(state.services.activity.find(who.session)) ||
        !(names.access().sees(*table) || names.access().has_role(catalog::kAccountAdmin)))
      continue;
    Cells waiting;
    if (claim.blocker)
      waiting = {{"blocked_by", raw(claim.blocker->transaction)}, {"blocked_by_user", user_of(state, *claim.blocker)}};
    rows.add({{"resource", names.catalog().qualified_name(*table)},
              {"type", "PARTITIONS"},
              {"transaction", raw(who.transaction)},
              {"transaction_started_on", who.started},
              {"status", claim.acquired ? "HOLDING" : "WAITING"},
              {"acquired_on", claim.acquired},
              {"query_id", who.query_id},
              {"session", raw(who.session)},
              {"user", user_of(state, who)}},
             waiting);
  }
  return rows.take();
}

bind::TableFunction running_statements_function(const SessionState& state) {
  const auto list = [&state](const Row& /*args*/) {
    const catalog::CatalogRef catalog = state.services.store.catalog();
    Listing rows("QUERY_ID SESSION_ID:number USER_NAME START_TIME:time");
    for (const SessionActivityRef& session : Reach(state, state.names(*catalog, "SELECT"), true).sessions()) {
      for (const auto& [id, start] : session->statements())
        rows.add(
            {{"QUERY_ID", id}, {"SESSION_ID", raw(session->id)}, {"USER_NAME", session->user}, {"START_TIME", start}});
    }
    return rows.take();
  };
  return {{}, list};
}

std::optional<Value> session_function(const SessionState& state, storage::Statement& statement, std::string_view name,
                                      const Row& args) {
  if (name == "CURRENT_TRANSACTION")
    return state.transaction ? Value{std::to_string(raw(state.transaction->claimant().transaction))} : Value{};
  if (!name.starts_with("SYSTEM$ABORT_") && !name.starts_with("SYSTEM$CANCEL_")) return std::nullopt;
  const Reach reach(state, state.names(statement.catalog(), "SELECT"), true);
  if (name == "SYSTEM$CANCEL_QUERY") return cancel_query(state, reach, std::get<std::string>(args.at(0)));
  const std::int64_t id = as_int64(args.at(0));
  if (name == "SYSTEM$CANCEL_ALL_QUERIES") return cancel_all_queries(state, reach, SessionId{id}, statement.watch());
  if (name == "SYSTEM$ABORT_SESSION") return abort_session(state, reach, SessionId{id}, statement.watch());
  return abort_transaction(state, reach, storage::TransactionId{id}, statement.watch());
}

}  // namespace firn::introspection
