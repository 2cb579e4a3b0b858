#include "objects/ddl_text.h"

#include <fmt/core.h>

#include "base/durations.h"
#include "base/join.h"
#include "base/strings.h"
#include "catalog/columns.h"
#include "execution/options.h"
#include "objects/kinds/function.h"
#include "objects/numbering.h"
#include "objects/schema_objects.h"
#include "sql/grammar.h"
#include "sql/lexer.h"
#include "sql/parser.h"
#include "tasks/graph.h"
#include "types/json.h"

namespace firn::session {
namespace {

using catalog::display_name;
using catalog::Field;
using catalog::Relation;
using catalog::RelationKind;
using sql::ObjectKind;

std::string string_literal(std::string_view text) {
  std::string literal = "'";
  for (const char c : text) literal.append(c == '\'' || c == '\\' ? 2 : 1, c);
  return literal + "'";
}

/// `before`, `text` and `after`, or nothing if there is no text.
std::string clause(std::string_view before, std::string_view text, std::string_view after = "") {
  return text.empty() ? "" : fmt::format("{}{}{}", before, text, after);
}

std::string comment_clause(std::string_view before, std::string_view comment) {
  return comment.empty() ? "" : std::string(before) + string_literal(comment);
}

std::string column_text(const Field& field) {
  return fmt::format("{} {}{}{}{}", display_name(field.name), to_string(field.type), field.nullable ? "" : " NOT NULL",
                     clause(field.identity ? " " : " DEFAULT ", default_text(field)),
                     comment_clause(" COMMENT ", field.comment));
}

std::string key_text(const Relation& table, const catalog::Key& key) {
  constexpr std::array kWords{"primary key", "unique", "foreign key"};
  const auto name_of_field = [&](FieldId id) { return display_name(catalog::find_field(table.fields, id)->name); };
  const std::string name = clause("constraint ", key.name.empty() ? "" : display_name(key.name), " ");
  if (key.kind == catalog::Key::Kind::Check) return fmt::format("{}check ({})", name, key.condition);
  return fmt::format("{}{} ({}){}", name, kWords.at(static_cast<std::size_t>(key.kind)),
                     join_text(key.fields, ", ", name_of_field),
                     clause(" references ", key.references) + (key.rely ? " rely" : ""));
}

/// The names, with their comments and the types that were declared.
std::string column_list(const Relation& relation) {
  const auto item = [&](const Field& field) {
    const std::vector<Field>& declared = relation.definition.declared;
    const auto given = std::ranges::find(declared, field.name, &Field::name);
    const bool has_type = given != declared.end() && given->type.kind != TypeKind::Null;
    return display_name(field.name) + (has_type ? " " + to_string(given->type) : "") +
           comment_clause(" COMMENT ", field.comment);
  };
  return "(\n\t" + join_text(relation.fields, ",\n\t", item) + "\n)";
}

std::string cluster_clause(const Relation& table) {
  constexpr std::string_view kPrefix = "LINEAR";
  return table.cluster_by.empty() ? "" : " cluster by " + table.cluster_by.substr(kPrefix.size());
}

std::string option_text(std::string_view option, const std::string& value) {
  if (option != "NULL_IF" || !value.starts_with('[')) return string_literal(value);
  return "(" +
         join_text(json::elements(value), ", ",
                   [](std::string_view mark) { return string_literal(json::unquote(mark)); }) +
         ")";
}

class Writer {
 public:
  Writer(const bind::Names& names, bool qualified) : names_(names), catalog_(names.catalog()), qualified_(qualified) {}

  std::string operator()(const catalog::Database& database) const {
    std::string text = fmt::format("create or replace {}database {}{};\n", database.transient ? "TRANSIENT " : "",
                                   display_name(database.name), comment_clause(" COMMENT=", database.comment));
    for (const auto* schema : names_.all<catalog::Schema>()) {
      if (schema->parent == database.id) text += "\n" + (*this)(*schema);
    }
    return text;
  }

