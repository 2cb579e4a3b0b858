#include "execution/statements/call.h"

#include <fmt/core.h>

#include "base/durations.h"
#include "base/error.h"
#include "bind/functions/registry.h"
#include "bind/text_match.h"
#include "execution/executor.h"
#include "execution/listing.h"
#include "execution/statements/queries.h"
#include "sql/lexer.h"

namespace firn::execution {
namespace {

constexpr std::string_view kAdvanceClock = "SYSTEM$ADVANCE_CLOCK";
constexpr std::string_view kCheckpoint = "SYSTEM$CHECKPOINT";

/// Returns the value, as text, of an argument that reads no table.
Value evaluate(const StatementContext& ctx, const sql::ExprPtr& expr) {
  const sql::Expr text{sql::Cast{expr, Type::varchar()}, expr->location, expr->text};
  const sql::Select select{.items = {{std::make_shared<const sql::Expr>(text)}}};
  return execute(ctx, std::make_shared<const sql::Query>(sql::Query{select})).rows.at(0).at(0);
}

}  // namespace

Result call_system(const StatementContext& ctx, const sql::Call& call) {
  if (bind::find_function(call.name.last()) != nullptr) {
    const sql::Select select{
        .items = {{std::make_shared<const sql::Expr>(sql::Expr{call, call.name.location}), call.name.last()}}};
    return execute(ctx, std::make_shared<const sql::Query>(sql::Query{select}));
  }
  if (call.name.last() == kCheckpoint) {
    if (!call.args.empty())
      throw compilation_error(errc::kWrongArguments, fmt::format("{} takes no argument.", kCheckpoint),
                              call.name.location);
    if (!ctx.state.names(*ctx.store().catalog(), "CALL").access().has_role(catalog::kAccountAdmin))
      throw catalog::not_authorized(
          fmt::format("Insufficient privileges to call {}. That takes the role ACCOUNTADMIN.", kCheckpoint));
    ctx.store().engine().checkpoint(ctx.watch);
    return status();
  }
  if (call.name.last() != kAdvanceClock) {
    throw compilation_error(
        errc::kUnsupported,
        fmt::format("Unsupported feature '{}'.{}", bind::display(call.name),
                    bind::did_you_mean(call.name.last(), {std::string(kAdvanceClock), std::string(kCheckpoint)})),
        call.name.location);
  }
  const Value text = call.args.size() == 1 ? evaluate(ctx, call.args.front()) : Value{};
  const auto duration = is_null(text) ? std::nullopt : parse_duration(std::get<std::string>(text));
  if (!duration) {
    throw compilation_error(errc::kWrongArguments,
                            fmt::format("{} takes one duration, such as '5 minutes'.", kAdvanceClock),
                            call.name.location);
  }
  ctx.dynamic_tables().advance_clock(*duration, ctx.watch);
  return {.columns = {{std::string(kAdvanceClock), Type::timestamp_ltz()}}, .rows = {{cell_value(ctx.store().now())}}};
}

}  // namespace firn::execution
