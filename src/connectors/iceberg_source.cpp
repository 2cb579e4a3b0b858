#include "connectors/iceberg_source.h"

#include <algorithm>

#include "base/pause.h"
#include "base/strings.h"
#include "catalog/columns.h"
#include "delta/by_value.h"
#include "engine/lake.h"
#include "plan/build.h"

namespace firn::connectors::iceberg {
namespace {

using catalog::Relation;
using catalog::Source;

constexpr const char* kUsualInterval = "5";

engine::Lake& lake_of(const Job& job) {
  if (engine::Lake* lake = job.store.engine().lake()) return *lake;
  throw Error(errc::kUnsupported,
              "An Iceberg table is read by the cluster, so it needs a data directory that was made with --engine, or "
              "moved with `firn move`.");
}

plan::LakeTable upstream_of(const Source& source) {
  const catalog::Endpoint& endpoint = source.endpoint;
  return {endpoint.option("CATALOG"), endpoint.option("CATALOG_NAMESPACE"), endpoint.option("CATALOG_TABLE_NAME")};
}

/// Trino gives names in small letters, which in Firn would need quotes.
std::vector<catalog::Field> fields_of(const engine::SnapshotFacts& facts) {
  std::vector<catalog::Field> fields;
  for (const plan::LakeColumn& column : facts.columns) fields.push_back({{}, ascii_upper(column.name), column.type});
  return fields;
}

bool has_columns(const Relation& table, const engine::SnapshotFacts& facts) {
  return std::ranges::equal(table.fields, fields_of(facts),
                            [](const auto& a, const auto& b) { return a.name == b.name && a.type == b.type; });
}

plan::PlanRef rows_of(const plan::LakeSnapshot& snapshot, const engine::SnapshotFacts& facts) {
  const plan::PlanRef scan = engine::scan_lake({facts.columns, snapshot});
  plan::Assignments values;
  for (const plan::LakeColumn& column : facts.columns) {
    plan::ExprRef value = plan::ref(scan->columns[values.size()]);
    if (column.form == plan::LakeColumn::Form::Nested)
      value = plan::call(plan::Function::ParseJson, {value, plan::boolean(false)}, column.type);
    values.push_back(plan::assign(value));
  }
  return plan::project(scan, values);
}

/// One move of the table to a snapshot.
class Step {
 public:
  Step(const Job& job, Source source, std::int64_t snapshot)
      : job_(job),
        source_(std::move(source)),
        target_{upstream_of(source_), snapshot},
        facts_(lake_of(job).facts_of(target_, job.watch)) {}

  /// Replaces all the table's rows, and its columns if they differ. Returns how many rows it wrote.
  std::int64_t copy(Relation table, const Creation* creation) {
    const bool is_new = source_.tables.empty();
    // A column that has changed in any way is a new one, so that nothing reads old values as the new type's.
    std::vector<catalog::Field> fields = fields_of(facts_);
    for (catalog::Field& field : fields) {
      const auto old = std::ranges::find(table.fields, field.name, &catalog::Field::name);
      field = old != table.fields.end() && old->type == field.type
                  ? *old
                  : catalog::Field{catalog::new_field_id(table), field.name, field.type};
    }
    catalog::set_fields(table, std::move(fields));
    source_.tables = {{table.id}};
    std::ranges::transform(table.fields, std::back_inserter(source_.tables[0].fields), &catalog::Field::id);
    storage::Transaction transaction(job_.store);
    job_.lock(transaction, table.id);
    std::int64_t rows = 0;
    transaction.run_and_commit(job_.watch, [&](storage::Statement& statement) {
      rows = statement.replace(table, rows_of(target_, facts_));
      if (creation != nullptr && creation->prepare) creation->prepare(statement);
      put_source(statement, source_, {table}, is_new);
      commit_position(statement);
    });
    return rows;
  }

  /// Applies the rows that differ. Returns how many, or nothing if only a new copy can bring the table up to date.
  std::optional<std::int64_t> follow(const Relation& table) {
    const State state = job_.states.of(job_.id);
    if (!has_columns(table, facts_) || (state.snapshot != 0 && state.schema != facts_.schema)) return std::nullopt;
    const auto change = lake_of(job_).change_between(target_.table, state.snapshot, target_.id, job_.watch);
    if (!change) return std::nullopt;
    storage::Transaction transaction(job_.store);
    job_.lock(transaction, table.id);
    engine::RowCounts counts;
    bool adds_up = false;
    transaction.run(job_.watch, [&](storage::Statement& statement) {
      counts = apply(statement, table, *change);
      const std::int64_t rows = statement.rows_before(table.id) + counts.inserted - counts.deleted;
      adds_up = rows == facts_.rows.value_or(rows);
      commit_position(statement);
    });
    if (!adds_up) return std::nullopt;
    transaction.commit();
    return counts.inserted + counts.deleted;
  }

 private:
  engine::RowCounts apply(storage::Statement& statement, const Relation& table,
                          const engine::SnapshotChange& change) const {
    const auto is_empty = [](const plan::LakeSnapshot& part) {
      return part.id == 0 || (part.files && part.files->empty());
    };
    const plan::PlanRef after = rows_of(change.after, facts_);
    if (is_empty(change.before)) return {is_empty(change.after) ? 0 : statement.append(table, after)};
    const storage::Target target = storage::Target::of(table);
    const plan::PlanRef stored =
        storage::stored_rows(target.layout, job_.store.ledger().version_at(table.id, Instant::max()).value());
    return statement.apply(target, delta::change_by_replacing(stored, rows_of(change.before, facts_), after));
  }

  void commit_position(storage::Statement& statement) const {
    job_.states.commit_with(statement, job_.id,
                            {.as_of = statement.now(), .snapshot = target_.id, .schema = facts_.schema});
  }

  const Job& job_;
  Source source_;
  plan::LakeSnapshot target_;
  engine::SnapshotFacts facts_;
};

void catch_up(const Job& job, const Source& source) {
  const Instant start = job.store.now();
  const std::int64_t snapshot = lake_of(job).current_snapshot(upstream_of(source), job.watch);
  const bool is_repointed = source.endpoint.options != job.latest<Source>().endpoint.options;
  if (snapshot == job.states.of(job.id).snapshot && !is_repointed) return job.report(std::nullopt);
  job.report_lag(start);
  const catalog::CatalogRef catalog = job.store.catalog();
  const auto* table = catalog->get<Relation>(source.tables.at(0).id);
  if (table == nullptr) throw cancelled_error();
  Step step(job, source, snapshot);
  const std::optional<std::int64_t> changed = is_repointed ? std::nullopt : step.follow(*table);
  job.report(std::nullopt, changed ? *changed : step.copy(*table, nullptr));
}

}  // namespace

void start(const Job& job, Source source, const Creation& creation) {
  if (!source.tables.empty()) return catch_up(job, source);
  const Relation table = creation.new_table(source.name);
  const std::int64_t snapshot = lake_of(job).current_snapshot(upstream_of(source), job.watch);
  job.report(std::nullopt, Step(job, std::move(source), snapshot).copy(table, &creation));
}

void follow(const Job& job) {
  for (;;) {
    const auto source = job.latest<Source>();
    if (source.endpoint.option("AUTO_REFRESH", "TRUE") == "TRUE") {
      catch_up(job, source);
    } else {
      job.report(std::nullopt);
    }
    const std::chrono::seconds interval(std::stoi(source.endpoint.option("REFRESH_INTERVAL_SECONDS", kUsualInterval)));
    if (!pause(interval, job.watch.stop)) throw cancelled_error();
  }
}

}  // namespace firn::connectors::iceberg
