#pragma once

#include "execution/session_state.h"
#include "sql/statement.h"

// What the session's files share: an `execute` for each kind of statement, and their helpers.
namespace firn::session {

/// One statement's run.
struct Run {
  State& state;
  const Watch& watch;
  std::string_view text;

  [[nodiscard]] storage::Store& store() const { return state.instance.store(); }
  [[nodiscard]] refresh::DynamicTables& dynamic_tables() const { return state.instance.dynamic_tables(); }
  [[nodiscard]] bool strict() const { return state.instance.strict(); }
};

// results.cpp
Result status(std::string text = "Statement executed successfully.");
Result result_of(bind::Table table);
/// `Table T successfully created.`
Result created(sql::ObjectKind kind, std::string_view name);
Result already_exists(std::string_view name);

// transactions.cpp
Result execute(const Run& run, sql::TransactionControl control);
/// Commits the open transaction, if there is one.
void commit_open(State& state);
void lock(const Run& run, storage::Transaction& transaction, ObjectId table, storage::LockMode mode);
/// Runs a statement that writes nothing, inside the open transaction if there is one.
void read(const Run& run, const storage::Transaction::Body& body);
/// Locks the table that `target` finds, then runs `body` on it, and commits if no transaction is open.
void write(const Run& run, storage::LockMode mode,
           const std::function<const catalog::Relation&(const catalog::Catalog&)>& target,
           const std::function<void(storage::Statement&, const catalog::Relation&)>& body);
/// The same for several tables.
void write_several(const Run& run, storage::LockMode mode,
                   const std::function<std::vector<const catalog::Relation*>(const catalog::Catalog&)>& targets,
                   const storage::Transaction::Body& body);
/// Changes the catalog in a transaction of its own, once no other is writing the tables `locked`.
void edit_catalog(const Run& run, const std::function<void(catalog::Catalog&)>& edit,
                  const std::vector<ObjectId>& locked = {});

// queries.cpp
Result execute(const Run& run, const sql::QueryPtr& query);
/// `most_rows` is zero for all.
Result run_query(const Run& run, const sql::QueryPtr& query, std::int64_t most_rows = 0);
/// Counts the statement as use of the current warehouse.
void use_warehouse(const Run& run);

// dml.cpp
Result execute(const Run& run, const sql::Insert& insert);
Result execute(const Run& run, const sql::Update& update);
Result execute(const Run& run, const sql::Delete& statement);
Result execute(const Run& run, const sql::Merge& merge);
Result execute(const Run& run, const sql::Truncate& truncate);
/// The table that a DML statement names. Throws unless it is a plain one, or has a frozen region and the statement
/// `checks_frozen` rows.
const catalog::Relation& dml_target(const bind::Names& names, const sql::Name& name, std::string_view verb,
                                    bool checks_frozen = false);

/// An empty plan with a column for each field.
plan::PlanRef no_rows(const catalog::Relation& table);

// multi_insert.cpp
Result execute(const Run& run, const sql::MultiInsert& insert);

// load.cpp
LoadResult load(const Run& run, const sql::Name& table,
                const std::function<NamedRows(const catalog::Relation*)>& source);

// ddl.cpp, which commits the open transaction and hands each kind of object to its file.
Result execute(const Run& run, const sql::Create& create);
Result execute(const Run& run, const sql::Drop& drop);
Result execute(const Run& run, const sql::Alter& alter);
catalog::Object new_object(const Run& run, const std::string& name, ObjectId parent);
/// Throws if there is none, or it is of another kind.
const catalog::Object& object_of_kind(const bind::Names& names, const sql::Name& name, sql::ObjectKind kind);
/// The same, but the comment of a column may be a view's.
const catalog::Object& altered_object(const bind::Names& names, const sql::Name& name, const sql::Alter& alter);
/// Throws if the name means another kind of object. TABLE may mean a dynamic table.
const catalog::Relation& relation_of_kind(const bind::Names& names, const sql::Name& name, sql::ObjectKind kind);
/// Whether what a statement with IF EXISTS names is missing, or its container is.
bool is_missing(const bind::Names& names, const sql::Name& name, sql::ObjectKind kind);
/// The plain tables in a database or schema, or the table itself.
std::vector<ObjectId> tables_in(const catalog::Catalog& catalog, ObjectId object);

// containers.cpp
Result create_database(const Run& run, const sql::Create& create);
Result create_schema(const Run& run, const sql::Create& create);
Result create_warehouse(const Run& run, const sql::Create& create);
Result alter_database(const Run& run, const sql::Alter& alter);
Result alter_schema(const Run& run, const sql::Alter& alter);
Result alter_warehouse(const Run& run, const sql::Alter& alter);

// relations.cpp
Result create_table(const Run& run, const sql::Create& create);
Result create_view(const Run& run, const sql::Create& create);
/// Adds a relation in place of the one that has its name, if the statement allows for that.
void put_new(const Run& run, catalog::Catalog& catalog, const catalog::Relation& relation, const sql::Create& create);
Result alter_relation(const Run& run, const sql::Alter& alter);
/// A new relation with the statement's name, options and definition, and without fields.
catalog::Relation new_relation(const Run& run, const catalog::Catalog& catalog, const sql::Create& create);
/// The relation whose name `relation` would take, or null. Throws unless the statement allows for it.
const catalog::Relation* name_holder(const catalog::Catalog& catalog, const catalog::Relation& relation,
                                     const sql::Create& create);

// dynamic_tables.cpp
Result create_dynamic_table(const Run& run, const sql::Create& create);
Result refresh_dynamic_tables(const Run& run, const sql::Alter& alter);
/// SUSPEND, RESUME, SET and UNSET.
void alter_dynamic_table(const Run& run, ObjectId table, const sql::Alter& alter);
Result execute(const Run& run, const sql::Explain& explain);

/// SCHEDULER and TARGET_LAG exclude and imply one another.
void settle_scheduler(catalog::DynamicSettings& settings, const sql::Options& options);

// alter_table.cpp
Result reshape_relation(const Run& run, ObjectId relation, const std::vector<sql::TableChange>& changes);
/// CREATE OR ALTER TABLE, where `old` exists.
Result redefine_table(const Run& run, const catalog::Relation& old, const sql::Create& create);

// call.cpp
Result execute(const Run& run, const sql::CallProcedure& procedure);

// clone.cpp and undrop.cpp
Result create_clone(const Run& run, const sql::Create& create);
Result execute(const Run& run, const sql::Undrop& undrop);

// streams.cpp
Result create_stream(const Run& run, const sql::Create& create);
bind::Table list_streams(const Run& run, const bind::Names& names, ObjectId within);

// tasks.cpp and task_listings.cpp
Result create_task(const Run& run, const sql::Create& create);
Result alter_task(const Run& run, const sql::Alter& alter);
Result execute(const Run& run, const sql::ExecuteTask& statement);
void resume_task_graph(const State& state, const sql::Name& name);
/// Each runs in a session of its own.
refresh::TaskActions task_actions(Instance& instance);
bind::Table list_tasks(const bind::Names& names, ObjectId within);

// sequences.cpp
Result create_sequence(const Run& run, const sql::Create& create);
Result alter_sequence(const Run& run, const sql::Alter& alter);
bind::Table list_sequences(const Run& run, const bind::Names& names, ObjectId within);

// session.cpp
Result execute(const Run& run, const sql::ExecuteImmediate& statement);

// context.cpp
Result execute(const Run& run, const sql::Use& use);
Result execute(const Run& run, const sql::SetVariables& statement);
Result execute(const Run& run, const sql::AlterAccount& alter);
Result alter_session(const Run& run, const sql::Alter& alter);
/// What USE and SHOW ... IN report when their object is missing. Any other `cause` stays as it is.
Error no_such_container(const Error& cause);

// show.cpp and describe.cpp
Result execute(const Run& run, const sql::Show& show);
Result execute(const Run& run, const sql::Describe& describe);
/// The rows of SHOW PRIMARY KEYS or SHOW UNIQUE KEYS.
bind::Table list_keys(const catalog::Catalog& catalog, const std::vector<const catalog::Relation*>& relations,
                      catalog::Key::Kind kind);
/// The foreign keys that lead from one of `referring` to one of `referred`.
bind::Table list_foreign_keys(const bind::Names& names, const std::vector<const catalog::Relation*>& referring,
                              const std::vector<const catalog::Relation*>& referred);
/// For RESTRICT. Throws if a foreign key outside `dropped` refers to a table within it; or, given the name of one of
/// that table's keys, if any foreign key refers to that key.
void require_unreferenced(const bind::Names& names, const catalog::Object& dropped, const std::string& key_name = "");
/// The rows of SHOW COLUMNS.
bind::Table list_columns(const catalog::Catalog& catalog, const std::vector<const catalog::Relation*>& relations);

}  // namespace firn::session