  /// Its objects come oldest first, so that each comes after those that it was made from.
  std::string operator()(const catalog::Schema& schema) const {
    const std::string& database = catalog_.get<catalog::Database>(schema.parent)->name;
    std::string text = fmt::format("create or replace {}schema {}{}{};\n", schema.transient ? "TRANSIENT " : "",
                                   qualified_ ? display_name(database) + "." : "", display_name(schema.name),
                                   comment_clause(" COMMENT=", schema.comment));
    for (const auto& [id, object] : catalog_.objects()) {
      const catalog::Object& base = base_of(*object);
      if (base.parent == schema.id && !base.is_temporary() && names_.sees(base))
        text += clause("\n", std::visit(*this, *object));
    }
    return text + "\n";
  }

  std::string operator()(const Relation& relation) const {
    const bool is_dynamic = relation.kind == RelationKind::DynamicTable;
    if (relation.secure ? !names_.access().owns(relation) : is_dynamic && !names_.access().allows(relation, "MONITOR"))
      return "";
    switch (relation.kind) {
      case RelationKind::Table:
        return table(relation);
      case RelationKind::View:
        return fmt::format("create or replace {}view {}{}{} as {};", relation.secure ? "secure " : "", name(relation),
                           column_list(relation), comment_clause(" COMMENT=", relation.comment),
                           relation.definition.query);
      case RelationKind::DynamicTable:
        return dynamic_table(relation);
      case RelationKind::Stream:
        break;
    }
    return stream(relation);
  }

  std::string operator()(const catalog::Task& task) const {
    const auto name_of_task = [&](const catalog::Task* other) { return catalog_.qualified_name(*other); };
    std::string options = clause("\n\twarehouse=", task.warehouse.empty() ? "" : display_name(task.warehouse));
    options += comment_clause("\n\tschedule=", task.schedule) + comment_clause("\n\tCOMMENT=", task.comment);
    for (const auto& [parameter, value] : task.parameters)
      options += fmt::format("\n\t{}={}", parameter, string_literal(value));
    using Setting = std::pair<const char*, int catalog::Task::*>;
    for (const auto& [setting, member] :
         {Setting{"USER_TASK_TIMEOUT_MS", &catalog::Task::timeout_ms},
          Setting{"SUSPEND_TASK_AFTER_NUM_FAILURES", &catalog::Task::failures_to_suspend},
          Setting{"TASK_AUTO_RETRY_ATTEMPTS", &catalog::Task::retries},
          Setting{"USER_TASK_MINIMUM_TRIGGER_INTERVAL_IN_SECONDS", &catalog::Task::trigger_interval_seconds}}) {
      if (task.*member != catalog::Task{}.*member) options += fmt::format("\n\t{}={}", setting, task.*member);
    }
    if (const auto* root = catalog_.get<catalog::Task>(task.finalizes)) options += "\n\tfinalize=" + name_of_task(root);
    options += clause("\n\tafter ", join_text(refresh::predecessors(catalog_, task), ", ", name_of_task));
    return fmt::format("create or replace task {}{}{}\n\tas {};", name(task), options,
                       clause("\n\twhen ", task.condition), task.statement);
  }

  std::string operator()(const catalog::Sequence& sequence) const {
    const catalog::Numbering& numbering = sequence.numbering;
    return fmt::format("create or replace sequence {} start with {} increment by {} {}{};", name(sequence),
                       numbering.start, numbering.step, numbering.ordered ? "order" : "noorder",
                       comment_clause(" COMMENT=", sequence.comment));
  }

  std::string operator()(const catalog::Function& function) const {
    return join_text(function.overloads, "\n",
                     [&](const catalog::Overload& overload) { return (*this)(function, overload); });
  }

  std::string operator()(const catalog::Function& function, const catalog::Overload& overload) const {
    return overload.secure && !names_.access().owns(function) ? "" : overload.statement + ";";
  }

  std::string operator()(const catalog::FileFormat& format) const {
    std::string options;
    for (const auto& [option, value] : format.options)
      options += fmt::format("\n\t{} = {}", option, option_text(option, value));
    return fmt::format("create or replace file format {}{}{};", name(format), options,
                       comment_clause("\n\tCOMMENT = ", format.comment));
  }

  /// As in Snowflake, the other kinds have no text.
  std::string operator()(const catalog::Object& /*other*/) const { return ""; }

 private:
  [[nodiscard]] std::string name(const catalog::Object& object) const {
    return qualified_ ? catalog_.qualified_name(object) : display_name(object.name);
  }

