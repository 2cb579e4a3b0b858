#include "execution/binds/bind_columns.h"

#include <algorithm>

#include "base/strings.h"
#include "execution/binds/array_feed.h"
#include "execution/binds/uses.h"
#include "plan/build.h"
#include "plan/traverse.h"
#include "sql/placeholders.h"

namespace firn::execution {
namespace {

using plan::ExprRef;
using plan::Function;

/// Whether the call reads text as a date or time, in whichever form the text has.
bool detects_time(const ExprRef& use) {
  constexpr std::size_t kOrIso = 5;
  if (!use || (use->type.kind != TypeKind::Date && use->type.kind != TypeKind::Time && !use->type.is_timestamp()))
    return false;
  if (const plan::Call* parse = use->call_of(Function::ParseTime))
    return parse->args.size() > kOrIso && plan::is_constant(parse->args[kOrIso], true);
  return use->call_of(Function::Cast) != nullptr || use->call_of(Function::TryCast) != nullptr;
}

bool casts_to(const ExprRef& use, TypeKind kind) {
  return use && use->type.kind == kind && use->call_of(Function::Cast) != nullptr;
}

/// The cast that stores a value in a column has the prefix of its errors as a third argument, and is exact as it is.
bool computes_with_number(const ExprRef& use) {
  return casts_to(use, TypeKind::Number) && use->call_of(Function::Cast)->args.size() < 3;
}

std::optional<ArrayDecoder> better_decoder(const BindArray& array, const ArrayDecoder& decoder,
                                           const plan::Exprs& uses) {
  if (decoder.type.kind == TypeKind::Number && decoder.type.scale > 0 &&
      std::ranges::all_of(uses, [](const ExprRef& use) { return casts_to(use, TypeKind::Varchar); })) {
    return text_decoder(array);
  }
  if (decoder.decode || !std::ranges::all_of(uses, computes_with_number)) return std::nullopt;
  std::optional<ArrayDecoder> numbers = number_decoder(array);
  // A FLOAT is better than the NUMBER(18,5) that arithmetic makes of text, but not than a NUMBER that was asked for.
  if (numbers && numbers->type.kind == TypeKind::Float && uses.front()->type != Type::number(18, 5)) numbers.reset();
  return numbers;
}

}  // namespace

void BindColumns::add(const std::string& key, const BindArray& array, ArrayDecoder decoder) {
  arrays_[key] = {key, &array, std::move(decoder)};
}

const BindColumns::Source* BindColumns::find(const sql::Identifier& variable) const {
  const std::optional<std::string> key = sql::placeholder_of(variable.name);
  if (!key) return nullptr;
  auto found = arrays_.find(*key);
  if (found == arrays_.end()) found = arrays_.find(ascii_upper(*key));
  return found == arrays_.end() ? nullptr : &found->second;
}

bool BindColumns::has(const sql::Identifier& variable) const { return find(variable) != nullptr; }

ExprRef BindColumns::column_of(const sql::Identifier& variable) {
  const auto [place, is_new] =
      placeholders_.try_emplace({variable.name, variable.location.line, variable.location.position});
  if (is_new) {
    place->second = plan::Column::fresh({}).id;
    columns_[place->second] = *find(variable);
  }
  return plan::ref({place->second, columns_.at(place->second).decoder.type});
}

plan::ColumnSet BindColumns::column_ids() const {
  plan::ColumnSet ids;
  for (const auto& [id, source] : columns_) ids.insert(id);
  return ids;
}

std::map<std::string, TypeKind> BindColumns::time_targets(const plan::PlanRef& plan) const {
  std::map<std::string, TypeKind> targets;
  for (const auto& [id, uses] : uses_of(plan, column_ids(), true)) {
    for (const ExprRef& use : uses) {
      if (!detects_time(use)) continue;
      TypeKind& target = targets.try_emplace(columns_.at(id).key, use->type.kind).first->second;
      if (target != use->type.kind) target = TypeKind::TimestampNtz;
    }
  }
  return targets;
}

void BindColumns::fit_types(const plan::PlanRef& plan) {
  for (const auto& [id, uses] : uses_of(plan, column_ids(), false)) {
    Source& source = columns_.at(id);
    if (auto better = better_decoder(*source.array, source.decoder, uses)) source.decoder = *std::move(better);
  }
}

plan::Columns BindColumns::columns_among(const plan::ColumnSet& ids) const {
  plan::Columns columns;
  for (const plan::ColumnId id : ids) {
    if (const auto found = columns_.find(id); found != columns_.end())
      columns.push_back({id, found->second.decoder.type});
  }
  return columns;
}

plan::PlanRef BindColumns::over_scan(const plan::Exprs& values) const {
  plan::ColumnSet read;
  for (const ExprRef& value : values) read.merge(plan::columns_read(value));
  std::vector<DecodedArray> arrays;
  plan::Columns scanned{plan::Column::fresh(Type::counter())};
  std::map<plan::ColumnId, ExprRef> replacements;
  for (const plan::Column& column : columns_among(read)) {
    const Source& source = columns_.at(column.id);
    arrays.push_back({source.array, source.decoder});
    replacements[column.id] = plan::ref(scanned.emplace_back(plan::Column::fresh(column.type)));
  }
  plan::Feed feed{.open = [arrays = std::move(arrays), rows = rows_] { return array_feed(arrays, rows); }};
  for (const plan::Column& column : scanned) feed.types.push_back(column.type);
  plan::Assignments outputs;
  for (const ExprRef& value : values) outputs.push_back(plan::assign(plan::replace_columns(value, replacements)));
  const plan::FileSource source{.format = plan::FileSource::Format::Fed,
                                .feed = std::make_shared<plan::Feed>(std::move(feed))};
  return plan::project(plan::make(plan::FileScan{source}, scanned), outputs);
}

plan::PlanRef BindColumns::for_all_rows(const plan::PlanRef& plan) const {
  const plan::PlanRef rows = expand(plan, {});
  return rows ? plan::keep(rows, plan->columns) : nullptr;
}

plan::PlanRef BindColumns::expand(const plan::PlanRef& plan, const plan::Columns& carried) const {
  const plan::Columns outputs = plan::merge(plan->columns, carried);
  const auto with_carried = [&](plan::Exprs exprs) {
    for (const plan::Column& column : carried) exprs.push_back(plan::ref(column));
    return exprs;
  };
  if (const auto* values = plan->as<plan::Values>()) {
    // Every plan needs a column, and a SELECT without FROM may read none.
    const plan::Columns columns = plan::merge(outputs, {plan::Column::fresh(Type::boolean())});
    std::vector<plan::PlanRef> parts;
    for (const plan::Exprs& row : values->rows) {
      plan::Exprs exprs = with_carried(row);
      exprs.push_back(plan::boolean(true));
      parts.push_back(over_scan(exprs));
    }
    return plan::union_all(std::move(parts), columns);
  }
  const auto* project = plan->as<plan::Project>();
  const auto* filter = plan->as<plan::Filter>();
  if (project == nullptr && filter == nullptr) return nullptr;
  const plan::PlanRef input =
      expand(plan::inputs(*plan).front(), plan::merge(carried, columns_among(plan::columns_read(*plan))));
  if (!input) return nullptr;
  if (filter != nullptr) return plan::filter(input, filter->predicate);
  const plan::Exprs exprs = with_carried(project->exprs);
  plan::Assignments assignments;
  for (std::size_t i = 0; i < exprs.size(); ++i) assignments.push_back({outputs[i], exprs[i]});
  return plan::project(input, assignments);
}

}  // namespace firn::execution
