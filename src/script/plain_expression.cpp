#include "script/plain_expression.h"

#include "bind/query.h"
#include "runtime/operators/evaluate.h"
#include "runtime/operators/vector_operations.h"
#include "sql/lexer.h"
#include "sql/placeholders.h"
#include "types/instant_value.h"

namespace firn::script {

using namespace execution;

namespace {

using plan::Function;

/// Binds each variable as a column, and refuses whatever takes a statement.
class PlainEnvironment final : public bind::Environment {
 public:
  PlainEnvironment(const SessionState& state, const Frame& frame, std::vector<PlainExpression::Input>& inputs,
                   std::optional<plan::Column>& clock)
      : state_(state), frame_(frame), inputs_(inputs), clock_(clock) {}

  [[nodiscard]] std::string time_zone() const override { return state_.parameters.time_zone; }
  [[nodiscard]] const Conventions& conventions() const override { return state_.parameters.conventions; }
  [[nodiscard]] bool has_session() const override { return true; }

  [[nodiscard]] plan::ExprRef clock() const override {
    if (!clock_) clock_ = plan::Column::fresh(Type::timestamp_ltz());
    return plan::ref(*clock_);
  }

  [[nodiscard]] plan::ExprRef variable(const sql::Identifier& name) const override {
    const std::optional<std::string> key = sql::placeholder_of(name.name);
    plan::ExprRef found = key ? script_variable({{ascii_upper(*key)}}) : nullptr;
    if (!found) refuse();
    return found;
  }

  [[nodiscard]] plan::ExprRef script_variable(const sql::Name& name) const override {
    const std::optional<Frame::Place> place = frame_.place_of(name.parts);
    const Variable* variable = place ? frame_.at(*place) : nullptr;
    if (variable == nullptr) return nullptr;
    if (variable->type.kind == TypeKind::Null) refuse();
    const auto known = std::ranges::find(inputs_, *place, &PlainExpression::Input::place);
    if (known != inputs_.end()) return plan::ref(known->column);
    inputs_.push_back({*place, plan::Column::fresh(variable->type)});
    return plan::ref(inputs_.back().column);
  }

  [[nodiscard]] Value context_value(std::string_view /*function*/, Location /*location*/) const override { refuse(); }
  [[nodiscard]] Value query_id(std::int64_t /*index*/, Location /*location*/) const override { refuse(); }
  Value session_value(std::string_view /*function*/, const Row& /*args*/, Location /*location*/) override { refuse(); }
  bind::Past& past(std::string_view /*purpose*/, Location /*location*/) override { refuse(); }
  [[nodiscard]] bind::TableFunction table_function(const sql::Name& /*name*/) const override { refuse(); }
  void redact(const bind::Redaction& /*redaction*/) override { refuse(); }
  [[nodiscard]] bind::Table information_view(ObjectId /*database*/, SessionId /*session*/,
                                             const sql::Name& /*name*/) const override {
    refuse();
  }
  [[nodiscard]] bind::Table usage_view(const bind::Names& /*names*/, const sql::Name& /*name*/) const override {
    refuse();
  }
  std::vector<Row> evaluate(const plan::PlanRef& /*plan*/, std::string_view /*purpose*/,
                            Location /*location*/) override {
    refuse();
  }

 private:
  [[noreturn]] static void refuse() { throw sql::unsupported("this outside a query"); }

