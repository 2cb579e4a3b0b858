#include "engine/trino/staging.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/join.h"
#include "engine/trino/lake/iceberg_metadata.h"
#include "engine/trino/lake/lake.h"
#include "engine/trino/lake/lake_columns.h"
#include "engine/trino/lowering.h"
#include "engine/trino/placement.h"
#include "engine/trino/printer.h"
#include "files/folder.h"
#include "plan/build.h"

namespace firn::engine::trino {

using namespace plan;

namespace {

constexpr std::size_t kMostBytesInline = 50'000;
constexpr int kMostRounds = 100;

/// Returns about how many bytes the row takes in a statement.
std::size_t bytes_of(const Row& row) {
  constexpr std::size_t kPunctuation = 3;
  constexpr std::size_t kUsualDigits = 12;
  std::size_t bytes = kPunctuation;
  for (const Value& value : row) {
    const auto* text = std::get_if<std::string>(&value);
    bytes += kPunctuation + (text != nullptr ? text->size() : kUsualDigits);
  }
  return bytes;
}

PlanRef literal_rows(std::span<const Row> rows, const Columns& columns) {
  std::vector<Exprs> cells;
  for (const Row& row : rows) {
    Exprs& literals = cells.emplace_back();
    for (const Column& column : columns) literals.push_back(literal(row[literals.size()], column.type));
  }
  return values(std::move(cells), columns);
}

/// A scratch table holds a time as text, since Iceberg would drop its nanoseconds.
Sql with_times_as_text(const Sql& query, const Columns& columns) {
  if (columns.empty()) return query;
  const auto stored = [](const Column& column) {
    const Sql name = print_column(column.id);
    return column.type.counts_nanoseconds() ? fmt::format("CAST({0} AS VARCHAR) AS {0}", name) : name;
  };
  return fmt::format("SELECT {} FROM ({})", join_text(columns, ",", stored), query);
}

bool draws_numbers(const ExprRef& expr) {
  return contains(expr, [](const Expr& part) { return part.call_of(Function::NextValue) != nullptr; });
}

}  // namespace

std::vector<Type> types_of(const Columns& columns) {
  std::vector<Type> types;
  for (const Column& column : columns) types.push_back(column.type);
  return types;
}

Transaction& Staging::local() {
  if (!local_) local_ = shared_.local.begin(writer_.client().watch(), local_retry_);
  return *local_;
}

Sql Staging::query_of(const PlanRef& plan) {
  const auto [rows, order] = hoist_order(plan);
  return print(prepare(rows), plan->columns, order);
}

std::unique_ptr<RowStream> Staging::query(const PlanRef& plan) {
  return writer_.client().query(query_of(plan), types_of(plan->columns));
}

std::int64_t Staging::write(const PlanRef& rows, const Write& write) {
  if (is_empty(rows)) return 0;
  return is_local(rows, shared_.local) ? write_local(rows, write) : write_prepared(prepare(rows), write);
}

std::int64_t Staging::write_local(const PlanRef& rows, const Write& write) {
  return goes_as_file(rows) ? write_prepared(uploaded(rows), write)
                            : upload(*local().query(rows), {}, rows->columns, write);
}

std::int64_t Staging::write_prepared(const PlanRef& prepared, const Write& write) {
  if (is_empty(prepared)) return 0;
  const auto [rows, numbering] = choose_numbering(prepared, [&](const Scan& scan) -> Extent {
    if (const Scratch* scratch = scratch_of(scan))
      return {scratch->rows.value_or(RowIds::kRoom), scratch->has_positions};
    return {.rows = scan.except ? 0 : shared_.inventory.count_rows(scan.state.value().storage), .has_row_ids = true};
  });
  return write(print(rows, merge({}, rows->columns)), numbering);
}

bool Staging::goes_as_file(const PlanRef& local_rows) const {
  return shared_.address.takes_files() && !local_rows->columns.empty() && has_many_rows(local_rows);
}

PlanRef Staging::uploaded(const PlanRef& rows) {
  const LoadArea area = shared_.load_area(writer_.client().watch());
  const Columns once = merge({}, rows->columns);
  const files::WorkingFile file(shared_.working_folder);
  ParquetOutput output{.path = file.path(), .is_raw = true};
  std::vector<LakeColumn> columns;
  for (const Column& column : once) {
    const std::string& name = output.names.emplace_back(load_column_name(columns.size()));
    columns.push_back(raw_column(name, column.type, static_cast<int>(columns.size()) + 1));
  }
  const std::int64_t count = local().write_parquet(plan::keep(rows, once), output);
  if (count == 0) return empty(rows->columns);
  const std::string load = shared_.inventory.new_name(kLoadPrefix);
  writer_.register_scratch(load);
  const LakeFile copy{area.upload(load, file.path()), static_cast<std::int64_t>(file_size(file.path())), count};
  return plan::keep(registered(load, columns, {copy}, once), rows->columns);
}

PlanRef Staging::registered(const std::string& load, const std::vector<LakeColumn>& columns,
                            const std::vector<LakeFile>& files, const Columns& read_as) {
  try {
    writer_.execute(shared_.load_area(writer_.client().watch()).prepare_table(load, columns, files));
  } catch (const Failure& failure) {
    if (failure.cause.find("disabled") == std::string::npos) throw;
    throw Error(
        errc::kResource,
        "Loads go to the cluster as files, for which its catalog needs iceberg.register-table-procedure.enabled=true.");
  }
  Scratch table{.source = shared_.inventory.qualified(load), .rows = 0, .has_positions = true};
  for (const LakeColumn& column : columns)
    table.values.push_back(print_lake_value(column, load_column_name(table.values.size())));
  for (const LakeFile& file : files) *table.rows += file.rows;
  return scan_of(std::move(table), read_as);
}

PlanRef Staging::opened(const LakeRows& rows, const Columns& read_as) {
  if (const auto* snapshot = std::get_if<LakeSnapshot>(&rows.source)) {
    Scratch table{print_snapshot(shared_.address, *snapshot)};
    for (const LakeColumn& column : rows.columns)
      table.values.push_back(print_lake_value(column, print_name(column.name)));
    return scan_of(std::move(table), read_as);
  }
  const std::string load = shared_.inventory.new_name(kLoadPrefix);
  writer_.register_scratch(load);
  return registered(load, rows.columns, std::get<std::vector<LakeFile>>(rows.source), read_as);
}

PlanRef Staging::scan_of(Scratch scratch, const Columns& columns) {
  Scan scan{.state = TableState{StorageId{-std::ssize(scratch_) - 1}}};
  scratch_.push_back(std::move(scratch));
  while (scan.fields.size() < columns.size()) scan.fields.push_back(static_cast<FieldId>(scan.fields.size() + 1));
  return make(std::move(scan), columns);
}

Staging::Kept Staging::keep(const PlanRef& rows) {
  PlanRef staged = reads_table(rows) ? with_kept_parts(rows) : rows;
  if (is_local(staged, shared_.local) && goes_as_file(staged)) staged = uploaded(staged);
  PlanRef source = staged;
  const auto is_column = [](const ExprRef& expr) { return expr->as<ColumnRef>() != nullptr; };
  while (source->as<Project>() != nullptr && std::ranges::all_of(expressions(*source), is_column))
    source = inputs(*source).front();
  const Scratch* table = source->as<Scan>() != nullptr ? scratch_of(*source->as<Scan>()) : nullptr;
  if (table != nullptr && table->rows) return {staged, *table->rows};
  return keep_with(rows->columns, [&](const Write& into) { return write(staged, into); });
}

Staging::Kept Staging::fetch_or_keep(const PlanRef& rows) {
  const PlanRef staged = with_kept_parts(rows);
  std::vector<Row> few;
  if (!reads_table(staged) || !take_few(*query(staged), few)) return keep(staged);
  return {literal_rows(few, rows->columns), std::ssize(few)};
}

bool Staging::take_few(RowStream& stream, std::vector<Row>& rows) const {
  for (std::size_t bytes = 0; bytes < std::min(kMostBytesInline, shared_.upload_bytes / 4);) {
    std::vector<Row> batch = stream.next();
    if (batch.empty()) return true;
    for (Row& row : batch) bytes += bytes_of(rows.emplace_back(std::move(row)));
  }
  return false;
}

const Staging::Scratch* Staging::scratch_of(const Scan& scan) const {
  if (!scan.state) throw internal_error("A scan reached the engine without a snapshot.");
  const std::int64_t id = raw(scan.state->storage);
  return id < 0 ? &scratch_.at(static_cast<std::size_t>(-id - 1)) : nullptr;
}

Staging::Kept Staging::keep_with(const Columns& columns, const std::function<std::int64_t(const Write&)>& fill) {
  Sql table;
  const std::int64_t count = fill([&](const Sql& rows, const Numbering& /*numbering*/) {
    const Sql query = with_times_as_text(rows, merge({}, columns));
    if (!table.empty()) return writer_.execute(fmt::format("INSERT INTO {} {}", table, query));
    const std::string name = shared_.inventory.new_name("scratch");
    writer_.register_scratch(name);
    const std::int64_t first = writer_.execute(print_create(shared_.inventory.qualified(name), query));
    table = shared_.inventory.qualified(name);
    return first;
  });
  if (count == 0) return {empty(columns)};
  const Columns once = merge({}, columns);
  Scratch kept{.source = table, .rows = count};
  for (const Column& column : once) {
    const Sql name = print_column(column.id);
    kept.values.push_back(
        column.type.counts_nanoseconds() ? fmt::format("CAST({} AS {})", name, print_type(column.type)) : name);
  }
  return {plan::keep(scan_of(std::move(kept), once), columns), count};
}

PlanRef Staging::prepare(const PlanRef& plan) {
  const PlanRef remote =
      map_local_parts(with_kept_parts(plan), shared_.local, std::bind_front(&Staging::brought_over, this));
  // Lowering gives some parts a second reader.
  return with_kept_parts(lower(fold_constants(remote, shared_.local)));
}

PlanRef Staging::with_kept_parts(const PlanRef& plan) {
  const std::set<PlanRef> worth_keeping = parts_to_keep(plan);
  std::map<PlanRef, PlanRef> done;
  const PlanMap visit = [&](const PlanRef& node) {
    if (const auto known = kept_.find(node); known != kept_.end()) return known->second;
    if (const auto known = done.find(node); known != done.end()) return known->second;
    if (const auto* files = node->as<FileScan>(); files != nullptr && files->source.lake)
      return kept_[node] = opened(*files->source.lake, node->columns);
    if (const auto* recursive = node->as<Recursive>(); recursive != nullptr && reads_table(node))
      return done[node] = unrolled(node, *recursive);
    PlanRef next =
        map_expressions(map_inputs(node, visit), [&](const ExprRef& expr) { return map_subqueries(expr, visit); });
    if (const auto* spool = next->as<Spool>()) next = spool->input;
    if (const auto* projection = next->as<Project>();
        projection != nullptr && std::ranges::any_of(projection->exprs, draws_numbers) && reads_table(next))
      next = numbered(next, *projection);
    if (worth_keeping.contains(node)) return kept_[node] = keep(next).rows;
    return done[node] = next;
  };
  return visit(plan);
}

PlanRef Staging::brought_over(const PlanRef& local_part) {
  if (goes_as_file(local_part)) return uploaded(local_part);
  const Columns& columns = local_part->columns;
  const std::unique_ptr<RowStream> stream = local().query(local_part);
  std::vector<Row> rows;
  if (take_few(*stream, rows)) return literal_rows(rows, columns);
  return keep_with(columns, [&](const Write& into) { return upload(*stream, std::move(rows), columns, into); }).rows;
}

/// Trino's own recursion stops at ten rounds.
PlanRef Staging::unrolled(const PlanRef& plan, const Recursive& node) {
  if (!outer_columns(plan).empty()) throw refusal("a recursive CTE in a correlated subquery");
  std::vector<PlanRef> rounds{keep(node.anchor).rows};
  while (!is_empty(rounds.back())) {
    if (rounds.size() > kMostRounds) throw refusal(fmt::format("a recursive CTE of more than {} rounds", kMostRounds));
    const PlanRef step = Rewriter([&](const PlanRef& part) {
      const auto* use = part->as<Recurrence>();
      return use != nullptr && use->id == node.id ? rename(rounds.back(), part->columns) : part;
    })(node.step);
    rounds.push_back(keep(rename(step, fresh_like(node.step->columns))).rows);
  }
  return union_all(std::move(rounds), plan->columns);
}

/// The rows are counted first, so that the numbers can be drawn here.
PlanRef Staging::numbered(const PlanRef& plan, const Project& node) {
  const Kept input = keep(node.input);
  if (input.count == 0) return empty(plan->columns);
  const auto drawn = [&](const ExprRef& part) -> ExprRef {
    const Call* next = part->call_of(Function::NextValue);
    if (next == nullptr) return nullptr;
    const auto argument = [&](std::size_t i) { return as_int64(std::get<Literal>(next->args.at(i)->node).value); };
    const std::int64_t first = shared_.counters(
        {ObjectId{argument(0)}, static_cast<FieldId>(argument(1)), argument(2), argument(3), input.count});
    const ExprRef offset =
        call(Function::Multiply, {call(Function::Sequence, {}, Type::counter()), next->args[3]}, Type::number());
    return call(Function::Add, {literal(Int128{first}, Type::number()), offset}, part->type);
  };
  Assignments columns;
  for (const ExprRef& expr : node.exprs) columns.push_back({plan->columns[columns.size()], substitute(expr, drawn)});
  return keep(project(input.rows, columns)).rows;
}

std::int64_t Staging::upload(RowStream& stream, std::vector<Row> first, const Columns& columns, const Write& write) {
  std::int64_t total = 0;
  std::vector<Row> piece;
  std::size_t bytes = 0;
  for (std::vector<Row> batch = first.empty() ? stream.next() : std::move(first); !batch.empty();
       batch = stream.next()) {
    for (Row& row : batch) {
      bytes += bytes_of(piece.emplace_back(std::move(row)));
      if (bytes < shared_.upload_bytes) continue;
      total += upload_piece(std::exchange(piece, {}), columns, write);
      bytes = 0;
    }
  }
  return piece.empty() ? total : total + upload_piece(piece, columns, write);
}

std::int64_t Staging::upload_piece(std::span<const Row> rows, const Columns& columns, const Write& write) {
  try {
    return write(print(literal_rows(rows, columns), merge({}, columns)), {});
  } catch (const Failure& failure) {
    // The coordinator has refused the statement unread.
    if (failure.name != "QUERY_TEXT_TOO_LARGE" || rows.size() == 1) throw;
  }
  const std::size_t half = rows.size() / 2;
  std::size_t bytes = 0;
  for (const Row& row : rows.first(half)) bytes += bytes_of(row);
  shared_.upload_bytes = std::clamp(bytes, kMostBytesInline, shared_.upload_bytes.load());
  const std::int64_t count = upload_piece(rows.first(half), columns, write);
  return count + upload_piece(rows.subspan(half), columns, write);
}

Sql Staging::print(const PlanRef& prepared, const Columns& columns, const Ordering& order) const {
  return print_plan(prepared, columns, order, [&](const Scan& scan, const Columns& read) {
    const Scratch* scratch = scratch_of(scan);
    if (scratch == nullptr) return print_scan(scan, read, shared_.inventory.target(scan.state->storage));
    Sql list = "1 AS present";
    for (std::size_t i = 0; i < read.size(); ++i) {
      const Sql value = scan.fields[i] == kRowIdField
                            ? R"("$row_id")"
                            : scratch->values.at(static_cast<std::size_t>(raw(scan.fields[i]) - 1));
      list += fmt::format(",{} AS {}", value, print_column(read[i].id));
    }
    return fmt::format("SELECT {} FROM {}", list, scratch->source);
  });
}

}  // namespace firn::engine::trino
