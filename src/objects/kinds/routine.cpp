#include "objects/kinds/routine.h"

#include "base/join.h"
#include "bind/functions/registry.h"
#include "bind/user_functions.h"
#include "execution/environment.h"
#include "execution/flag_words.h"
#include "execution/lookup.h"
#include "execution/transactions.h"
#include "objects/clone.h"
#include "objects/descriptor.h"
#include "objects/grants/authorize.h"
#include "objects/lifecycle.h"
#include "objects/listings/ddl_text.h"
#include "objects/listings/describe.h"
#include "objects/listings/show.h"
#include "objects/overloads.h"
#include "sql/grammar.h"
#include "sql/lexer.h"

namespace firn::objects {

using namespace execution;

namespace {

using catalog::Function;
using catalog::Overload;
using catalog::Procedure;

constexpr std::string_view kRoutineColumns =
    "created_on:time name schema_name is_builtin is_aggregate is_ansi min_num_arguments:number "
    "max_num_arguments:number arguments description catalog_name is_table_function valid_for_clustering is_secure "
    "secrets external_access_integrations";

sql::Signature signature_of(const Overload& overload) {
  sql::Signature types;
  for (const catalog::Field& parameter : overload.parameters) types.push_back(parameter.type);
  return types;
}

/// Returns the overload's index, or the number of overloads if none matches. Precisions and lengths are ignored.
std::size_t index_of(const std::vector<Overload>& overloads, const sql::Signature& signature) {
  const auto found = std::ranges::find_if(overloads, [&](const Overload& overload) {
    return std::ranges::equal(signature_of(overload), signature, {}, &Type::kind, &Type::kind);
  });
  return static_cast<std::size_t>(found - overloads.begin());
}

/// Returns the routine that has the name, schema and session of `like`, or a new one made from `like` if none does.
template <class Routine>
Routine routine_for(const StatementContext& ctx, const catalog::Catalog& catalog, const catalog::Object& like) {
  if (std::is_same_v<Routine, Function> && bind::find_function(like.name) != nullptr) {
    throw compilation_error(errc::kAlreadyExists,
                            fmt::format("'{}' is a built-in function, so no other can have its name.", like.name));
  }
  const auto* holder = catalog.find<Routine>(like.parent, like.name, like.session);
  if (holder == nullptr || holder->session != like.session) {
    Routine routine{like};
    routine.grants.clear();
    return routine;
  }
  // All the overloads of a name have one owner, with whose rights they run.
  ctx.state.names(catalog, "CREATE").access().require(*holder, catalog::kOwnership);
  Routine routine = *holder;
  spread_grants(routine, routine.overloads);
  return routine;
}

Error taken(const std::string& name, const Overload& overload) {
  return compilation_error(errc::kAlreadyExists,
                           fmt::format("Object '{}' already exists.", bind::signature_text(name, overload)));
}

template <class Routine>
const Overload& overload_of(const bind::Names& names, const sql::Name& name, const sql::Signature& signature) {
  const auto& routine = names.object<Routine>(name);
  if (const std::size_t index = index_of(routine.overloads, signature); index < routine.overloads.size())
    return routine.overloads[index];
  throw compilation_error(
      errc::kNoSuchObject,
      fmt::format("{} '{}({})' does not exist or not authorized.\nThere is {}.", sql::noun_of(Routine::kKind),
                  names.catalog().qualified_name(routine), join_text(signature, ", ", catalog::signature_name),
                  join_text(routine.overloads, ", ",
                            [&](const Overload& each) { return bind::signature_text(routine.name, each); })),
      name.location);
}

template <class Routine>
bool lacks_overload(const bind::Names& names, const sql::Name& name, const sql::Signature& signature) {
  return is_missing([&] { overload_of<Routine>(names, name, signature); });
}

/// Removes an overload from the catalog. The routine is removed with its last overload.
template <class Routine>
void remove(catalog::Catalog& catalog, const bind::Names& names, const sql::Name& name,
            const sql::Signature& signature) {
  const std::string key = overload_of<Routine>(names, name, signature).key();
  Routine routine = names.object<Routine>(name);
  std::erase_if(routine.grants, [&](const catalog::Grant& grant) { return grant.overload == key; });
  routine.overloads.erase(routine.overloads.begin() +
                          static_cast<std::ptrdiff_t>(index_of(routine.overloads, signature)));
  if (routine.overloads.empty()) {
    catalog.erase(routine.id);
  } else {
    catalog.put(std::move(routine));
  }
}

void check_function(const StatementContext& ctx, const catalog::Object& function, const Overload& overload) {
  if (overload.language != sql::Language::Sql && !ctx.store().engine().is_at(engine::kEmbedded))
    throw sql::unsupported(fmt::format("CREATE FUNCTION ... LANGUAGE {} on Trino", sql::keyword_of(overload.language)));
  read(ctx, [&](storage::Statement& statement) {
    StatementEnvironment environment(ctx.state, statement);
    bind::check_overload(ctx.state.names(statement.catalog(), "CREATE FUNCTION"), environment, {function}, overload);
  });
}

template <class Routine>
Result create_routine(const StatementContext& ctx, const sql::Create& create) {
  const catalog::Object object = new_object_for(ctx, *ctx.store().catalog(), create);
  const Overload overload = new_overload(ctx, create);
  if (create.kind == sql::ObjectKind::Function) check_function(ctx, object, overload);
  bool existed = false;
  edit_catalog(ctx, [&](catalog::Catalog& catalog) {
    auto routine = routine_for<Routine>(ctx, catalog, object);
    const std::size_t index = index_of(routine.overloads, signature_of(overload));
    existed = index < routine.overloads.size();
    if (existed && create.if_not_exists) return;
    if (existed && !create.or_replace && !create.or_alter) throw taken(routine.name, overload);
    (existed ? routine.overloads[index] : routine.overloads.emplace_back()) = overload;
    replace_grants(routine, overload, object.grants);
    catalog.put(std::move(routine));
  });
  // Snowflake says "Function" of a procedure too.
  return existed && create.if_not_exists ? already_exists(object.name)
                                         : created(sql::ObjectKind::Function, object.name);
}

template <class Routine>
Result drop_routine(const StatementContext& ctx, const sql::Drop& drop) {
  if (drop.if_exists &&
      lacks_overload<Routine>(ctx.state.names(*ctx.store().catalog(), "DROP"), drop.name, drop.signature))
    return already_dropped(drop);
  edit_catalog(ctx, [&](catalog::Catalog& catalog) {
    remove<Routine>(catalog, ctx.state.names(catalog, "DROP"), drop.name, drop.signature);
  });
  return status(fmt::format("{} successfully dropped.", drop.name.last()));
}

template <class Routine>
Result alter_routine(const StatementContext& ctx, const sql::Alter& alter) {
  if (alter.action == sql::Alter::Action::Swap)
    throw sql::unsupported(fmt::format("ALTER {} ... SWAP", sql::keyword_of(alter.kind)), alter.other.location);
  const sql::Name& name = alter.names.front();
  edit_catalog(ctx, [&](catalog::Catalog& catalog) {
    const bind::Names names = ctx.state.names(catalog, "ALTER");
    if (alter.if_exists && lacks_overload<Routine>(names, name, alter.signature)) return;
    Overload overload = overload_of<Routine>(names, name, alter.signature);
    Routine routine = names.object<Routine>(name);
    for (const sql::Option& option : alter.options) apply_overload_option(overload, alter.kind, option);
    if (alter.action == sql::Alter::Action::Rename) {
      catalog::Object renamed = new_object(ctx, alter.other.last(), names.schema_for(alter.other).id);
      renamed.session = routine.session;
      renamed.owner = routine.owner;
      renamed.grants = routine.grants;
      renamed.tags = routine.tags;
      remove<Routine>(catalog, names, name, alter.signature);
      routine = routine_for<Routine>(ctx, catalog, renamed);
      if (index_of(routine.overloads, alter.signature) < routine.overloads.size()) throw taken(routine.name, overload);
      replace_grants(routine, overload, renamed.grants);
      routine.overloads.push_back(std::move(overload));
    } else {
      routine.overloads[index_of(routine.overloads, alter.signature)] = std::move(overload);
    }
    catalog.put(std::move(routine));
  });
  return status();
}

template <class Routine>
bind::Table describe_routine(const DescribeRequest& request) {
  const bind::Names& names = request.names;
  const Overload& overload = overload_of<Routine>(names, request.name, request.signature);
  return describe_overload(overload, Routine::kKind,
                           shows_body(names.access(), names.object<Routine>(request.name), overload));
}

template <class Routine>
bool may_copy_routine(const catalog::Access& access, const catalog::AnyObject& object) {
  const auto& routine = std::get<Routine>(object);
  const auto is_shown = [&](const Overload& overload) { return shows_body(access, routine, overload); };
  return std::ranges::all_of(routine.overloads, is_shown);
}

void add_built_in(Listing& rows, const bind::FunctionInfo& function) {
  rows.add({{"name", function.name},
            {"schema_name", ""},
            {"is_builtin", "Y"},
            {"is_aggregate", y_n(function.kind == bind::FunctionKind::Aggregate)},
            {"is_ansi", "N"},
            {"min_num_arguments", static_cast<std::int64_t>(function.least_arguments)},
            {"max_num_arguments", function.most_arguments ? static_cast<std::int64_t>(*function.most_arguments) : -1},
            {"arguments", fmt::format("{}({}) RETURN ANY", function.name, function.parameters)},
            {"description", function.summary},
            {"catalog_name", ""},
            {"is_table_function", "N"},
            {"valid_for_clustering", "N"},
            {"is_secure", "N"},
            {"is_external_function", "N"},
            {"language", "SQL"},
            {"is_memoizable", "N"},
            {"is_data_metric", "N"}});
}

template <class Routine>
void add_routines(Listing& rows, const bind::Names& names, ObjectId within) {
  const std::string no_comment = "user-defined " + ascii_lower(sql::keyword_of(Routine::kKind));
  for (const Routine* routine : objects_within<Routine>(names, within)) {
    for (const Overload& overload : routine->overloads) {
      const std::string result = overload.is_table() ? result_text(overload) : catalog::signature_name(overload.result);
      rows.add({{"created_on", overload.created_on},
                {"name", routine->name},
                {"schema_name", names.catalog().schema_of(*routine).name},
                {"is_builtin", "N"},
                {"is_aggregate", "N"},
                {"is_ansi", "N"},
                {"min_num_arguments", std::ranges::count(overload.parameters, "", &catalog::Field::default_sql)},
                {"max_num_arguments", std::ssize(overload.parameters)},
                {"arguments", fmt::format("{} RETURN {}", bind::signature_text(routine->name, overload), result)},
                {"description", overload.comment.empty() ? no_comment : overload.comment},
                {"catalog_name", names.catalog().database_of(*routine).name},
                {"is_table_function", y_n(overload.is_table())},
                {"valid_for_clustering", "N"},
                {"is_secure", y_n(overload.secure)},
                {"is_external_function", "N"},
                {"language", sql::keyword_of(overload.language)},
                {"is_memoizable", y_n(overload.memoizable)},
                {"is_data_metric", "N"}});
    }
  }
}

bind::Table show_functions(const ShowRequest& request) { return list_functions(request.names, request.scope(), true); }

bind::Table show_procedures(const ShowRequest& request) {
  Listing rows(kRoutineColumns);
  add_routines<Procedure>(rows, request.names, request.scope());
  return rows.take();
}

template <class Routine>
std::string overload_ddl(const bind::Names& names, const Routine& routine, const Overload& overload) {
  return shows_body(names.access(), routine, overload) ? overload.statement + ";" : "";
}

template <class Routine>
std::string routine_ddl(const DdlStyle& style, const catalog::AnyObject& object) {
  const auto& routine = std::get<Routine>(object);
  return join_text(routine.overloads, "\n",
                   [&](const Overload& overload) { return overload_ddl(style.names, routine, overload); });
}

template <class Routine>
constexpr Descriptor routine_descriptor(bind::Table (*show)(const ShowRequest&)) {
  return {
      .privileges = Privileges{"USAGE", "MONITOR"},
      .runs_as_owner = true,
      .find = find_object<Routine>,
      .authorize_create = takes_nothing_more,
      .create = create_routine<Routine>,
      .authorize_alter = takes_ownership,
      .alter = alter_routine<Routine>,
      .drop = drop_routine<Routine>,
      .privilege_to_clone = nullptr,
      .may_copy = may_copy_routine<Routine>,
      .clone = clone_unchanged,
      .show = show,
      .describe = describe_routine<Routine>,
      .ddl_text = routine_ddl<Routine>,
  };
}

}  // namespace

constexpr Descriptor kFunctionDescriptor = routine_descriptor<Function>(show_functions);
constexpr Descriptor kProcedureDescriptor = routine_descriptor<Procedure>(show_procedures);

bind::Table list_functions(const bind::Names& names, ObjectId within, bool with_built_in) {
  Listing rows(fmt::format("{} is_external_function language is_memoizable is_data_metric", kRoutineColumns));
  if (with_built_in) {
    for (const bind::FunctionInfo& function : bind::all_functions()) add_built_in(rows, function);
  }
  add_routines<Function>(rows, names, within);
  return rows.take();
}

std::string ddl_of_overload(const bind::Names& names, sql::ObjectKind kind, const sql::Name& name,
                            std::string_view signature) {
  sql::Cursor in(signature, {}, {});
  const sql::Signature types = sql::grammar::signature(in, kind);
  if (kind == sql::ObjectKind::Function)
    return overload_ddl(names, names.object<Function>(name), overload_of<Function>(names, name, types));
  return overload_ddl(names, names.object<Procedure>(name), overload_of<Procedure>(names, name, types));
}

}  // namespace firn::objects
