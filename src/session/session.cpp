#include "session/session.h"

#include <fmt/core.h>

#include <mutex>
#include <utility>

#include "access/authentication.h"
#include "base/error.h"
#include "base/time_limit.h"
#include "base/uuid.h"
#include "execution/settings.h"
#include "execution/statements/queries.h"
#include "execution/statements/use.h"
#include "execution/transactions.h"
#include "execution/verbs.h"
#include "introspection/logs/recording.h"
#include "session/array_binds.h"
#include "session/describe_only.h"
#include "session/load.h"
#include "session/staged_binds.h"
#include "session/start.h"
#include "sql/lexer.h"
#include "sql/parser.h"
#include "sql/placeholders.h"
#include "types/value_text.h"

namespace firn::session {

using namespace execution;

namespace {

/// Runs `action`, and turns any other exception into an Error.
template <class Action>
auto guarded(const Action& action) {
  try {
    return action();
  } catch (const Error&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw Error(errc::kResource, "The statement ran out of memory.");
  } catch (const std::exception& failure) {
    throw internal_error(failure.what());
  }
}

/// Parses every step first, so that no part of a pipe (`->>`) runs if another has a syntax error.
void check_syntax(const SessionState& state, const std::vector<sql::PipeStep>& steps) {
  std::size_t binds = 0;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    try {
      binds += parse_in_session(state, steps[i], i, binds).bind_count;
    } catch (const Error& error) {
      // A step before it may yet set the variable.
      if (error.code() != errc::kNoSuchVariable) throw;
    }
  }
}

/// Runs a statement in the way that the client's request asks for: described only, once, or for each row of its arrays.
Result serve_request(const StatementContext& ctx, const sql::Statement& statement, const Parse& reparse) {
  const Request& request = *ctx.state.request;
  if (request.describe_only) {
    authorize_statement(ctx, statement.node);
    return describe_only(ctx, statement);
  }
  if (std::optional<Result> result = execute_on_bind_stage(ctx, statement)) return *std::move(result);
  if (statement.bind_count > 0 && !request.arrays.empty()) return execute_for_rows(ctx, reparse);
  return ctx.state.services.executor.execute(ctx.state, statement, ctx.watch);
}

/// Returns the lower of the session's timeout and its warehouse's. Zero means no limit.
int timeout_seconds(const SessionState& state) {
  const catalog::CatalogRef catalog = state.services.store.catalog();
  const catalog::Warehouse* warehouse = catalog->find_warehouse(state.context.warehouse);
  const int own = state.parameters.statement_timeout_seconds;
  const int shared = warehouse != nullptr ? warehouse->statement_timeout_seconds : 0;
  return own == 0 || shared == 0 ? std::max(own, shared) : std::min(own, shared);
}

std::vector<ObjectId> temporary_objects(const SessionState& state) {
  const catalog::CatalogRef catalog = state.services.store.catalog();
  std::vector<ObjectId> own;
  for (const auto& [id, object] : catalog->objects()) {
    if (catalog::base_of(*object).session == state.id) own.push_back(id);
  }
  return own;
}

void drop_temporary_objects(SessionState& state) {
  const std::vector<ObjectId> own = temporary_objects(state);
  if (own.empty()) return;
  edit_catalog({state, {}, {}}, [&](catalog::Catalog& catalog) {
    for (const ObjectId id : own) catalog.erase(id);
  });
}

}  // namespace

Session::Session(Instance& instance, const SessionContext& start, std::shared_ptr<ClientFiles> client_files)
    : instance_(instance),
      state_(std::make_unique<SessionState>(SessionState{instance.services(), instance.new_session_id()})) {
  state_->client_files = std::move(client_files);
  start_session(*state_, start);
  publish_settings();
  activity_ = std::make_shared<SessionActivity>(id(), state_->user_name(), state_->context.login.user,
                                                std::bind_front(&Session::try_roll_back, this));
  state_->services.activity.add(activity_);
}

bool Session::try_roll_back(storage::TransactionId transaction) {
  const std::unique_lock lock(turn_, std::try_to_lock);
  if (lock && state_->transaction && state_->transaction->claimant().transaction == transaction) abandon_open(*state_);
  return lock.owns_lock();
}

Session::~Session() {
  activity_->detach();
  state_->services.activity.remove(id());
  state_->transaction.reset();
  try {
    drop_temporary_objects(*state_);
  } catch (const std::exception&) {
    // Leaving them is harmless: no other session can see them, and they do not outlast the process.
    return;
  }
}

