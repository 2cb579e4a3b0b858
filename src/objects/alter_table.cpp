#include "objects/alter_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "bind/dml/dml.h"
#include "bind/query.h"
#include "catalog/columns.h"
#include "execution/environment.h"
#include "execution/stored_expressions.h"
#include "execution/transactions.h"
#include "objects/attachments.h"
#include "objects/columns.h"
#include "objects/listings/foreign_keys.h"
#include "plan/build.h"
#include "plan/traverse.h"
#include "sql/lexer.h"

namespace firn::objects {

using namespace execution;

namespace {

using catalog::Field;
using catalog::Relation;
using plan::ExprRef;
using ChangeKind = sql::TableChange::Kind;

Error cannot(const sql::TableChange& change, std::string_view what) {
  return compilation_error(errc::kCannotAlter, what, change.column.name.location);
}

/// Applies changes to a copy of the relation, and to its stored rows.
class Reshaper {
 public:
  Reshaper(const StatementContext& ctx, storage::Statement& statement, const Relation& old)
      : statement_(statement),
        environment_(ctx.state, statement),
        names_(ctx.state.names(statement.catalog(), "ALTER TABLE")),
        old_(old),
        table_(old) {}

  void apply(const sql::TableChange& change) {
    const bool is_key =
        change.kind == ChangeKind::AddKey || change.kind == ChangeKind::DropKey || change.kind == ChangeKind::RenameKey;
    if (table_.kind() != catalog::RelationKind::Table && change.kind != ChangeKind::SetComment &&
        !(is_key && table_.has_rows())) {
      throw cannot(change, fmt::format("The columns of '{}' come from its query. Change that with CREATE OR ALTER.",
                                       table_.name));
    }
    switch (change.kind) {
      case ChangeKind::AddColumn:
        return add_column(change);
      case ChangeKind::DropColumn:
        return drop_column(change);
      case ChangeKind::RenameColumn:
        return rename_column(change);
      case ChangeKind::SetType:
        return set_type(change);
      case ChangeKind::SetNullable:
        return set_nullable(change);
      case ChangeKind::SetDefault:
        field(change).default_sql =
            change.column.default_value ? qualified_default(names_, change.column.default_value->text) : "";
        return;
      case ChangeKind::SetComment:
        field(change).comment = change.column.comment;
        return;
      case ChangeKind::AddKey:
        return add_constraint(change.key);
      case ChangeKind::DropKey: {
        const auto key = find_key(change.key);
        if (change.restrict) require_unreferenced(names_, old_, catalog::key_name(table_, *key));
        table_.keys.erase(key);
        return;
      }
      case ChangeKind::RenameKey: {
        const auto key = find_key(change.key);
        if (!change.new_name.empty()) key->name = change.new_name;
        key->rely = change.key.rely.value_or(key->rely);
        return;
      }
    }
  }

  /// Checks the rows against the constraints that have become stricter, and returns the altered relation.
  Relation finish() {
    if (table_.kind() != catalog::RelationKind::Table) return table_;
    bind::check_defaults({names_, environment_, table_});
    check_attachments(names_.catalog(), table_, table_.fields);
    for (const Field& field : table_.fields) {
      const Field* old = catalog::find_field(old_.fields, field.id);
      if (field.nullable || (old != nullptr && !old->nullable) || !has_row(field, plan::is_null)) continue;
      throw Error(errc::kNullNotAllowed, fmt::format("Column '{}' of table {} cannot be NOT NULL: it has NULL values.",
                                                     field.name, table_.name));
    }
    return table_;
  }

 private:
  Field& field(const sql::TableChange& change) { return field_named(table_.fields, change.column.name); }

  [[nodiscard]] bool has_column(const sql::TableChange& change) const {
    return std::ranges::find(table_.fields, change.column.name.name, &Field::name) != table_.fields.end();
  }

  bool has_row(const Field& field, const std::function<ExprRef(ExprRef)>& test) {
    const plan::Column column = plan::Column::fresh(field.type);
    const plan::PlanRef rows =
        plan::filter(plan::make(plan::Scan{table_.id, {field.id}}, {column}), test(plan::ref(column)));
    return !statement_.fetch_all(plan::limit(rows, {}, 1)).empty();
  }

  void add_column(const sql::TableChange& change) {
    if (change.optional && has_column(change)) return;
    Field added = field_of(change.column, catalog::new_field_id(table_), sql::ObjectKind::Table);
    added.default_sql = qualified_default(names_, added.default_sql);
    if (added.default_sql.empty()) added.added_on = statement_.now();
    table_.fields.push_back(added);
    bind::check_distinct_names(table_.fields);
    attach(names_, table_, change.column.attachments, change.column.name);
    statement_.add_field(table_.id, {added.id, added.type}, initial_value(change, added));
  }