  [[nodiscard]] std::string table(const Relation& table) const {
    std::vector<std::string> items;
    for (const Field& field : table.fields) items.push_back(column_text(field));
    for (const catalog::Key& key : table.keys) items.push_back(key_text(table, key));
    const char* lifetime = table.transient ? "TRANSIENT " : "";
    return fmt::format("create or replace {}TABLE {}{} (\n\t{}\n){};", table.is_temporary() ? "TEMPORARY " : lifetime,
                       name(table), cluster_clause(table), join_text(items, ",\n\t"),
                       comment_clause("COMMENT=", table.comment));
  }

  [[nodiscard]] std::string dynamic_table(const Relation& table) const {
    const catalog::DynamicSettings& settings = table.dynamic;
    const std::string& first = settings.initialization_warehouse;
    return fmt::format(
        "create or replace {}dynamic table {}{} {} refresh_mode = {} initialize = {} warehouse = {}{}{}{}{}\n as\n{};",
        table.transient ? "transient " : "", name(table), column_list(table),
        settings.is_scheduled() ? "target_lag = " + string_literal(lag_text(settings)) : "scheduler = DISABLE",
        name_of(settings.configured_mode), settings.initialize_on_create ? "ON_CREATE" : "ON_SCHEDULE",
        display_name(settings.warehouse),
        clause(" initialization_warehouse = ", first.empty() ? "" : display_name(first)), cluster_clause(table),
        clause(" frozen where (", settings.frozen_where, ")"), comment_clause(" COMMENT=", table.comment),
        table.definition.query);
  }

  [[nodiscard]] std::string stream(const Relation& stream) const {
    const auto* source = catalog_.get<Relation>(stream.stream.source);
    if (source == nullptr || !names_.sees(*source)) return "";
    std::string kind = ascii_lower(name_of(source->kind));
    std::ranges::replace(kind, '_', ' ');
    return fmt::format("create or replace stream {} on {} {}{}{};", name(stream), kind,
                       source->parent == stream.parent ? name(*source) : catalog_.qualified_name(*source),
                       stream.stream.append_only ? " append_only = true" : "",
                       comment_clause(" COMMENT=", stream.comment));
  }

  const bind::Names& names_;
  const catalog::Catalog& catalog_;
  bool qualified_;
};

ObjectKind kind_named(std::string_view text) {
  std::string words = ascii_upper(text);
  std::ranges::replace(words, '_', ' ');
  for (const ObjectKind kind :
       {ObjectKind::Database, ObjectKind::Schema, ObjectKind::Table, ObjectKind::View, ObjectKind::DynamicTable,
        ObjectKind::Stream, ObjectKind::Task, ObjectKind::Sequence, ObjectKind::Function, ObjectKind::FileFormat}) {
    if (sql::keyword_of(kind) == words) return kind;
  }
  throw sql::unsupported(fmt::format("GET_DDL of a {}", words));
}

sql::Signature signature_in(std::string_view text) {
  sql::Cursor in(text, {}, {});
  return sql::grammar::signature(in, ObjectKind::Function);
}

}  // namespace

std::string ddl_text(const bind::Names& names, std::string_view kind, std::string_view name, bool qualified) {
  const ObjectKind wanted = kind_named(kind);
  const std::size_t signature = wanted == ObjectKind::Function ? name.find('(') : std::string_view::npos;
  const sql::Name parsed = sql::parse_name(name.substr(0, signature));
  // TABLE and VIEW each take either.
  const bool any_relation = wanted == ObjectKind::Table || wanted == ObjectKind::View;
  const ObjectId id = any_relation ? names.relation(parsed).id : object_of_kind(names, parsed, wanted).id;
  const Writer writer(names, qualified);
  std::string text = signature == std::string_view::npos
                         ? std::visit(writer, *names.catalog().objects().at(id))
                         : writer(*names.catalog().get<catalog::Function>(id),
                                  overload_of(names, parsed, signature_in(name.substr(signature))));
  if (text.empty())
    throw catalog::not_authorized(fmt::format("Insufficient privileges to see the definition of '{}'.", parsed.last()));
  return text;
}

std::string lag_text(const catalog::DynamicSettings& settings) {
  return settings.target_lag ? duration_text(*settings.target_lag) : "DOWNSTREAM";
}

}  // namespace firn::session
