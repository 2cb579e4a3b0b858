#include "plan/text.h"

#include <fmt/format.h>

#include <array>
#include <utility>

#include "base/join.h"
#include "base/overloaded.h"
#include "plan/changes.h"
#include "plan/traverse.h"
#include "types/json.h"

namespace firn::plan {
namespace {

template <class Enum, std::size_t N>
std::string word(Enum value, const std::array<const char*, N>& words) {
  return words.at(static_cast<std::size_t>(value));
}

constexpr std::array kJoins{"Inner", "Left", "Full", "Semi", "Anti", "Mark", "AsOf"};
constexpr std::array kSubqueries{"Scalar", "Exists", "Any"};
constexpr std::array kEdges{"start", "preceding", "current", "following", "end"};
constexpr std::array kFlattenModes{"object", "array", "both"};

std::string field_text(FieldId field) {
  if (field == kStampField) return "stamp";
  return field == kRowIdField ? "id" : fmt::format("f{}", raw(field));
}

std::string literal_text(const Value& value, const Type& type) {
  if (const auto* nanoseconds = std::get_if<Int128>(&value); nanoseconds != nullptr && type.counts_nanoseconds())
    // In microseconds.
    return json::number(*nanoseconds, kNanosecondScale - kMicrosecondScale) + ":" + to_string(type);
  const std::string digits = std::visit(Overloaded{[](std::monostate) { return std::string("null"); },
                                                   [](const std::string& text) { return fmt::format("{:?}", text); },
                                                   [](const auto& other) { return fmt::format("{}", other); }},
                                        value);
  const bool plain = firn::is_null(value) || type.kind == TypeKind::Boolean || type.kind == TypeKind::Varchar ||
                     (type.kind == TypeKind::Number && type.scale == 0);
  return plain ? digits : digits + ":" + to_string(type);
}

}  // namespace

std::string TextWriter::write(const PlanRef& plan) {
  const std::string body = tree(plan, 0);
  return std::exchange(preamble_, {}) + body;
}

std::string TextWriter::suffix(const Type& type) const { return types_ == Types::Shown ? ":" + to_string(type) : ""; }

std::string TextWriter::write(const Column& column) {
  return fmt::format("#{}", numbers_.try_emplace(column.id, numbers_.size()).first->second) + suffix(column.type);
}

std::string TextWriter::write(const Columns& columns) {
  return join_text(columns, " ", [&](const Column& column) { return write(column); });
}

std::string TextWriter::write(const ExprRef& expr) {
  const std::string args = join_text(children(*expr), ", ", [&](const ExprRef& child) { return write(child); });
  return std::visit(
      Overloaded{[&](const ColumnRef& node) { return write(Column{node.id, expr->type}); },
                 [&](const Literal& node) { return literal_text(node.value, expr->type) + suffix(expr->type); },
                 [&](const Call& node) {
                   const bool cast = node.function == Function::Cast;
                   return fmt::format("{}({}{}){}", name_of(node.function), args,
                                      cast ? " as " + to_string(expr->type) : "", suffix(expr->type));
                 },
                 [&](const Subquery& node) {
                   const std::string test = args.empty() ? "" : fmt::format("{} {} ", args, name_of(node.comparison));
                   return fmt::format("{}({}{})", word(node.kind, kSubqueries), test,
                                      name_of_part(node.plan, "subquery"));
                 }},
      expr->node);
}

std::string TextWriter::name_of_part(const PlanRef& plan, std::string_view prefix) {
  if (!parts_.contains(plan)) {
    const std::string body = tree(plan, 1);
    const std::string name = fmt::format("{}{}", prefix, parts_.size() + 1);
    parts_[plan] = name;
    preamble_ += name + ":\n" + body;
  }
  return parts_[plan];
}

std::string TextWriter::tree(const PlanRef& plan, int depth) {
  std::string below;
  if (plan->as<Spool>() == nullptr && plan->as<Shared>() == nullptr) {
    for (const PlanRef& input : inputs(*plan)) below += tree(input, depth + 1);
  }
  return std::string(2 * static_cast<std::size_t>(depth), ' ') + line(*plan) + "\n" + below;
}

std::string TextWriter::scan(const Plan& plan, const Scan& node) {
  std::string text = "Scan " + (names_ ? names_(node.table) : std::to_string(raw(node.table)));
  if (node.state) text += fmt::format(" @{}", node.state->snapshot.highest);
  if (node.except) text += fmt::format(" not @{}", node.except->highest);
  if (node.written_in) text += fmt::format(" since @{}", node.written_in->highest);
  if (node.with_removed) text += " with removed";
  for (std::size_t i = 0; i < node.fields.size(); ++i) {
    const FieldId field = node.fields[i];
    text += " " + write(plan.columns[i]) + "=" + field_text(field);
  }
  return text;
}

std::string TextWriter::projection(const Plan& plan, const Project& node) {
  std::string text = "Project";
  for (std::size_t i = 0; i < node.exprs.size(); ++i) {
    const std::string value = write(node.exprs[i]);
    const std::string column = write(plan.columns[i]);
    text += value == column ? " " + column : fmt::format(" {}={}", column, value);
  }
  return text;
}

std::string TextWriter::ordering(const Ordering& order) {
  if (order.empty()) return "";
  return " order " + join_text(order, " ", [&](const SortKey& key) {
           const char* nulls = key.nulls_first ? ":nulls-first" : ":nulls-last";
           return write(key.column) + (key.descending ? ":desc" : "") +
                  (key.nulls_first == key.descending ? "" : nulls);
         });
}

std::string TextWriter::seek(const Seek& node) {
  std::string text = " seek" + ordering(node.order);
  if (node.interval_end) text += " until " + write(*node.interval_end);
  for (const Stretch& stretch : node.stretches) {
    text += stretch.backward ? "; back" : "; on";
    const auto add = [&](const char* name, const Exprs& values) {
      if (!values.empty()) text += name + join_text(values, " ", [&](const ExprRef& value) { return write(value); });
    };
    add(stretch.skips_from ? " past " : " from ", stretch.from);
    add(" to ", stretch.to);
    if (stretch.count) add(stretch.with_ties ? " with ties " : " first ", {stretch.count});
    if (stretch.when) add(" when ", {stretch.when});
  }
  return text;
}

std::string TextWriter::aggregate_call(const AggregateCall& call) {
  const std::string args = join_text(call.args, ", ", [&](const ExprRef& arg) { return write(arg); });
  return fmt::format("{}({}{}{})", name_of(call.function), call.distinct ? "distinct " : "", args,
                     ordering(call.order));
}

std::string TextWriter::window_call(const WindowCall& call) {
  std::string text = aggregate_call(call.call);
  text += ordering(call.order) + (call.ignore_nulls ? " ignore-nulls" : "");
  if (!call.frame) return text;
  const auto bound = [&](const Frame::Bound& b) {
    return (b.offset ? write(b.offset) + "-" : "") + word(b.edge, kEdges);
  };
  text += (call.frame->rows ? " rows " : " range ") + bound(call.frame->start);
  return text + ".." + bound(call.frame->end);
}

template <class Call, class ToText>
std::string TextWriter::results(const Plan& plan, const std::vector<Call>& calls, ToText to_text) {
  std::string text;
  std::size_t position = plan.columns.size() - calls.size();
  for (const Call& call : calls) {
    text += " " + write(plan.columns[position++]);
    text += "=" + std::invoke(to_text, this, call);
  }
  return text;
}

std::string TextWriter::line(const Plan& plan) {
  const auto outputs = [&] { return write(plan.columns); };
  const auto row = [&](const Exprs& cells) {
    return " (" + join_text(cells, ", ", [&](const ExprRef& cell) { return write(cell); }) + ")";
  };
  // Arguments are evaluated in no fixed order, so whatever numbers a new column is a statement of its own.
  return std::visit(
      Overloaded{[&](const Scan& n) { return scan(plan, n); },
                 [&](const Values& n) {
                   const std::string head = (n.rows.empty() ? "Empty " : "Values ") + outputs();
                   return head + join_text(n.rows, "", row);
                 },
                 [&](const Series& n) { return fmt::format("Series {} {}", outputs(), n.count); },
                 [&](const FileScan&) { return "FileScan " + outputs(); },
                 [&](const Filter& n) { return "Filter " + write(n.predicate); },
                 [&](const Project& n) { return projection(plan, n); },
                 [&](const Join& n) {
                   const std::string mark = n.kind == JoinKind::Mark ? write(plan.columns.back()) + "=" : "";
                   const std::string head = fmt::format("{}Join {}{}", word(n.kind, kJoins), mark, write(n.on));
                   return n.seek ? head + seek(*n.seek) : head;
                 },
                 [&](const Aggregate& n) {
                   const std::string head = fmt::format("Aggregate [{}]", write(n.keys));
                   return head + results(plan, n.calls, &TextWriter::aggregate_call);
                 },
                 [&](const Window& n) {
                   const std::string head = fmt::format("Window [{}]", write(n.partition));
                   return head + results(plan, n.calls, &TextWriter::window_call);
                 },
                 [&](const UnionAll&) { return "UnionAll " + outputs(); },
                 [&](const Sort& n) { return "Sort" + ordering(n.order); },
                 [&](const Limit& n) {
                   return fmt::format("Limit {} offset {}{}", n.count ? std::to_string(*n.count) : "all", n.offset,
                                      ordering(n.order));
                 },
                 [&](const Flatten& n) {
                   const std::string head =
                       fmt::format("Flatten {} {:?} {}{}{} ", write(n.value), n.path, word(n.mode, kFlattenModes),
                                   n.outer ? " outer" : "", n.recursive ? " recursive" : "");
                   return head + outputs();
                 },
                 [&](const Shared& n) {
                   const std::string name = name_of_part(n.definition, "shared");
                   return name + " " + outputs();
                 },
                 [&](const Recursive&) { return "Recursive " + outputs(); },
                 [&](const Recurrence&) { return "Recurrence " + outputs(); },
                 [&](const Spool& n) { return name_of_part(n.input, "spool"); },
                 [&](const Barrier&) { return std::string("Barrier"); }},
      plan.node);
}

}  // namespace firn::plan