  ExprRef initial_value(const sql::TableChange& change, const Field& field) {
    const ExprRef value = bind::bind_default({names_, environment_, table_}, table_.fields.size() - 1);
    const plan::PlanRef row = plan::project(plan::single_row(), {plan::assign(value)});
    if (plan::is_volatile(row)) {
      if (!has_row({kRowIdField, "", Type::counter()}, plan::is_not_null)) return plan::null_of(field.type);
      throw cannot(change, "A column that is added to a table with rows needs a constant as its default.");
    }
    return plan::literal(statement_.fetch_all(row).at(0).at(0), field.type);
  }

  void add_constraint(const sql::KeyDefinition& key) {
    add_key(table_, key);
    if (key.kind != sql::KeyDefinition::Kind::Check) return;
    if (table_.kind() != catalog::RelationKind::Table) throw sql::unsupported("CHECK on a dynamic table");
    // Whether the statement succeeds tells about rows and values that a policy may hide.
    require_to_unprotect(names_, old_);
    // The rows must pass as they would if they were inserted now.
    const plan::PlanRef rows = bind::bind_append({names_, environment_, table_},
                                                 bind::bind_origin(names_, environment_, table_, std::nullopt), {});
    const plan::AggregateCall count{plan::AggregateFunction::Count, {plan::ref(rows->columns.back())}, Type::counter()};
    statement_.fetch_all(plan::aggregate(rows, {}, {count}));
  }

  void rename_column(const sql::TableChange& change) {
    const std::string old = std::exchange(field(change).name, change.new_name);
    bind::check_distinct_names(table_.fields);
    rename_attached_column(table_, old, change.new_name);
    table_.cluster_by = with_column_renamed(table_.cluster_by, old, change.new_name);
    for (catalog::Key& key : table_.keys) key.condition = with_column_renamed(key.condition, old, change.new_name);
  }

  void drop_column(const sql::TableChange& change) {
    if (change.optional && !has_column(change)) return;
    const FieldId id = field(change).id;
    if (table_.fields.size() == 1) throw cannot(change, "cannot drop the last column of a table");
    const auto binds_others = [&](const catalog::Key& key) {
      return key.kind == catalog::Key::Kind::Check && key.fields.size() > 1 && std::ranges::count(key.fields, id) > 0;
    };
    if (names_column(table_.cluster_by, change.column.name.name) || std::ranges::any_of(table_.keys, binds_others)) {
      throw cannot(change, fmt::format("cannot drop column '{}', which a clustering key or a CHECK constraint reads",
                                       change.column.name.name));
    }
    detach_column(table_, change.column.name.name);
    std::vector<Field> rest = table_.fields;
    std::erase_if(rest, [&](const Field& each) { return each.id == id; });
    catalog::set_fields(table_, std::move(rest));
  }

  void set_type(const sql::TableChange& change) {
    Field& target = field(change);
    const Type& type = change.column.type;
    const auto refuse = [&](std::string_view reason) {
      return cannot(change, fmt::format("cannot change column {} from type {} to {} because {}", target.name,
                                        to_string(target.type), to_string(type), reason));
    };
    if (!catalog::is_resize(target.type, type)) throw refuse("only a precision or a length can change");
    if (type.length < target.type.length) throw refuse("reducing the length is not supported");
    const auto is_too_wide = [&](const ExprRef& value) {
      return plan::all_of(
          {plan::is_not_null(value), plan::is_null(plan::call(plan::Function::TryCast, {value}, type))});
    };
    if (type.precision < target.type.precision && has_row(target, is_too_wide))
      throw refuse("some values would not fit");
    target.type = type;
    statement_.widen_field(table_.id, {target.id, type});
  }

  void set_nullable(const sql::TableChange& change) {
    Field& target = field(change);
    if (!change.column.not_null && is_in_key(table_, target.id, catalog::Key::Kind::Primary)) {
      throw cannot(change, fmt::format("Column {} is in the primary key, so it must be NOT NULL.", target.name));
    }
    target.nullable = !change.column.not_null;
  }

  std::vector<catalog::Key>::iterator find_key(const sql::KeyDefinition& wanted) {
    std::vector<FieldId> fields;
    for (const sql::Identifier& column : wanted.columns) fields.push_back(field_named(table_.fields, column).id);
    const auto found = std::ranges::find_if(table_.keys, [&](const catalog::Key& key) {
      if (!wanted.name.empty()) return key_name(table_, key) == wanted.name;
      return key.kind == static_cast<catalog::Key::Kind>(wanted.kind) && (fields.empty() || key.fields == fields);
    });
    if (found != table_.keys.end()) return found;
    throw compilation_error(errc::kNoSuchObject, wanted.name.empty()
                                                     ? fmt::format("Table {} has no such key.", table_.name)
                                                     : fmt::format("Constraint '{}' does not exist.", wanted.name));
  }