/// Locks the session for one request, and applies that request's own parameters until it is released.
class Session::Turn {
 public:
  Turn(Session& session, const Watch& watch, const Request& request)
      : session_(session), lock_(session.turn_, std::defer_lock) {
    constexpr std::chrono::milliseconds kInterval{20};
    // The wait uses the system clock, since GCC 12's ThreadSanitizer does not see a lock taken with the steady one.
    while (!lock_.try_lock_until(std::chrono::system_clock::now() + kInterval)) {
      if (watch.stop.stop_requested()) throw cancelled_error();
    }
    if (watch.stop.stop_requested()) throw cancelled_error();
    if (session.has_ended()) throw access::session_gone();
    if (request.on_start) request.on_start();
    SessionState& own = *session.state_;
    if (!request.parameters.empty()) {
      Parameters special = own.parameters;
      for (const auto& [name, value] : request.parameters) special.apply({name, value, true});
      usual_ = std::exchange(own.parameters, std::move(special));
    }
    own.request = &request;
  }
  ~Turn() { release(); }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;

  SessionState& state() { return copy_ ? *copy_ : *session_.state_; }

  /// Continues with a copy of the session's state, and unlocks the session for the next request.
  void continue_on_copy() {
    copy_.emplace(*session_.state_);
    release();
  }

  void restore_parameters() {
    if (usual_) session_.state_->parameters = *std::exchange(usual_, std::nullopt);
  }

  /// Publishes and returns the session's own settings, without the request's parameters.
  std::shared_ptr<const Settings> settle() {
    if (lock_) {
      if (usual_) std::swap(*usual_, session_.state_->parameters);
      session_.publish_settings();
      if (usual_) std::swap(*usual_, session_.state_->parameters);
    }
    return session_.settings();
  }

 private:
  void release() {
    if (!lock_) return;
    restore_parameters();
    session_.state_->request = &kPlainRequest;
    lock_.unlock();
  }

  Session& session_;
  std::unique_lock<std::timed_mutex> lock_;
  std::optional<Parameters> usual_;
  std::optional<SessionState> copy_;
};

ResultRef Session::execute(std::string_view sql, const Watch& watch) { return execute(sql, watch, kPlainRequest); }

ResultRef Session::execute(std::string_view sql, const Watch& watch, const Request& request) {
  Turn turn(*this, watch, request);
  std::string query_id = watch.query_id.empty() ? random_uuid() : watch.query_id;
  const auto note = [&](const ResultRef& result) {
    if (!request.describe_only) turn.state().history->add(query_id, result, instance().store().now());
  };
  std::size_t binds = 0;
  std::optional<introspection::Recording> recording(std::in_place, instance_.usage(), turn.state(), query_id, sql);
  const auto run_step = [&](const std::vector<sql::PipeStep>& steps, std::size_t i) {
    const Parse reparse = [&] { return parse_in_session(turn.state(), steps[i], i, binds); };
    const sql::Statement statement = reparse();
    recording->note_parsed(statement);
    if (verb_of(statement) == Verb::AlterSession) turn.restore_parameters();
    if (steps.size() == 1 && can_run_concurrently(turn.state(), statement)) turn.continue_on_copy();
    SessionState& state = turn.state();
    const SessionActivity::Running running(*activity_, {query_id, instance_.store().now()}, watch.stop);
    Result result = with_time_limit(
        timeout_seconds(state), {running.stop_token(), watch.progress, query_id},
        [&](const Watch& limited) { return serve_request({state, limited, statement.text}, statement, reparse); });
    complete_result(state, statement, result);
    // The result may show refreshes whose wave has not synced yet.
    instance().store().engine().sync();
    // Whoever has refreshed or altered a table finds that in the lake as soon as the statement returns.
    if (verb_of(statement) == Verb::Ddl) instance().publish(watch);
    result.query_id = query_id;
    result.bind_count = binds += statement.bind_count;
    result.settings = turn.settle();
    if (!request.parameters.empty())
      result.settings = std::make_shared<const Settings>(Settings{state.context, state.parameters});
    return std::make_shared<const Result>(std::move(result));
  };
  try {
    const std::vector<sql::PipeStep> steps = sql::pipe_steps(sql);
    if (steps.size() > 1 && request.describe_only)
      throw Error(errc::kNeedsValue, "A pipe cannot be described before it runs.");
    if (steps.size() > 1) check_syntax(turn.state(), steps);
    ResultRef last;
    for (std::size_t i = 0; i < steps.size(); ++i) {
      if (i > 0) query_id = random_uuid();
      if (steps.size() > 1) recording.emplace(instance_.usage(), turn.state(), query_id, steps[i].text);
      last = guarded([&] { return run_step(steps, i); });
      recording->succeed(*last);
      note(last);
    }
    return last;
  } catch (const Error& error) {
    recording->fail(error);
    note(nullptr);
    if (turn.state().parameters.transaction_abort_on_error && !request.describe_only) abandon_open(turn.state());
    throw;
  }
}

