#include "session/session.h"

#include <fmt/core.h>

#include <mutex>
#include <thread>
#include <utility>

#include "access/checks.h"
#include "base/error.h"
#include "base/time_limit.h"
#include "base/uuid.h"
#include "execution/settings.h"
#include "execution/statement_context.h"
#include "ingest/copy_into.h"
#include "introspection/recording.h"
#include "session/requests.h"
#include "session/staged_binds.h"
#include "sql/lexer.h"
#include "sql/parser.h"
#include "sql/placeholders.h"
#include "types/value_text.h"

namespace firn::session {
namespace {

/// Lets nothing but an Error out.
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

sql::Statement parse(const State& state, const sql::PipeStage& stage, std::size_t earlier,
                     std::size_t binds_before = 0) {
  const sql::VariableText variable_text = [&](const sql::Identifier& name) {
    const Variable& variable = state.variable(name);
    if (is_null(variable.value) && sql::placeholder_of(name.name)) {
      throw compilation_error(errc::kNeedsValue, "This bind variable needs a value that is not NULL.", name.location);
    }
    return value_text(variable.value, variable.type, state.parameters.time_zone);
  };
  return sql::parse_statement(stage.text, variable_text,
                              {state.parameters.conventions, earlier, stage.start,
                               state.request->binds_before + binds_before, state.instance.strict()});
}

/// So that none of a pipe runs if some of it cannot.
void check_syntax(const State& state, const std::vector<sql::PipeStage>& stages) {
  std::size_t binds = 0;
  for (std::size_t i = 0; i < stages.size(); ++i) {
    try {
      binds += parse(state, stages[i], i, binds).bind_count;
    } catch (const Error& error) {
      // A stage before it may yet set the variable.
      if (error.code() != errc::kNoSuchVariable) throw;
    }
  }
}

Result dispatch(const Run& run, const sql::Statement& statement) {
  authorize(run, statement.node);
  return std::visit([&](const auto& node) { return execute(run, node); }, statement.node);
}

Result serve_request(const Run& run, const sql::Statement& statement, const Parse& reparse) {
  const Dispatch one = [&](const sql::Statement& next) { return dispatch(run, next); };
  if (run.state.request->describe_only) {
    authorize(run, statement.node);
    return describe_only(run, statement, one);
  }
  if (std::optional<Result> result = execute_on_bind_stage(run, statement)) return *std::move(result);
  return statement.bind_count > 0 && !run.state.request->arrays.empty() ? execute_for_rows(run, reparse, one)
                                                                        : one(statement);
}

/// The lower of the session's limit and its warehouse's, where zero is none.
int timeout_seconds(const State& state) {
  const catalog::CatalogRef catalog = state.instance.store().catalog();
  const catalog::Warehouse* warehouse = catalog->find_warehouse(state.context.warehouse);
  const int own = state.parameters.statement_timeout_seconds;
  const int shared = warehouse != nullptr ? warehouse->statement_timeout_seconds : 0;
  return own == 0 || shared == 0 ? std::max(own, shared) : std::min(own, shared);
}

Result dispatch_in_time(State& state, const sql::Statement& statement, const Parse& reparse, const Watch& watch) {
  return with_time_limit(timeout_seconds(state), watch, [&](const Watch& limited) {
    return serve_request({state, limited, statement.text}, statement, reparse);
  });
}

void enter(State& state, const Context& start) {
  const catalog::CatalogRef catalog = state.instance.store().catalog();
  const auto use = [&](sql::ObjectKind kind, const std::string& name) {
    if (!name.empty()) execute({state, {}, {}}, sql::Use{kind, sql::parse_name(name)});
  };
  // A default that the role cannot use is passed over.
  const auto try_to_use = [&](std::optional<sql::ObjectKind> kind, const std::string& name) {
    try {
      if (!name.empty()) execute({state, {}, {}}, sql::Use{kind, sql::parse_name(name)});
    } catch (const Error&) {
      return;
    }
  };
  const auto* user = catalog->get<catalog::User>(start.login.user);
  std::map<std::string, std::string> defaults =
      user != nullptr ? user->properties : std::map<std::string, std::string>{};
  state.context.login = start.login;
  state.context.user = start.login.method == Login::Method::Local ? start.user : start.login.user_name;
  state.context.role = state.context.user.empty() ? kDefaultRole : catalog::kPublicRole;
  if (const auto* only = catalog->get<catalog::Role>(start.login.role))
    defaults["DEFAULT_ROLE"] = catalog::display_name(only->name);
  if (start.user == kTaskUser) state.context.role = sql::parse_name(start.role).last();
  state.all_secondary_roles = user != nullptr && user->all_secondary_roles && !start.login.is_restricted();
  state.parameters.inherit(state.instance.account().parameters());
  for (const auto& [name, value] : user != nullptr ? user->parameters : std::map<std::string, std::string>{})
    state.parameters.apply({name, value, true});
  try_to_use(sql::ObjectKind::Role, defaults["DEFAULT_ROLE"]);
  use(sql::ObjectKind::Role, start.role);
  try_to_use(sql::ObjectKind::Database, kDefaultDatabase);
  try_to_use(std::nullopt, defaults["DEFAULT_NAMESPACE"]);
  try_to_use(sql::ObjectKind::Warehouse, kDefaultWarehouse);
  try_to_use(sql::ObjectKind::Warehouse, defaults["DEFAULT_WAREHOUSE"]);
  use(sql::ObjectKind::Database, start.database);
  use(sql::ObjectKind::Schema, start.schema);
  use(sql::ObjectKind::Warehouse, start.warehouse);
}

std::vector<ObjectId> temporary_objects(const State& state) {
  const catalog::CatalogRef catalog = state.instance.store().catalog();
  std::vector<ObjectId> own;
  for (const auto& [id, object] : catalog->objects()) {
    if (catalog::base_of(*object).session == state.id) own.push_back(id);
  }
  return own;
}

void drop_temporary_objects(State& state) {
  const std::vector<ObjectId> own = temporary_objects(state);
  if (own.empty()) return;
  edit_catalog({state, {}, {}}, [&](catalog::Catalog& catalog) {
    for (const ObjectId id : own) catalog.erase(id);
  });
}

}  // namespace

Session::Session(Instance& instance, const Context& start, std::shared_ptr<ClientFiles> client_files)
    : state_(std::make_unique<State>(State{instance, instance.new_session_id()})) {
  state_->client_files = std::move(client_files);
  enter(*state_, start);
  publish_settings();
}

Session::~Session() {
  state_->transaction.reset();
  try {
    drop_temporary_objects(*state_);
  } catch (const std::exception&) {
    // No other session can see them, and they do not outlast the process.
    return;
  }
}

Result execute(const Run& run, const sql::ExecuteImmediate& statement) {
  const sql::Statement inner = parse(run.state, {statement.text}, 0);
  if (std::holds_alternative<sql::ExecuteImmediate>(inner.node))
    throw sql::unsupported("EXECUTE IMMEDIATE within another");
  Result result = dispatch({run.state, run.watch, inner.text}, inner);
  result.verb = verb_of(inner);
  return result;
}

/// A request's hold on the session, during which its own parameters apply.
class Session::Turn {
 public:
  Turn(Session& session, const Watch& watch, const Request& request)
      : session_(session), lock_(session.turn_, std::defer_lock) {
    constexpr std::chrono::milliseconds kInterval{20};
    // By the system's clock, since GCC 12's ThreadSanitizer does not see a lock that is taken by the steady one.
    while (!lock_.try_lock_until(std::chrono::system_clock::now() + kInterval)) {
      if (watch.stop.stop_requested()) throw cancelled_error();
    }
    if (watch.stop.stop_requested()) throw cancelled_error();
    if (request.on_start) request.on_start();
    State& own = *session.state_;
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

  State& state() { return copy_ ? *copy_ : *session_.state_; }

  /// Goes on with a copy of the session, and lets the next request in.
  void step_aside() {
    copy_.emplace(*session_.state_);
    release();
  }

  void restore_parameters() {
    if (usual_) session_.state_->parameters = *std::exchange(usual_, std::nullopt);
  }

  /// The session's own, which leave out the request's parameters.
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
  std::optional<State> copy_;
};

ResultRef Session::execute(std::string_view sql, const Watch& watch) { return execute(sql, watch, kPlainRequest); }

ResultRef Session::execute(std::string_view sql, const Watch& watch, const Request& request) {
  Turn turn(*this, watch, request);
  std::string query_id = watch.query_id.empty() ? random_uuid() : watch.query_id;
  const auto note = [&](const ResultRef& result) {
    if (!request.describe_only) turn.state().history->add(query_id, result, instance().store().now());
  };
  std::size_t binds = 0;
  std::optional<Recording> recording(std::in_place, turn.state(), query_id, sql);
  const auto run_stage = [&](const std::vector<sql::PipeStage>& stages, std::size_t i) {
    const Parse reparse = [&] { return parse(turn.state(), stages[i], i, binds); };
    const sql::Statement statement = reparse();
    recording->note_parsed(statement);
    const Verb verb = verb_of(statement);
    if (verb == Verb::AlterSession) turn.restore_parameters();
    if (stages.size() == 1 && stands_alone(turn.state(), statement)) turn.step_aside();
    Result result = dispatch_in_time(turn.state(), statement, reparse, {watch.stop, watch.progress, query_id});
    const Parameters& parameters = turn.state().parameters;
    result.query_id = query_id;
    result.time_zone = parameters.time_zone;
    result.conventions = parameters.conventions;
    result.json_indent = parameters.json_indent;
    // EXECUTE IMMEDIATE has the verb of what it ran.
    if (verb != Verb::Ddl) result.verb = verb;
    result.bind_count = binds += statement.bind_count;
    result.settings = turn.settle();
    if (!request.parameters.empty())
      result.settings = std::make_shared<const Settings>(Settings{turn.state().context, parameters});
    return std::make_shared<const Result>(std::move(result));
  };
  try {
    const std::vector<sql::PipeStage> stages = sql::pipe_stages(sql);
    if (stages.size() > 1 && request.describe_only)
      throw Error(errc::kNeedsValue, "A pipe cannot be described before it runs.");
    if (stages.size() > 1) check_syntax(turn.state(), stages);
    ResultRef last;
    for (std::size_t i = 0; i < stages.size(); ++i) {
      if (i > 0) query_id = random_uuid();
      if (stages.size() > 1) recording.emplace(turn.state(), query_id, stages[i].text);
      last = guarded([&] { return run_stage(stages, i); });
      recording->succeed(*last);
      note(last);
    }
    return last;
  } catch (const Error& error) {
    recording->fail(error);
    note(nullptr);
    if (turn.state().parameters.transaction_abort_on_error && !request.describe_only) turn.state().transaction.reset();
    throw;
  }
}

BindArrays Session::read_staged_binds(const std::string& location, const Watch& watch) {
  const BindFiles files = BindFiles::find(Turn(*this, watch, kPlainRequest).state(), location);
  return files.read(instance().store().stage_folders().working(), watch);
}

bool Session::test(std::string_view condition, const Watch& watch) {
  return guarded([&] {
    const sql::Select select{.items = {{sql::parse_expression("TRUE")}}, .where = sql::parse_expression(condition)};
    return !session::execute({*state_, watch, condition}, std::make_shared<const sql::Query>(sql::Query{select}))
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
    session::execute({*state_, {}, {}}, use);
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
  Recording recording(*state_, random_uuid(), fmt::format("-- firn load --into {}", table));
  const auto append = [&] {
    const Run run{*state_, watch, {}};
    const sql::Name name = sql::parse_name(table);
    authorize(run, find_relation(table) ? sql::Statement::Node(sql::Insert{name})
                                        : sql::Create{.kind = sql::ObjectKind::Table, .name = name});
    return session::load(run, name, source);
  };
  LoadResult result = guarded(append);
  recording.succeed(result);
  return result;
}

std::optional<catalog::Relation> Session::find_relation(std::string_view name) const {
  const catalog::CatalogRef catalog = state_->instance.store().catalog();
  const catalog::Relation* found = state_->names(*catalog, "SELECT").find_relation(sql::parse_name(name));
  return found != nullptr ? std::optional(*found) : std::nullopt;
}

catalog::Relation Session::relation(std::string_view name) const {
  return state_->names(*state_->instance.store().catalog(), "SELECT").relation(sql::parse_name(name));
}

Instance& Session::instance() const { return state_->instance; }
SessionId Session::id() const { return state_->id; }
const Context& Session::context() const { return state_->context; }
const std::string& Session::time_zone() const { return state_->parameters.time_zone; }
bool Session::in_transaction() const { return state_->transaction != nullptr; }
bind::Names Session::names(const catalog::Catalog& catalog) const { return state_->names(catalog, "SELECT"); }

bool Session::is_replaceable() const {
  // A new session always has a schema in use, and no secondary role.
  return !in_transaction() && state_->variables.empty() && !state_->context.schema.empty() &&
         state_->secondary_roles.empty() && !state_->all_secondary_roles && temporary_objects(*state_).empty();
}

}  // namespace firn::session
