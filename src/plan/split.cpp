#include "plan/split.h"

#include <algorithm>

#include "plan/build.h"
#include "plan/traverse.h"

namespace firn::plan {
namespace {

bool is_tall(const ExprRef& expr) { return height_of(expr) > 2 * kPieceHeight; }

/// Moves the lower parts of expressions into layers, each of which is computed over the ones before.
class Splitter {
 public:
  ExprRef top_of(const ExprRef& expr) { return is_tall(expr) ? split(expr, nullptr).expr : expr; }

  /// Returns the layers over `input`. Each passes on only what later ones, and `wanted`, need.
  [[nodiscard]] PlanRef layers_over(PlanRef input, ColumnSet wanted) const {
    std::vector<ColumnSet> passed(layers_.size());
    for (std::size_t i = layers_.size(); i-- > 0;) {
      for (const Assignment& piece : layers_[i]) wanted.erase(piece.column.id);
      passed[i] = wanted;
      for (const Assignment& piece : layers_[i]) wanted.merge(columns_read(piece.expr));
    }
    for (std::size_t i = 0; i < layers_.size(); ++i) {
      Assignments assignments = layers_[i];
      for (const Column& column : input->columns) {
        if (passed[i].contains(column.id)) assignments.push_back({column, ref(column)});
      }
      input = project(input, assignments);
    }
    return input;
  }

  [[nodiscard]] bool has_layers() const { return !layers_.empty(); }

 private:
  struct Piece {
    ExprRef expr;
    int height = 1;
    /// How many layers must lie below it.
    std::size_t layers = 0;
  };

  Piece split(const ExprRef& expr, std::shared_ptr<const Origin> origin) {
    const auto* node = expr->as<Call>();
    if (node == nullptr) return {expr};
    if (expr->origin) origin = expr->origin;
    Piece whole;
    Call rest = *node;
    for (std::size_t i = 0; i < rest.args.size(); ++i) {
      if (!is_always_evaluated(rest.function, i)) continue;
      Piece arg = split(rest.args[i], origin);
      if (arg.height >= kPieceHeight) arg = as_column(arg, origin);
      rest.args[i] = arg.expr;
      whole.height = std::max(whole.height, arg.height + 1);
      whole.layers = std::max(whole.layers, arg.layers);
    }
    whole.expr = std::make_shared<const Expr>(Expr{std::move(rest), expr->type, expr->origin});
    return whole;
  }

  /// The piece keeps the words that an error in it would have quoted.
  Piece as_column(const Piece& piece, const std::shared_ptr<const Origin>& origin) {
    layers_.resize(std::max(layers_.size(), piece.layers + 1));
    const ExprRef quoted = origin && !piece.expr->origin ? with_origin(piece.expr, *origin) : piece.expr;
    return {ref(layers_[piece.layers].emplace_back(assign(quoted)).column), 1, piece.layers + 1};
  }

  std::vector<Assignments> layers_;
};

PlanRef split_projection(const PlanRef& plan, const Project& node) {
  Splitter splitter;
  Exprs tops;
  for (const ExprRef& expr : node.exprs) tops.push_back(splitter.top_of(expr));
  if (!splitter.has_layers()) return plan;
  ColumnSet read;
  for (const ExprRef& top : tops) read.merge(columns_read(top));
  return make(Project{splitter.layers_over(node.input, std::move(read)), std::move(tops)}, plan->columns);
}

/// A conjunct's pieces meet only the rows that have passed the conjuncts before it.
PlanRef split_filter(const PlanRef& plan, const Filter& node) {
  // Over a join, any conjunct may be one of its keys.
  if (node.input->as<Join>() != nullptr || !is_tall(node.predicate)) return plan;
  const Exprs parts = conjuncts(node.predicate);
  for (auto part = parts.begin(); part != parts.end(); ++part) {
    Splitter splitter;
    Exprs rest{splitter.top_of(*part)};
    if (!splitter.has_layers()) continue;
    rest.insert(rest.end(), part + 1, parts.end());
    ColumnSet wanted = ids_of(plan->columns);
    wanted.merge(columns_read(rest.front()));
    const PlanRef passed = filter(node.input, all_of({parts.begin(), part}));
    return keep(filter(splitter.layers_over(passed, std::move(wanted)), all_of(rest)), plan->columns);
  }
  return plan;
}

}  // namespace

bool is_always_evaluated(Function function, std::size_t argument) {
  using enum Function;
  if (function == Let || function == Transform || function == KeepWhere || function == Reduce) return argument == 1;
  const bool is_lazy = function == Case || function == Coalesce || function == And || function == Or ||
                       function == In || function == NullIf;
  return function != Fails && (!is_lazy || argument == 0);
}

int height_of(const ExprRef& expr) {
  int below = 0;
  for (const ExprRef& part : children(*expr)) below = std::max(below, height_of(part));
  return below + 1;
}

PlanRef split_tall(const PlanRef& plan) {
  if (const auto* node = plan->as<Project>()) return split_projection(plan, *node);
  if (const auto* node = plan->as<Filter>()) return split_filter(plan, *node);
  return plan;
}

}  // namespace firn::plan