  const SessionState& state_;
  const Frame& frame_;
  std::vector<PlainExpression::Input>& inputs_;
  std::optional<plan::Column>& clock_;
};

bool draws_a_number(const plan::Expr& expr) {
  return expr.call_of(Function::NextValue) != nullptr || expr.call_of(Function::Sequence) != nullptr;
}

bool is_whole(const Type& type) {
  return type.kind == TypeKind::Boolean || (type.kind == TypeKind::Number && type.scale == 0);
}

std::optional<Int128> whole_of(const Value& value) {
  if (const auto* number = std::get_if<Int128>(&value)) return *number;
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? 1 : 0;
  return std::nullopt;
}

/// The operands fit 64 bits, so no result passes 38 digits, and the binder has given it a type that holds it.
std::optional<Int128> whole_result(Function function, Int128 left, Int128 right) {
  switch (function) {
    case Function::Add:
      return left + right;
    case Function::Subtract:
      return left - right;
    case Function::Multiply:
      return left * right;
    case Function::Modulo:
      return right != 0 ? std::optional(left % right) : std::nullopt;
    case Function::Equal:
      return left == right;
    case Function::NotEqual:
      return left != right;
    case Function::Less:
      return left < right;
    case Function::LessEqual:
      return left <= right;
    case Function::Greater:
      return left > right;
    case Function::GreaterEqual:
      return left >= right;
    case Function::And:
      return left & right;
    case Function::Or:
      return left | right;
    default:
      return std::nullopt;
  }
}

}  // namespace

std::optional<PlainExpression> PlainExpression::bind(const SessionState& state, const Frame& frame,
                                                     const sql::Fragment& fragment) {
  PlainExpression bound;
  try {
    const catalog::CatalogRef catalog = state.services.store.catalog();
    PlainEnvironment environment(state, frame, bound.inputs_, bound.clock_);
    const sql::ExprPtr parsed = sql::parse_expression(
        fragment.text, {}, {.conventions = state.parameters.conventions, .strict = state.services.strict});
    bound.expr_ = bind::bind_plain_expression(state.names(*catalog, "SELECT"), environment, *parsed);
  } catch (const Error&) {
    return std::nullopt;
  }
  if (!bound.expr_ || plan::contains(bound.expr_, draws_a_number) || !runtime::can_evaluate(bound.expr_))
    return std::nullopt;
  return bound;
}

bool PlainExpression::fits(const Frame& frame) const {
  return std::ranges::all_of(inputs_, [&](const Input& input) {
    const Variable* variable = frame.at(input.place);
    return variable != nullptr && variable->type == input.column.type;
  });
}

std::optional<Int128> PlainExpression::whole_value(const plan::Expr& expr, const Frame& frame) const {
  if (!is_whole(expr.type)) return std::nullopt;
  if (const auto* literal = expr.as<plan::Literal>()) return whole_of(literal->value);
  if (const auto* column = expr.as<plan::ColumnRef>()) {
    const auto input = std::ranges::find(inputs_, column->id, [](const Input& each) { return each.column.id; });
    return whole_of(frame.at(input->place)->value);
  }
  const auto& call = std::get<plan::Call>(expr.node);
  if (call.args.empty() || call.args.size() > 2) return std::nullopt;
  const std::optional<Int128> left = whole_value(*call.args.front(), frame);
  if (!left || !fits_word(*left)) return std::nullopt;
  if (call.args.size() == 1) {
    const Type& from = call.args.front()->type;
    return call.function == Function::Cast && from.kind == expr.type.kind && from.precision <= expr.type.precision
               ? left
               : std::nullopt;
  }
  const std::optional<Int128> right = whole_value(*call.args.back(), frame);
  return right && fits_word(*right) ? whole_result(call.function, *left, *right) : std::nullopt;
}

std::optional<Variable> PlainExpression::evaluate(const SessionState& state, const Frame& frame) const {
  const Type& type = expr_->type;
  if (const std::optional<Int128> whole = whole_value(*expr_, frame))
    return Variable{type.kind == TypeKind::Boolean ? Value(*whole != 0) : Value(*whole), type};
  runtime::RowSet row(1, inputs_.size());
  for (const Input& input : inputs_)
    row.add(input.column.id, share(ColumnVector::filled(frame.at(input.place)->value, input.column.type, 1)));
  if (clock_)
    row.add(clock_->id, share(ColumnVector::filled(timestamp_value(state.services.store.now()), clock_->type, 1)));
  try {
    runtime::Workspace workspace;
    return Variable{runtime::evaluate(expr_, row, workspace)->value(0, type), type};
  } catch (const runtime::Declined&) {
    return std::nullopt;
  }
}

}  // namespace firn::script
