// The context functions, such as CURRENT_ROLE.

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "base/durations.h"
#include "base/strings.h"
#include "bind/coercion.h"
#include "bind/functions/definition.h"
#include "bind/functions/lowering.h"
#include "types/json.h"

namespace firn::bind {
namespace {

using plan::ExprRef;
using plan::Function;

ExprRef context_value(const Invocation& call) {
  call.note(Construct::Kind::ContextFunction);
  return plan::literal(call.context.environment.context_value(call.name, call.context.location), kText);
}

ExprRef last_query_id(const Invocation& call) {
  constexpr std::int64_t kFurthest = 1'000'000'000;
  call.note(Construct::Kind::ContextFunction);
  return plan::literal(
      call.context.environment.query_id(call.constant(0, -kFurthest, kFurthest), call.context.location), kText);
}

ExprRef now(const Invocation& call) { return call.context.environment.clock(call.context.location); }

template <TypeKind Kind>
ExprRef now_as(const Invocation& call) {
  return explicit_cast(now(call), {Kind, 0, call.has(0) ? static_cast<int>(call.constant(0, 0, 9)) : 0}, call.context);
}

ExprRef utc_now(const Invocation& call) { return plan::call(Function::Cast, {now(call)}, Type::timestamp_ntz()); }

ExprRef variable(const Invocation& call) {
  const std::string* name = constant_text(call[0]);
  if (name == nullptr) throw call.error("the name needs to be a constant");
  return plan::literal(call.context.environment.session_value("GETVARIABLE", {*name}, call.context.location), kText);
}

ExprRef is_role_in_session(const Invocation& call) {
  const ExprRef listed = context_value(call);
  // A plan that held the list would change, and reinitialize its table, whenever any role was granted to the owner.
  if (const std::string* name = constant_text(call[0]))
    return plan::boolean(std::ranges::count(json::elements(*constant_text(listed)), json::string(*name)) > 0);
  const ExprRef roles = call.apply("PARSE_JSON", {listed});
  return call.apply("ARRAY_CONTAINS", {call.apply("TO_VARIANT", {call[0]}), roles});
}

ExprRef wait(const Invocation& call) {
  const std::string* unit = constant_text(call[1]);
  const std::int64_t count = call.constant(0, 0, std::numeric_limits<int>::max());
  const std::string amount = fmt::format("{} {}", count, unit != nullptr ? ascii_lower(*unit) : "");
  std::optional<Duration> duration = parse_duration(amount);
  if (amount.ends_with(" microseconds")) duration = std::chrono::microseconds(count);
  if (amount.ends_with(" nanoseconds")) duration = std::chrono::ceil<Duration>(std::chrono::nanoseconds(count));
  if (!duration) throw call.error("the unit must be a constant, from 'NANOSECONDS' to 'DAYS'");
  call.context.environment.session_value(call.name, {Int128{duration->count()}}, call.context.location);
  return plan::text("waited " + amount);
}

}  // namespace

FunctionFamily context_functions() {
  return {
      {"CURRENT_ACCOUNT_NAME", "", "The account's name.", context_value},
      {"CURRENT_ACCOUNT", "", "The account's locator.", context_value},
      {"CURRENT_AVAILABLE_ROLES", "", "The roles that the user may use, as JSON text.", context_value},
      {"CURRENT_DATABASE", "", "The database in use.", context_value},
      {"CURRENT_DATE", "", "Today, in the session's time zone.", now_as<TypeKind::Date>},
      {"CURRENT_ORGANIZATION_NAME", "", "The organization's name.", context_value},
      {"CURRENT_REGION", "", "The region's name.", context_value},
      {"CURRENT_ROLE", "", "The role in use.", context_value},
      {"CURRENT_SCHEMA", "", "The schema in use.", context_value},
      {"CURRENT_SCHEMAS", "", "The schemas in which names are looked up, as JSON text.", context_value},
      {"CURRENT_SECONDARY_ROLES", "", "The secondary roles in use and those asked for, as JSON text.", context_value},
      {"CURRENT_SESSION", "", "The connection's id.", context_value},
      {"CURRENT_TIME LOCALTIME", "[integer digits = 9]", "The time of day, in the session's time zone.",
       now_as<TypeKind::Time>},
      {"CURRENT_TIMESTAMP GETDATE LOCALTIMESTAMP SYSTIMESTAMP", "[integer digits = 9]",
       "When the statement began; in a dynamic table, its data timestamp.", now_as<TypeKind::TimestampLtz>},
      {"CURRENT_USER", "", "The user's name.", context_value},
      {"CURRENT_VERSION", "", "The version of the program.", context_value},
      {"CURRENT_WAREHOUSE", "", "The warehouse in use.", context_value},
      {"INVOKER_ROLE", "", "The role in use; in a view, function or dynamic table, its owner.", context_value},
      {"IS_DATABASE_ROLE_IN_SESSION", "text role",
       "Whether the session's roles inherit this role of the database in use; in a policy, of the protected table's.",
       is_role_in_session},
      {"IS_GRANTED_TO_INVOKER_ROLE", "text role", "Whether INVOKER_ROLE is or inherits it. The name is in upper case.",
       is_role_in_session},
      {"IS_ROLE_IN_SESSION", "text role", "Whether the session's roles are or inherit it. The name is in upper case.",
       is_role_in_session},
      {"GETVARIABLE SESSION_CONTEXT", "text name",
       "A session variable as text; NULL if there is none. The name is in upper case.", variable},
      {"LAST_QUERY_ID", "[integer index = -1]",
       "The id of one of the session's statements: -1 is the last, 1 the first.", last_query_id},
      {"SYSDATE", "", "CURRENT_TIMESTAMP in UTC, as a TIMESTAMP_NTZ.", utc_now},
      {"SYSTEM$WAIT", "integer amount, [text unit = 'SECONDS']",
       "Makes its SELECT or CALL wait, once. Under `--clock` it moves the clock instead.", wait},
  };
}

}  // namespace firn::bind
