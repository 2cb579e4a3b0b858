#include "bind/definition.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/words.h"
#include "bind/binder.h"
#include "bind/clustering.h"
#include "bind/coercion.h"
#include "bind/from/custom_sources.h"
#include "catalog/columns.h"
#include "plan/build.h"
#include "plan/traverse.h"
#include "sql/parser.h"

namespace firn::bind {
namespace {

Error refusal(std::string_view what, std::optional<Location> location) {
  return compilation_error(errc::kUnsupported, fmt::format("A dynamic table cannot use {}.", what), location);
}

/// The environment of a dynamic table's query. A refresh has no session, so it knows only what the table's definition
/// says.
class DefinitionEnvironment final : public Environment {
 public:
  DefinitionEnvironment(const catalog::Catalog& catalog, const catalog::Relation& table)
      : catalog_(catalog), table_(table) {}

  [[nodiscard]] std::string time_zone() const override { return table_.definition().time_zone; }
  [[nodiscard]] const Conventions& conventions() const override { return table_.definition().conventions; }
  [[nodiscard]] plan::ExprRef clock() const override {
    return plan::call(plan::Function::Clock, {}, Type::timestamp_ltz());
  }
  [[nodiscard]] Value context_value(std::string_view function, Location location) const override {
    if (function == "CURRENT_ROLE") return table_.owner;
    if (function == "IS_ROLE_IN_SESSION") return granted_roles(catalog_, {table_.owner});
    if (function == "IS_DATABASE_ROLE_IN_SESSION") return granted_database_roles(catalog_, {table_.owner});
    if (function == "CURRENT_WAREHOUSE")
      return table_.kind() == catalog::RelationKind::DynamicTable ? table_.dynamic().warehouse : std::string();
    if (is_one_of(function, "CURRENT_USER CURRENT_SESSION CURRENT_AVAILABLE_ROLES CURRENT_SECONDARY_ROLES"))
      throw refusal(function, location);
    return installation_value(function);
  }
  [[nodiscard]] Value query_id(std::int64_t /*index*/, Location location) const override {
    throw refusal("LAST_QUERY_ID", location);
  }
  Value session_value(std::string_view function, const Row& /*args*/, Location location) override {
    throw refusal(function, location);
  }
  [[nodiscard]] bool has_session() const override { return false; }
  Past& past(std::string_view purpose, Location location) override { throw refusal(purpose, location); }
  [[nodiscard]] plan::ExprRef variable(const sql::Identifier& name) const override {
    throw refusal(fmt::format("the session variable ${}", name.name), name.location);
  }
  [[nodiscard]] TableFunction table_function(const sql::Name& name) const override {
    if (name.last() == "RESULT_SCAN" || is_in_information_schema(name)) throw refusal(display(name), name.location);
    throw unknown_table_function(name, {});
  }
  void redact(const Redaction& redaction) override { redaction_.add(redaction); }
  [[nodiscard]] const Redaction& redaction() const { return redaction_; }
  [[nodiscard]] Table information_view(ObjectId /*database*/, SessionId /*session*/,
                                       const sql::Name& name) const override {
    throw refusal(display(name), name.location);
  }
  [[nodiscard]] Table usage_view(const Names& /*names*/, const sql::Name& name) const override {
    throw refusal(display(name), name.location);
  }
  std::vector<Row> evaluate(const plan::PlanRef& /*plan*/, std::string_view purpose, Location location) override {
    throw refusal(purpose, location);
  }