ResultRef Session::execute_parsed(const sql::Statement& statement, const Watch& watch, const Request& request) {
  Turn turn(*this, watch, request);
  const SessionActivity::Running running(*activity_, {watch.query_id, instance_.store().now()}, watch.stop);
  return guarded([&] {
    return with_time_limit(timeout_seconds(turn.state()), {running.stop_token(), watch.progress, watch.query_id},
                           [&](const Watch& limited) {
                             return state_->services.executor.execute_child(turn.state(), statement, limited);
                           });
  });
}

BindArrays Session::read_staged_binds(const std::string& location, const Watch& watch) {
  const BindFiles files = BindFiles::find(Turn(*this, watch, kPlainRequest).state(), location);
  return files.read(instance().store().stage_folders().working(), watch);
}

bool Session::test(std::string_view condition, const Watch& watch) {
  return guarded([&] {
    const sql::Select select{.items = {{sql::parse_expression("TRUE")}}, .where = sql::parse_expression(condition)};
    return !execution::execute({*state_, watch, condition}, std::make_shared<const sql::Query>(sql::Query{select}))
                .rows.empty();
  });
}

void Session::set_parameter(const std::string& name, const std::string& value) {
  state_->parameters.apply({name, value, true});
  publish_settings();
}

void Session::use_schema_if_exists(std::string_view name) {
  const sql::Use use{sql::ObjectKind::Schema, sql::parse_name(name)};
  try {
    execution::execute({*state_, {}, {}}, use);
  } catch (const Error&) {
    state_->context.schema.clear();
  }
  publish_settings();
}

void Session::publish_settings() {
  auto latest = std::make_shared<const Settings>(Settings{state_->context, state_->parameters});
  const std::scoped_lock lock(settings_mutex_);
  settings_ = std::move(latest);
}

std::shared_ptr<const Settings> Session::settings() const {
  const std::scoped_lock lock(settings_mutex_);
  return settings_;
}

LoadResult Session::load(std::string_view table, const std::function<NamedRows(const catalog::Relation*)>& source,
                         const Watch& watch) {
  const Turn turn(*this, watch, kPlainRequest);
  const std::string query_id = random_uuid();
  const SessionActivity::Running running(*activity_, {query_id, instance_.store().now()}, watch.stop);
  const Watch cancellable{running.stop_token(), watch.progress, query_id};
  introspection::Recording recording(instance_.usage(), *state_, query_id,
                                     fmt::format("-- firn load --into {}", table));
  LoadResult result =
      guarded([&] { return session::load({*state_, cancellable, {}}, sql::parse_name(table), source); });
  recording.succeed_in_loading(result.rows);
  return result;
}

std::optional<catalog::Relation> Session::find_relation(std::string_view name) const {
  const catalog::CatalogRef catalog = state_->services.store.catalog();
  const catalog::Relation* found = state_->names(*catalog, "SELECT").find_relation(sql::parse_name(name));
  return found != nullptr ? std::optional(*found) : std::nullopt;
}

catalog::Relation Session::relation(std::string_view name) const {
  return state_->names(*state_->services.store.catalog(), "SELECT").relation(sql::parse_name(name));
}

Instance& Session::instance() const { return instance_; }
SessionId Session::id() const { return state_->id; }
const SessionContext& Session::context() const { return state_->context; }
const std::string& Session::time_zone() const { return state_->parameters.time_zone; }
bool Session::has_ended() const { return activity_->has_ended(); }
bool Session::in_transaction() const {
  const std::scoped_lock lock(turn_);
  return state_->transaction || state_->aborted_transaction;
}
bind::Names Session::names(const catalog::Catalog& catalog) const { return state_->names(catalog, "SELECT"); }

bool Session::is_replaceable() const {
  // A new session always has a schema in use, and no secondary role.
  return !in_transaction() && state_->variables.empty() && !state_->context.schema.empty() &&
         state_->secondary_roles.empty() && !state_->all_secondary_roles && temporary_objects(*state_).empty();
}

}  // namespace firn::session
