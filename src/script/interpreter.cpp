#include "script/interpreter.h"

#include <fmt/format.h>

#include "base/error_text.h"
#include "base/scoped.h"
#include "script/evaluator.h"
#include "script/statements.h"

namespace firn::script {

using namespace execution;

namespace {

using namespace sql::steps;
using sql::BuiltInSlots;
using sql::Slot;

/// What follows a step.
enum class Flow : std::uint8_t { Next, Break, Continue, Return };

/// An exception of the script.
struct Failure {
  enum class Kind : std::uint8_t { Statement, Expression, Declared };

  Error cause;
  Kind kind{};
  Location location;
  Slot declaration = 0;
};

/// The error of a SQL statement. Any other is of an expression.
struct StatementError : Error {
  using Error::Error;
};

/// Carries a failure up to the block that handles it, or out of the script if `block` is null.
struct Unwinding : std::exception {
  Unwinding(Failure what, const Block* to, const Handler* by, Flow then = Flow::Next)
      : failure(std::move(what)), block(to), handler(by), flow(then) {}

  Failure failure;
  const Block* block;
  /// This is null if a CONTINUE handler has run already, and has ended with `flow`.
  const Handler* handler;
  Flow flow;
};

bool takes(const Handler& handler, const Failure& failure) {
  if (handler.takes_others) return true;
  if (failure.kind == Failure::Kind::Declared) return std::ranges::count(handler.exceptions, failure.declaration) > 0;
  return failure.kind == Failure::Kind::Statement ? handler.takes_statement_errors : handler.takes_expression_errors;
}

class Interpreter {
 public:
  Interpreter(const StatementContext& ctx, const sql::Script& script)
      : ctx_(ctx), script_(script), frame_(script, ctx.state), evaluator_(ctx, script, frame_) {}

  Returned run_with(std::vector<Variable> arguments) {
    for (Slot slot = BuiltInSlots::kCount; const Variable& argument : arguments) frame_[slot++].variable = argument;
    try {
      run(script_.body);
    } catch (const Unwinding& unwinding) {
      const Failure& failure = unwinding.failure;
      const char* built_in = failure.kind == Failure::Kind::Statement ? "STATEMENT_ERROR" : "EXPRESSION_ERROR";
      throw uncaught(
          failure.cause,
          failure.kind == Failure::Kind::Declared ? script_.declarations[failure.declaration].name : built_in,
          failure.location);
    }
    for (Slot slot = BuiltInSlots::kCount; Variable & argument : arguments) argument = frame_[slot++].variable;
    returned_.parameters = std::move(arguments);
    return std::move(returned_);
  }

 private:
  Flow run(const sql::Steps& steps) {
    for (const sql::Step& step : steps) {
      Flow flow = Flow::Next;
      try {
        flow = std::visit([&](const auto& node) { return execute(node, step.location); }, step.node);
      } catch (const StatementError& error) {
        raise({without_expression(error), Failure::Kind::Statement, step.location});
      } catch (const Error& error) {
        if (error.code() == errc::kCancelled) throw;
        raise({without_expression(error), Failure::Kind::Expression, step.location});
      }
      if (flow != Flow::Next) return flow;
    }
    return Flow::Next;
  }

  /// Returns only if a CONTINUE handler takes the failure.
  void raise(const Failure& failure) {
    for (std::size_t depth = blocks_.size(); depth-- > 0;) {
      const Block* block = blocks_[depth];
      const auto handler =
          std::ranges::find_if(block->handlers, [&](const Handler& each) { return takes(each, failure); });
      if (handler == block->handlers.end()) continue;
      if (!handler->continues) throw Unwinding(failure, block, &*handler);
      const Scoped outside(blocks_, std::vector(blocks_.begin(), blocks_.begin() + static_cast<std::ptrdiff_t>(depth)));
      if (const Flow flow = handle(*handler, failure); flow != Flow::Next)
        throw Unwinding(failure, block, nullptr, flow);
      return;
    }
    throw Unwinding(failure, nullptr, nullptr);
  }

  Flow handle(const Handler& handler, const Failure& failure) {
    const Scoped handled(handled_, &failure);
    const Scoped code(built_in(BuiltInSlots::kCode), Value(Int128{failure.cause.code().number}));
    const Scoped message(built_in(BuiltInSlots::kMessage), Value(std::string(failure.cause.what())));
    const Scoped state(built_in(BuiltInSlots::kState), Value(std::string(failure.cause.code().sqlstate)));
    return run(handler.body);
  }

  Value& built_in(Slot slot) { return frame_[slot].variable.value; }

