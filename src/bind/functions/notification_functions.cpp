// The functions that an alert calls, and those that build the arguments of SYSTEM$SEND_SNOWFLAKE_NOTIFICATION.

#include <array>

#include "bind/coercion.h"
#include "bind/functions/definition.h"
#include "catalog/kinds/integration.h"

namespace firn::bind {
namespace {

template <Type Result>
plan::ExprRef from_alert(const Invocation& call) {
  Row args;
  for (const plan::ExprRef& arg : call.args) {
    if (arg->as<plan::Literal>() == nullptr) throw call.error("its argument must be a constant");
    if (is_null(args.emplace_back(arg->as<plan::Literal>()->value))) return plan::null_of(Result);
  }
  return plan::literal(call.context.environment.session_value(call.name, args, call.context.location), Result);
}

plan::ExprRef one_member_json(const Invocation& call, const plan::ExprRef& key, const plan::ExprRef& value) {
  return call.apply("TO_JSON", {call.apply("OBJECT_CONSTRUCT", {key, value})});
}

plan::ExprRef typed_message(const Invocation& call) {
  std::string type = ascii_lower(call.name.substr(call.name.rfind('.') + 1));
  type[type.find('_')] = '/';
  return one_member_json(call, string_literal(type), call[0]);
}

plan::ExprRef integration_config(const Invocation& call) {
  constexpr std::array kProperties{"subject", "toAddress", "ccAddress", "bccAddress"};
  plan::Exprs members;
  for (std::size_t i = 1; call.has(i); ++i)
    members.insert(members.end(), {string_literal(kProperties.at(i - 1)), call[i]});
  return one_member_json(call, call[0], call.apply("OBJECT_CONSTRUCT", members));
}

plan::ExprRef without_placeholders(const Invocation& call) {
  plan::ExprRef text = call[0];
  for (const std::string_view mark : {catalog::Webhook::kSecretMark, catalog::Webhook::kMessageMark})
    text = call.apply("REPLACE", {text, string_literal(std::string(mark)), string_literal("REDACTED")});
  return text;
}

}  // namespace

FunctionFamily notification_functions() {
  return {
      {"SNOWFLAKE.ALERT.GET_CONDITION_QUERY_UUID", "",
       "In an alert's action, the query id of its condition, for RESULT_SCAN.", from_alert<kText>},
      {"SNOWFLAKE.ALERT.LAST_SUCCESSFUL_SCHEDULED_TIME", "",
       "In an alert, when its last run without an error was scheduled, or the start of 1970.",
       from_alert<Type::timestamp_ltz()>},
      {"SNOWFLAKE.ALERT.SCHEDULED_TIME", "", "In an alert, when this run was scheduled.",
       from_alert<Type::timestamp_ltz()>},
      {"SYSTEM$GET_ALERT_CONFIG", "[text path = '']", "In an alert, its CONFIG, or the part at a path.",
       from_alert<kText>},
      {"SNOWFLAKE.NOTIFICATION.APPLICATION_JSON", "text message", "A message that is JSON.", typed_message},
      {"SNOWFLAKE.NOTIFICATION.EMAIL_INTEGRATION_CONFIG",
       "text integration, text subject, array to, [array cc], [array bcc]",
       "An email integration to send to, with its recipients. Firn sends no email.", integration_config},
      {"SNOWFLAKE.NOTIFICATION.INTEGRATION", "text integration", "An integration to send to.", integration_config},
      {"SNOWFLAKE.NOTIFICATION.SANITIZE_WEBHOOK_CONTENT", "text message",
       "The message with REDACTED for each placeholder of a webhook.", without_placeholders},
      {"SNOWFLAKE.NOTIFICATION.TEXT_HTML", "text message", "A message that is HTML.", typed_message},
      {"SNOWFLAKE.NOTIFICATION.TEXT_PLAIN", "text message", "A message that is plain text.", typed_message},
  };
}

}  // namespace firn::bind
