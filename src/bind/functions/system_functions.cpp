// The functions that ask the session, or act on it. They take constants, and run while their query is bound.

#include "bind/functions/definition.h"

namespace firn::bind {
namespace {

template <Type Result>
plan::ExprRef from_session(const Invocation& call) {
  Row args;
  for (const plan::ExprRef& arg : call.args) {
    const auto* literal = arg->as<plan::Literal>();
    if (literal == nullptr) throw call.error("its arguments must be constants");
    if (is_null(literal->value)) return plan::null_of(Result);
    args.push_back(literal->value);
  }
  return plan::literal(call.context.environment.session_value(call.name, args, call.context.location), Result);
}

plan::ExprRef unrecorded(const Invocation& /*call*/) { return plan::null_of(kText); }

}  // namespace

FunctionFamily system_functions() {
  return {
      {"CURRENT_TRANSACTION", "", "The id of the open transaction, or NULL.", from_session<kText>},
      {"GET_DDL", "text kind, text name, [boolean qualified = FALSE]",
       "The statements that would create the object again.", from_session<kText>},
      {"SYSTEM$ABORT_SESSION", "integer session", "Ends a session, and rolls back its transaction.",
       from_session<kText>},
      {"SYSTEM$ABORT_TRANSACTION", "integer transaction", "Rolls back a transaction of another session.",
       from_session<kText>},
      {"SYSTEM$CANCEL_ALL_QUERIES", "integer session", "Cancels the running statements of a session.",
       from_session<kText>},
      {"SYSTEM$CANCEL_QUERY", "text query_id", "Cancels a running statement.", from_session<kText>},
      {"SYSTEM$CURRENT_USER_TASK_NAME", "", "The full name of the task that is running.", from_session<kText>},
      {"SYSTEM$GET_ICEBERG_TABLE_INFORMATION", "text table",
       "On Trino, how any Iceberg client can read the table's committed rows, as JSON.", from_session<kText>},
      {"SYSTEM$GET_PREDECESSOR_RETURN_VALUE", "[text task = '']",
       "In a task, the return value of the task before it. If there are several, name one.", from_session<kText>},
      {"SYSTEM$GET_TAG", "text tag, text object, text kind",
       "A tag's value on an object or a column, set or inherited.", from_session<kText>},
      {"SYSTEM$GET_TAG_ALLOWED_VALUES", "text tag", "The values that a tag allows, as JSON text.", from_session<kText>},
      {"SYSTEM$GET_TAG_ON_CURRENT_COLUMN", "text tag", "In a masking policy, a tag's value on the masked column.",
       from_session<kText>},
      {"SYSTEM$GET_TAG_ON_CURRENT_TABLE", "text tag", "In a policy, a tag's value on the protected table.",
       from_session<kText>},
      {"SYSTEM$GET_TASK_GRAPH_CONFIG", "[text path = '']", "In a task, its root's CONFIG, or the part at a path.",
       from_session<kText>},
      {"SYSTEM$ADD_EVENT", "text name, [any attributes]", "Does nothing, since Firn has no event table.", unrecorded},
      {"SYSTEM$SET_SPAN_ATTRIBUTES", "any attributes", "Does nothing, since Firn has no event table.", unrecorded},
      {"SYSTEM$LOG", "text level, any message", "Does nothing, since Firn has no event table.", unrecorded},
      {"SYSTEM$LOG_TRACE SYSTEM$LOG_DEBUG SYSTEM$LOG_INFO SYSTEM$LOG_WARN SYSTEM$LOG_ERROR SYSTEM$LOG_FATAL",
       "any message", "Does nothing, since Firn has no event table.", unrecorded},
      {"SYSTEM$PIPE_STATUS", "text pipe", "The state of a pipe and the files that wait for it, as JSON.",
       from_session<kText>},
      {"SYSTEM$SET_RETURN_VALUE", "text value", "Sets the return value of the task that is running.",
       from_session<kText>},
      {"SYSTEM$STREAM_HAS_DATA", "text stream", "Whether the stream has rows.", from_session<kBoolean>},
      {"SYSTEM$TASK_DEPENDENTS_ENABLE", "text task", "Resumes a task and all that come after it.", from_session<kText>},
      {"SYSTEM$TASK_RUNTIME_INFO", "text name", "In a task, a fact about its run, such as CURRENT_ROOT_TASK_NAME.",
       from_session<kText>},
      {"SYSTEM$VERIFY_DYNAMIC_TABLE", "text table",
       "Compares the table with its query, and gives the outcome as JSON. Firn's own.", from_session<kText>},
  };
}

}  // namespace firn::bind