 private:
  const catalog::Catalog& catalog_;
  const catalog::Relation& table_;
  Redaction redaction_;
};

plan::ExprRef lenient(const plan::ExprRef& key) {
  return plan::substitute(key, [](const plan::ExprRef& part) -> plan::ExprRef {
    const plan::Call* cast = part->call_of(plan::Function::Cast);
    if (cast == nullptr) return nullptr;
    plan::Exprs args = cast->args;
    args[0] = lenient(args[0]);
    return plan::call(plan::Function::TryCast, std::move(args), part->type);
  });
}

bool is_harmless(const plan::ExprRef& key) {
  if (const plan::Call* truncation = key->call_of(plan::Function::TruncateTime))
    return std::ranges::all_of(truncation->args, is_harmless);
  const auto is_risky = [](const plan::Expr& part) {
    const auto* call = part.as<plan::Call>();
    if (call == nullptr) return false;
    const bool grows = call->function == plan::Function::Add || call->function == plan::Function::Subtract ||
                       call->function == plan::Function::Multiply;
    return call->function == plan::Function::Clock || (grows && part.type.precision == kMaxPrecision);
  };
  return !plan::can_fail(key) && !plan::is_volatile(key) && !plan::contains(key, is_risky);
}

BoundDefinition definition_of(BoundQuery bound, Binder& binder, const DefinitionEnvironment& environment) {
  const catalog::Catalog& catalog = binder.place().names.catalog();
  for (const Dependency& dependency : bound.dependencies) {
    const auto* input = catalog.get<catalog::Relation>(dependency.id);
    if (input->is_temporary()) throw refusal(fmt::format("'{}', which is temporary", input->name), std::nullopt);
  }
  for (const ObjectId id : binder.routines()) {
    const catalog::Object& routine = catalog::base_of(*catalog.objects().at(id));
    if (routine.is_temporary()) throw refusal(fmt::format("'{}', which is temporary", routine.name), std::nullopt);
  }
  return {std::move(bound.plan), std::move(bound.fields), std::move(bound.dependencies), binder.constructs(),
          binder.routines(),     binder.fragilities(),    binder.secure_objects(),       environment.redaction()};
}

plan::PlanRef as_inserts(const plan::PlanRef& rows, const catalog::Relation& /*source*/, bool /*append_only*/) {
  return plan::extend(
      rows, {plan::assign(plan::boolean(true)), plan::assign(plan::boolean(false)), plan::assign(plan::text(""))});
}

}  // namespace

BoundDefinition bind_definition(const catalog::Catalog& catalog, const catalog::Relation& table, SessionId creator) {
  if (table.is_custom_incremental()) return bind_custom_refresh(catalog, table, as_inserts, creator);
  DefinitionEnvironment environment(catalog, table);
  Binder binder(Names::inside(catalog, table, creator), environment);
  return definition_of(describe_stored(binder, bind_stored_query(binder, table), table.definition().declared), binder,
                       environment);
}

BoundDefinition bind_custom_refresh(const catalog::Catalog& catalog, const catalog::Relation& table,
                                    const ChangeReader& read_changes, SessionId creator) {
  CustomSources sources{table, read_changes};
  std::vector<catalog::Field> fields = table.definition().declared;
  // A column is known by its name alone, so a new one never takes over the values of one that is dropped.
  for (catalog::Field& field : fields) field.origin = field.name;
  catalog::set_fields(sources.self, catalog::succeed_fields(table, std::move(fields)));
  sources.self.name = kSelf;

  DefinitionEnvironment environment(catalog, table);
  Binder binder(Names::inside(catalog, table, creator), environment);
  binder.place().custom = &sources;
  BoundDefinition::Write write{};
  const plan::PlanRef rows = bind_refresh_statement(binder, write);
  if (std::ranges::count(binder.dependencies(), table.id, &Dependency::id) > 0) {
    throw compilation_error(errc::kInvalidDynamicTable,
                            fmt::format("REFRESH USING can read '{}' only under the name SELF.", table.name));
  }
  BoundDefinition bound = definition_of({rows, sources.self.fields, binder.dependencies()}, binder, environment);
  bound.write = write;
  bound.consumed = std::move(sources.consumed);
  bound.append_only = std::move(sources.append_only);
  return bound;
}

plan::ExprRef RowTest::over(const plan::Columns& columns, const plan::ExprRef& clock) const {
  if (plan::is_constant(condition, false)) return condition;
  std::map<plan::ColumnId, plan::ExprRef> replacements;
  for (std::size_t i = 0; i < fields.size(); ++i) replacements[fields[i].id] = plan::ref(columns.at(i));
  return plan::is_true(plan::substitute(plan::replace_columns(condition, replacements), [&](const plan::ExprRef& part) {
    return part->call_of(plan::Function::Clock) != nullptr ? clock : nullptr;
  }));
}

RowTest bind_frozen_region(const catalog::Catalog& catalog, const catalog::Relation& table,
                           const std::vector<catalog::Field>& fields) {
  if (table.dynamic().frozen_where.empty()) return {{}, plan::boolean(false)};
  NamedColumns columns;
  for (const catalog::Field& field : fields)
    columns.push_back({field.name, plan::Column::fresh(field.type), {table.name}});
  DefinitionEnvironment environment(catalog, table);
  Binder binder(Names::inside(catalog, table), environment);
  const plan::ExprRef condition =
      bind_condition(binder, sql::parse_expression(table.dynamic().frozen_where, table.definition().conventions),
                     {.columns = &columns, .clause = "FROZEN WHERE"});
  if (plan::has_subquery(condition) || plan::is_volatile(condition) || !binder.dependencies().empty() ||
      !binder.routines().empty()) {
    throw compilation_error(errc::kUnsupported,
                            "FROZEN WHERE cannot hold a subquery, a user function or a non-deterministic function.");
  }
  return {plan_columns(columns), condition};
}

plan::PlanRef clustered(const catalog::Catalog& catalog, const catalog::Relation& table,
                        const std::vector<catalog::Field>& fields, const plan::PlanRef& rows) {
  if (table.cluster_by.empty()) return rows;
  bool may_be_many = false;
  plan::for_each_node(rows, [&](const plan::PlanRef& node) {
    may_be_many = may_be_many || (plan::inputs(*node).empty() && node->as<plan::Values>() == nullptr);
  });
  if (!may_be_many) return rows;
  NamedColumns columns;
  for (std::size_t i = 0; i < fields.size(); ++i)
    columns.push_back({fields[i].name, rows->columns.at(i), {table.name}});
  const catalog::Relation in_utc{{}, catalog::View{{.time_zone = "UTC"}}};
  DefinitionEnvironment environment(catalog, in_utc);
  Binder binder(Names::inside(catalog, table), environment);
  plan::Assignments keys;
  plan::Ordering order;
  try {
    const sql::ExprPtr linear = sql::parse_expression(table.cluster_by);
    for (const auto& key : std::get<sql::Call>(linear->node).args) {
      const plan::ExprRef value = lenient(bind_expression(binder, *key, {.columns = &columns, .clause = "CLUSTER BY"}));
      // Clustering must never be the reason that a write fails.
      if (!is_harmless(value)) break;
      keys.push_back(plan::assign(value));
      order.push_back({keys.back().column});
    }
  } catch (const Error&) {
    return rows;
  }
  return plan::keep(plan::sort(plan::extend(rows, keys), order), rows->columns);
}

plan::PlanRef bind_backfill(const catalog::Catalog& catalog, const catalog::Relation& table,
                            const std::vector<catalog::Field>& fields) {
  const std::string& name = table.dynamic().backfill_name;
  const auto* source = catalog.get<catalog::Relation>(table.dynamic().backfill);
  if (source == nullptr) {
    throw compilation_error(errc::kNoSuchRelation,
                            fmt::format("The backfill table '{}' does not exist any more.", name));
  }
  if (source->fields.size() != fields.size()) {
    throw compilation_error(errc::kColumnCount,
                            fmt::format("The backfill table '{}' has {} columns, and the query has {}.", name,
                                        source->fields.size(), fields.size()));
  }
  DefinitionEnvironment environment(catalog, table);
  Binder binder(Names::inside(catalog, table), environment);
  const Source rows = bind_relation(binder, *source, {});
  plan::Assignments converted;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const plan::ExprRef value = plan::ref(rows.columns[i].column);
    converted.push_back(
        plan::assign(assignment_cast(value, fields[i].type, table.name, fields[i].name, binder.at({}))));
  }
  return binder.finish(plan::project(rows.plan, converted));
}

}  // namespace firn::bind