  Flow execute(const Block& block, Location /*location*/) {
    if (const Flow flow = run(block.declarations); flow != Flow::Next) return flow;
    const std::size_t depth = blocks_.size();
    blocks_.push_back(&block);
    try {
      const Flow flow = run(block.body);
      blocks_.resize(depth);
      return flow;
    } catch (const Unwinding& unwinding) {
      blocks_.resize(depth);
      if (unwinding.block != &block) throw;
      return unwinding.handler != nullptr ? handle(*unwinding.handler, unwinding.failure) : unwinding.flow;
    }
  }

  Flow execute(const Raise& step, Location location) {
    if (!step.exception) {
      raise(*handled_);
    } else {
      const sql::Declaration& declared = script_.declarations[*step.exception];
      raise({Error({declared.code, "P0001"}, declared.message), Failure::Kind::Declared, location, *step.exception});
    }
    return Flow::Next;
  }

  Flow execute(const Reset& step, Location /*location*/) {
    frame_.reset(step.slot);
    return Flow::Next;
  }

  Flow execute(const Assign& step, Location /*location*/) {
    Variable value = evaluator_.value_of(step.value);
    if (step.target) frame_.set(*step.target, std::move(value));
    return Flow::Next;
  }

  ResultRef run_sql(const sql::Fragment& sql, Bindings bindings = {}) {
    frame_.enter(sql);
    ResultRef result;
    try {
      result =
          run_child(ctx_, {.bindings = std::move(bindings), .others = ctx_.state.request->others, .script = &frame_},
                    sql.text, sql.start);
    } catch (const Error& error) {
      if (error.code() == errc::kCancelled) throw;
      throw StatementError(error.code(), error.what());
    }
    // ALTER SESSION changes what a bound expression means, and so may a procedure that runs it.
    if (ctx_.state.parameters.time_zone != time_zone_ || result->verb == Verb::AlterSession) evaluator_.forget();
    time_zone_ = ctx_.state.parameters.time_zone;

    const bool is_dml = result->kind == Result::Kind::Dml;
    const std::int64_t count = is_dml ? result->count_of("number of rows") : std::ssize(result->rows);
    built_in(BuiltInSlots::kRowCount) = is_dml ? Value(Int128{count}) : Value();
    built_in(BuiltInSlots::kFound) = is_dml ? Value(count > 0) : Value();
    built_in(BuiltInSlots::kNotFound) = is_dml ? Value(count == 0) : Value();
    built_in(BuiltInSlots::kActivityCount) = Int128{count};
    built_in(BuiltInSlots::kQueryId) = result->query_id;
    return result;
  }

  /// Past the last row, each variable gets NULL.
  void take_row(const Result& rows, std::size_t row, const std::vector<Slot>& into) {
    if (rows.columns.size() < into.size())
      throw Error(errc::kScriptFailed,
                  fmt::format("INTO has {} variables, for {} column(s).", into.size(), rows.columns.size()));
    for (std::size_t i = 0; i < into.size(); ++i)
      frame_.set(into[i], {row < rows.rows.size() ? rows.rows[row][i] : Value(), rows.columns[i].type});
  }

  Flow execute(const Run& step, Location /*location*/) {
    const ResultRef result = run_sql(step.sql);
    if (step.result_set) frame_[*step.result_set].rows = result;
    if (step.into.empty()) return Flow::Next;
    if (result->rows.size() > 1 || result->columns.size() != step.into.size()) {
      throw StatementError(errc::kScriptFailed,
                           fmt::format("INTO expects 1 row of {} column(s), but got {} of {}.", step.into.size(),
                                       result->rows.size(), result->columns.size()));
    }
    take_row(*result, 0, step.into);
    return Flow::Next;
  }

  Flow execute(const Branch& step, Location /*location*/) {
    const auto chosen =
        std::ranges::find_if(step.conditions, [&](const sql::Fragment& each) { return evaluator_.holds(each); });
    return run(step.bodies[static_cast<std::size_t>(chosen - step.conditions.begin())]);
  }

  Flow execute(const Jump& step, Location /*location*/) {
    label_ = step.label;
    return step.leaves ? Flow::Break : Flow::Continue;
  }

  /// Runs a loop's body once. Returns what follows the loop if that ends it.
  std::optional<Flow> iterate(const Loop& loop) {
    if (ctx_.watch.stop.stop_requested()) throw cancelled_error();
    const Flow flow = run(loop.body);
    if (flow == Flow::Next) return std::nullopt;
    if (flow == Flow::Return || (!label_.empty() && label_ != loop.label)) return flow;
    return flow == Flow::Break ? std::optional(Flow::Next) : std::nullopt;
  }

