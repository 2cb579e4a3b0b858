#include "session/send_notification.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/words.h"
#include "execution/statements/queries.h"
#include "sql/lexer.h"
#include "sql/parser.h"
#include "tasks/notifier.h"
#include "types/json.h"

namespace firn::session {

using namespace execution;

namespace {

constexpr const char* kSendProcedure = "SYSTEM$SEND_SNOWFLAKE_NOTIFICATION";
constexpr std::size_t kLongestMessage = std::size_t{128} << 10U;

/// Returns the members of an argument, which is a JSON object as text, or an array of them.
json::Members argument_members(const Value& argument, std::string_view expected) {
  const auto wrong = [&] { return Error(errc::kInvalidValue, fmt::format("{} needs {}.", kSendProcedure, expected)); };
  const std::string whole = is_null(argument) ? "" : json::parse(std::get<std::string>(argument)).value_or("");
  if (whole.empty()) throw wrong();
  json::Members all;
  for (const std::string_view item :
       json::kind_of(whole) == json::Kind::Array ? json::elements(whole) : std::vector<std::string_view>{whole}) {
    const json::Members members = json::members(json::parse(json::unquote(item)).value_or("{}"));
    if (members.empty()) throw wrong();
    for (const auto& member : members) {
      if (std::ranges::count(all, member.first, &json::Members::value_type::first) > 0)
        throw Error(errc::kInvalidValue, fmt::format("{} was given '{}' twice.", kSendProcedure, member.first));
      all.push_back(member);
    }
  }
  if (all.empty()) throw wrong();
  return all;
}

/// A webhook takes one message, so this chooses among several: plain text, else JSON, else HTML.
tasks::Message chosen_message(const Value& argument) {
  const json::Members given = argument_members(
      argument, "a message that is not NULL, as SNOWFLAKE.NOTIFICATION.TEXT_PLAIN or APPLICATION_JSON makes it");
  for (const std::string_view type : split_words("text/plain application/json text/html")) {
    const auto found = std::ranges::find(given, type, &json::Members::value_type::first);
    if (found == given.end()) continue;
    std::string text = json::unquote(found->second);
    if (text.size() > kLongestMessage) throw Error(errc::kTooLong, "A notification can have at most 128 KiB.");
    if (type != "application/json") return {std::string(type), std::move(text)};
    // The text may be put into a body as it is, so it has to be one JSON value.
    const std::optional<std::string> canonical = json::parse(text);
    if (!canonical || canonical->empty()) throw Error(errc::kBadJson, "The message of APPLICATION_JSON is not JSON.");
    return {std::string(type), json::plain(*canonical)};
  }
  throw Error(errc::kInvalidValue, "A message's type must be text/plain, text/html or application/json.");
}

Row argument_texts(const StatementContext& ctx, const sql::Call& call) {
  sql::Select select;
  for (const sql::ExprPtr& arg : call.args)
    select.items.push_back(
        {std::make_shared<const sql::Expr>(sql::Expr{sql::Cast{arg, Type::varchar()}, arg->location, arg->text})});
  Request unpaged = *ctx.state.request;
  unpaged.paged = false;
  SessionState state = ctx.state;
  state.request = &unpaged;
  return run_query({state, ctx.watch, ctx.text}, std::make_shared<const sql::Query>(sql::Query{select})).rows.at(0);
}

}  // namespace

bool sends_notification(const sql::CallProcedure& statement) {
  const sql::Name& name = statement.call.name;
  return statement.is_of_system() && (name.last() == kSendProcedure || name.last() == "SYSTEM$SEND_EMAIL");
}

Result send_notification(const StatementContext& ctx, const sql::Call& call) {
  if (call.name.last() != kSendProcedure) {
    throw compilation_error(errc::kUnsupported,
                            fmt::format("Unsupported feature '{}'. Firn sends no email, but {} can call a webhook.",
                                        call.name.last(), kSendProcedure),
                            call.name.location);
  }
  if (call.args.size() != 2) {
    throw compilation_error(errc::kWrongArguments,
                            fmt::format("{} takes a message and an integration.", kSendProcedure), call.name.location);
  }
  const Row args = argument_texts(ctx, call);
  const tasks::Message message = chosen_message(args[0]);
  const catalog::CatalogRef catalog = ctx.store().catalog();
  const bind::Names names = ctx.state.names(*catalog, "CALL");
  tasks::Notifier& notifier = ctx.state.services.tasks.notifier();
  std::vector<std::string> targets;
  for (const auto& [name, options] :
       argument_members(args[1], "an integration, as SNOWFLAKE.NOTIFICATION.INTEGRATION names it")) {
    const auto& integration = names.object<catalog::Integration>(sql::parse_name(name));
    notifier.check(names.access(), integration);
    targets.push_back(integration.name);
  }
  const std::string source = json::object({{"query_id", json::string(ctx.watch.query_id)}});
  for (const std::string& target : targets) notifier.enqueue({target, message, "STORED_PROCEDURE", source});
  return {.columns = {{kSendProcedure, Type::varchar()}}, .rows = {{std::string("Enqueued notifications")}}};
}

}  // namespace firn::session