  storage::Statement& statement_;
  StatementEnvironment environment_;
  bind::Names names_;
  const Relation& old_;
  Relation table_;
};

/// Locks the relation exclusively, runs `reshape` on it, and puts the result in the catalog.
void with_lock(const StatementContext& ctx, ObjectId id,
               const std::function<Relation(storage::Statement&, const Relation&)>& reshape) {
  storage::Transaction transaction(ctx.store());
  lock(ctx, transaction, id, storage::LockMode::Exclusive);
  transaction.run_and_commit(ctx.watch, [&](storage::Statement& statement) {
    const auto* old = statement.catalog().get<Relation>(id);
    if (old == nullptr)
      throw compilation_error(errc::kNoSuchRelation, "The table was dropped while the statement waited.");
    statement.edit_catalog([old, next = reshape(statement, *old)](catalog::Catalog& catalog) mutable {
      const auto* current = catalog.get<Relation>(next.id);
      if (current == nullptr) return;
      // A dynamic table or a stream may have turned change tracking on without the lock.
      if (current->change_tracking != old->change_tracking) next.change_tracking = current->change_tracking;
      if (next.kind() == catalog::RelationKind::DynamicTable) next.dynamic() = current->dynamic();
      catalog.put(next);
    });
  });
}

/// Returns the changes that turn the table's columns into those of the statement.
std::vector<sql::TableChange> changes_towards(const Relation& old, const sql::ColumnList& wanted) {
  std::vector<sql::TableChange> changes;
  std::vector<std::string> order;
  for (const Field& field : old.fields) {
    const auto is_it = [&](const sql::ColumnDefinition& column) { return column.name.name == field.name; };
    const auto column = std::ranges::find_if(wanted.columns, is_it);
    if (column == wanted.columns.end()) continue;
    order.push_back(field.name);
    for (const ChangeKind kind :
         {ChangeKind::SetType, ChangeKind::SetNullable, ChangeKind::SetDefault, ChangeKind::SetComment})
      changes.push_back({kind, *column});
  }
  for (std::size_t i = 0; i < wanted.columns.size(); ++i) {
    if (i >= order.size()) {
      changes.push_back({ChangeKind::AddColumn, wanted.columns[i]});
    } else if (wanted.columns[i].name.name != order[i]) {
      throw compilation_error(errc::kCannotAlter,
                              "CREATE OR ALTER can add columns only at the end, and cannot reorder them.",
                              wanted.columns[i].name.location);
    }
  }
  for (const Field& field : old.fields) {
    if (std::ranges::find(order, field.name) == order.end())
      changes.push_back({ChangeKind::DropColumn, {{field.name}}});
  }
  for (const sql::KeyDefinition& key : wanted.keys) changes.push_back({.kind = ChangeKind::AddKey, .key = key});
  return changes;
}

}  // namespace

Result reshape_relation(const StatementContext& ctx, ObjectId relation, const std::vector<sql::TableChange>& changes) {
  with_lock(ctx, relation, [&](storage::Statement& statement, const Relation& old) {
    Reshaper reshaper(ctx, statement, old);
    for (const sql::TableChange& change : changes) reshaper.apply(change);
    return reshaper.finish();
  });
  return status();
}

Result redefine_table(const StatementContext& ctx, const Relation& old, const sql::Create& create, ApplyOption apply) {
  const auto& definition = std::get<sql::TableDefinition>(create.definition);
  if (definition.query || definition.like) {
    throw compilation_error(errc::kUnsupported, "CREATE OR ALTER TABLE takes a column list, and neither AS nor LIKE.");
  }
  std::ignore = declared_fields(create, definition);
  with_lock(ctx, old.id, [&](storage::Statement& statement, const Relation& current) {
    Relation table = new_relation(ctx, statement.catalog(), create, catalog::Table{}, apply);
    if (table.transient != current.transient)
      throw compilation_error(errc::kUnsupported, "CREATE OR ALTER cannot change TRANSIENT.");
    table.id = current.id;
    table.owner = current.owner;
    table.created_on = current.created_on;
    table.fields = current.fields;
    table.last_field = current.last_field;
    table.change_tracking = table.change_tracking || current.change_tracking;
    keep_row_timestamp(table, current, create);
    Reshaper reshaper(ctx, statement, table);
    for (const sql::TableChange& change : changes_towards(current, definition)) reshaper.apply(change);
    return reshaper.finish();
  });
  return status();
}

}  // namespace firn::objects