  Flow repeat(const Loop& loop, const Conditions& over) {
    while (!over.before || evaluator_.holds(*over.before)) {
      if (const auto flow = iterate(loop)) return *flow;
      if (over.until && evaluator_.holds(*over.until)) break;
    }
    return Flow::Next;
  }

  Int128 bound_of(const sql::Fragment& fragment) {
    const Value bound = converted(evaluator_.value_of(fragment), Type::number(), time_zone_);
    if (is_null(bound)) throw Error(errc::kScriptFailed, "A bound of a FOR loop cannot be NULL.");
    return std::get<Int128>(bound);
  }

  Flow repeat(const Loop& loop, const Counter& over) {
    const Int128 first = bound_of(over.from);
    const Int128 last = bound_of(over.to);
    for (Int128 i = first; i <= last; ++i) {
      frame_[over.slot].variable.value = over.is_reversed ? last - (i - first) : i;
      if (const auto flow = iterate(loop)) return *flow;
    }
    return Flow::Next;
  }

  /// A loop goes on from where an open cursor is, and leaves it closed.
  Flow repeat(const Loop& loop, const Rows& over) {
    const bool is_cursor = script_.declarations[over.source].kind == sql::Declaration::Kind::Cursor;
    Frame::Cell source{};
    if (is_cursor && !frame_[over.source].rows) open(over.source, {});
    source.rows = rows_of(over.source);
    if (is_cursor) source = std::exchange(frame_[over.source], {});

    Frame::Cell& record = frame_[over.record];
    record.rows = source.rows;
    for (const Row& row : std::span(source.rows->rows).subspan(source.next_row)) {
      record.fields.clear();
      for (std::size_t i = 0; i < row.size(); ++i) record.fields.push_back({row[i], source.rows->columns[i].type});
      if (const auto flow = iterate(loop)) return *flow;
    }
    return Flow::Next;
  }

  Flow execute(const Loop& loop, Location /*location*/) {
    return std::visit([&](const auto& over) { return repeat(loop, over); }, loop.over);
  }

  const ResultRef& rows_of(Slot slot) {
    if (frame_[slot].rows) return frame_[slot].rows;
    const sql::Declaration& declared = script_.declarations[slot];
    const bool is_cursor = declared.kind == sql::Declaration::Kind::Cursor;
    throw Error(errc::kScriptFailed, is_cursor
                                         ? fmt::format("Cursor {} is not open.", declared.name)
                                         : fmt::format("RESULTSET {} has not been given a statement.", declared.name));
  }

  void open(Slot cursor, std::vector<Variable> arguments) {
    const sql::Declaration& declared = script_.declarations[cursor];
    frame_[cursor] = {.rows = declared.query ? run_sql(*declared.query, numbered(std::move(arguments)))
                                             : rows_of(declared.result_set)};
  }

  Flow execute(const Open& step, Location /*location*/) {
    std::vector<Variable> arguments;
    for (const sql::Fragment& argument : step.arguments) arguments.push_back(evaluator_.value_of(argument));
    open(step.cursor, std::move(arguments));
    return Flow::Next;
  }

  Flow execute(const Fetch& step, Location /*location*/) {
    const Result& rows = *rows_of(step.cursor);
    std::size_t& next = frame_[step.cursor].next_row;
    take_row(rows, next, step.into);
    next = std::min(next + 1, rows.rows.size());
    return Flow::Next;
  }

  Flow execute(const Close& step, Location /*location*/) {
    frame_.reset(step.cursor);
    return Flow::Next;
  }

  Flow execute(const Return& step, Location /*location*/) {
    if (step.value) returned_.value = evaluator_.value_of(*step.value);
    if (step.table) returned_.table = rows_of(*step.table);
    return Flow::Return;
  }

  const StatementContext& ctx_;
  const sql::Script& script_;
  Frame frame_;
  Evaluator evaluator_;
  std::string time_zone_ = ctx_.state.parameters.time_zone;
  /// The blocks whose handlers apply, the innermost last.
  std::vector<const Block*> blocks_;
  const Failure* handled_ = nullptr;
  /// The label of the last BREAK or CONTINUE.
  std::string_view label_;
  Returned returned_;
};

}  // namespace

Returned run_script(const StatementContext& ctx, const sql::Script& script, std::vector<Variable> arguments) {
  return Interpreter(ctx, script).run_with(std::move(arguments));
}

}  // namespace firn::script
