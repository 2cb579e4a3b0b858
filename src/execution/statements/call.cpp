// CALL, which takes only the SYSTEM$ functions.

#include <fmt/core.h>

#include "base/durations.h"
#include "base/error.h"
#include "bind/functions/registry.h"
#include "bind/text_match.h"
#include "execution/listing.h"
#include "execution/statement_context.h"

namespace firn::session {
namespace {

constexpr std::string_view kAdvanceClock = "SYSTEM$ADVANCE_CLOCK";

/// The value of an argument that reads no table.
Value evaluate(const Run& run, const sql::ExprPtr& expr) {
  const sql::Expr text{sql::Cast{expr, Type::varchar()}, expr->location, expr->text};
  const sql::Select select{.items = {{std::make_shared<const sql::Expr>(text)}}};
  return execute(run, std::make_shared<const sql::Query>(sql::Query{select})).rows.at(0).at(0);
}

}  // namespace

Result execute(const Run& run, const sql::CallProcedure& procedure) {
  const sql::Call& call = procedure.call;
  if (call.name.parts.size() == 1 && call.name.last().starts_with("SYSTEM$") &&
      bind::find_function(call.name.last()) != nullptr) {
    const sql::Select select{
        .items = {{std::make_shared<const sql::Expr>(sql::Expr{call, call.name.location}), call.name.last()}}};
    return execute(run, std::make_shared<const sql::Query>(sql::Query{select}));
  }
  if (call.name.parts.size() > 1 || call.name.last() != kAdvanceClock) {
    throw compilation_error(errc::kUnsupported,
                            fmt::format("Unsupported feature 'stored procedures': {}{}", bind::display(call.name),
                                        bind::did_you_mean(call.name.last(), {std::string(kAdvanceClock)})),
                            call.name.location);
  }
  const Value text = call.args.size() == 1 ? evaluate(run, call.args.front()) : Value{};
  const auto duration = is_null(text) ? std::nullopt : parse_duration(std::get<std::string>(text));
  if (!duration) {
    throw compilation_error(errc::kWrongArguments,
                            fmt::format("{} takes one duration, such as '5 minutes'.", kAdvanceClock),
                            call.name.location);
  }
  run.dynamic_tables().advance_clock(*duration, run.watch);
  return {.columns = {{std::string(kAdvanceClock), Type::timestamp_ltz()}}, .rows = {{cell_value(run.store().now())}}};
}

}  // namespace firn::session
