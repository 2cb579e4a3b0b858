#include "execution/binds/uses.h"

#include "plan/build.h"
#include "plan/traverse.h"

namespace firn::execution {
namespace {

class UseFinder {
 public:
  UseFinder(const plan::ColumnSet& columns, bool through_text) : through_text_(through_text) {
    for (const plan::ColumnId id : columns) sources_[id] = {id};
  }

  ColumnUses find(const plan::PlanRef& root) {
    plan::for_each_node(root, [this](const plan::PlanRef& node) { visit(*node); });
    for (const plan::Column& column : root->columns) {
      for (const plan::ColumnId id : sources_[column.id]) uses_[id].push_back(nullptr);
    }
    return std::move(uses_);
  }

 private:
  /// Notes the uses within an expression, and returns the followed columns whose values it passes on.
  plan::ColumnSet follow(const plan::ExprRef& expr) {
    if (const auto* column = expr->as<plan::ColumnRef>()) return sources_[column->id];
    plan::ColumnSet taken;
    for (const plan::ExprRef& child : plan::children(*expr)) taken.merge(follow(child));
    for (const plan::ColumnId id : taken) uses_[id].push_back(expr);
    if (const auto* subquery = expr->as<plan::Subquery>();
        subquery != nullptr && subquery->kind == plan::Subquery::Kind::Scalar)
      return sources_[subquery->plan->columns.front().id];
    const bool is_text = expr->type.kind == TypeKind::Varchar ||
                         (expr->type.kind == TypeKind::Variant && expr->call_of(plan::Function::Cast) != nullptr);
    return through_text_ && is_text ? taken : plan::ColumnSet{};
  }

  void assign(const plan::Columns& columns, const plan::Exprs& values) {
    for (std::size_t i = 0; i < values.size(); ++i) sources_[columns[i].id].merge(follow(values[i]));
  }

  void assign_result(const plan::Column& result, const plan::AggregateCall& call) {
    if (!through_text_ || result.type.kind != TypeKind::Varchar) return;
    for (const plan::ExprRef& arg : call.args) assign({result}, {arg});
  }

  void visit(const plan::Plan& node) {
    if (const auto* project = node.as<plan::Project>()) {
      assign(node.columns, project->exprs);
    } else if (const auto* values = node.as<plan::Values>()) {
      for (const plan::Exprs& row : values->rows) assign(node.columns, row);
    } else if (const auto* all = node.as<plan::UnionAll>()) {
      for (const plan::PlanRef& input : all->inputs) assign(node.columns, plan::refs(input->columns));
    } else if (const auto* shared = node.as<plan::Shared>()) {
      assign(node.columns, plan::refs(shared->definition->columns));
    } else if (const auto* aggregate = node.as<plan::Aggregate>()) {
      std::size_t place = aggregate->keys.size();
      for (const plan::AggregateCall& call : aggregate->calls) assign_result(node.columns[place++], call);
    } else if (const auto* window = node.as<plan::Window>()) {
      std::size_t place = window->input->columns.size();
      for (const plan::WindowCall& each : window->calls) assign_result(node.columns[place++], each.call);
    } else {
      for (const plan::ExprRef& expr : plan::expressions(node)) follow(expr);
    }
  }

  bool through_text_;
  /// For each column of the plan, the followed columns whose values it holds.
  std::map<plan::ColumnId, plan::ColumnSet> sources_;
  ColumnUses uses_;
};

}  // namespace

ColumnUses uses_of(const plan::PlanRef& plan, const plan::ColumnSet& columns, bool through_text) {
  return UseFinder(columns, through_text).find(plan);
}

}  // namespace firn::execution
