#include "connectors/postgres/first_copy.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "catalog/columns.h"
#include "connectors/postgres/slots.h"
#include "connectors/postgres/table_reader.h"
#include "connectors/postgres/types.h"
#include "connectors/postgres/upstream.h"
#include "connectors/row_changes.h"
#include "plan/fed_rows.h"

namespace firn::connectors::postgres {

namespace {

using catalog::Field;
using catalog::Relation;
using catalog::Source;
using catalog::SourceTable;
using catalog::UpstreamColumn;
using catalog::UpstreamTable;

/// A `numeric` that declares no scale keeps this many digits before the point.
constexpr int kLeastOpenDigits = 12;
constexpr std::chrono::milliseconds kCopyPatience{1000};

class FirstCopy {
 public:
  FirstCopy(const Job& job, Source source, const Creation& creation)
      : job_(job),
        creation_(creation),
        catalog_(job.store.catalog()),
        source_(std::move(source)),
        is_new_(source_.tables.empty()),
        login_(login_of(job.store, *catalog_, source_)),
        connection_(login_, Connection::Use::Sql, job.watch.stop),
        text_columns_(list_option(source_.endpoint, "TEXT_COLUMNS")) {}

  void run() {
    source_.token = new_token();
    check_server(connection_);
    // All is checked before the publication is made, since that makes updates fail on a table without an identity.
    std::vector<Inspection> found =
        inspect(connection_, list_option(source_.endpoint, "TABLES"), publication_of(source_));
    check_names(found);
    std::vector<Relation> tables;
    std::vector<UpstreamTable> upstream;
    Names names;
    for (const Inspection& each : found) {
      tables.push_back(table_for(each));
      upstream.push_back(each.table);
      names.push_back(each.table.name);
    }

    Connection replication(login_, Connection::Use::Replication, job_.watch.stop);
    const std::shared_ptr<const void> in_use = job_.slots.record(source_, login_);
    if (publication_of(source_) == source_.token) publish(upstream);
    const Instant as_of = job_.store.now();
    // The snapshot lasts for as long as that connection does nothing else.
    const std::vector<std::string> slot = replication.run(print_create_slot(source_.token)).rows.at(0);
    snapshot_ = slot.at(2);
    connection_.run(print_begin_at(snapshot_));
    connection_.run(print_lock(upstream));
    found = inspect(connection_, names, publication_of(source_));

    source_.tables.clear();
    for (std::size_t i = 0; i < found.size(); ++i) source_.tables.push_back(shape(tables[i], found[i]));
    const Stopwatch::time_point start = Stopwatch::now();
    commit(tables, {.as_of = as_of, .lsn = parse_lsn(slot.at(1))});
    index_keys(tables, std::chrono::duration_cast<Duration>(Stopwatch::now() - start));
  }

 private:
  void publish(const std::vector<UpstreamTable>& tables) {
    // Outside a transaction, a statement that was cancelled while it waited for a lock would commit later.
    connection_.run(print_control("BEGIN"));
    try {
      connection_.run(print_create_publication(source_.token, tables));
    } catch (const ServerError& error) {
      if (error.sqlstate != kInsufficientPrivilege) throw;
      throw Stopped(
          fmt::format("{}. To make a publication, the user must own the tables and have CREATE on the "
                      "database. Or have their owner make one, and name it with PUBLICATION = '...'.",
                      error.what()));
    }
    connection_.run(print_control("COMMIT"));
  }

  [[nodiscard]] bool is_text(const Inspection& found, const UpstreamColumn& column) const {
    return std::ranges::any_of(text_columns_, [&](const std::string& item) {
      return names_column(item, found.bare_schema, found.bare_name, column.name);
    });
  }

  void check_names(const std::vector<Inspection>& found) const {
    std::set<std::string> names;
    Names unmatched = text_columns_;
    for (const Inspection& each : found) {
      if (!names.insert(snowflake_name(each.bare_name)).second) {
        throw Stopped(
            fmt::format("TABLES has two tables called {}. Give each a source in a schema of its own.", each.bare_name));
      }
      for (const UpstreamColumn& column : each.table.columns) {
        std::erase_if(unmatched, [&](const std::string& item) {
          return names_column(item, each.bare_schema, each.bare_name, column.name);
        });
      }
    }
    if (!unmatched.empty())
      throw Stopped(
          fmt::format("TEXT_COLUMNS names {}, which is no column of the source's tables.", unmatched.front()));
  }

  [[nodiscard]] Relation table_for(const Inspection& found) {
    for (const SourceTable& known : source_.tables) {
      if (known.upstream.name != found.table.name) continue;
      known_[known.id] = known.upstream;
      return *catalog_->get<Relation>(known.id);
    }
    if (!creation_.new_table)
      throw Stopped(fmt::format("TABLES now means {}. {} copies it.", found.table.name, job_.refresh_statement()));
    return creation_.new_table(snowflake_name(found.bare_name));
  }

  /// Returns the field that the table has for a column of this name, or null.
  [[nodiscard]] const Field* known_field(const Relation& table, const std::string& column) const {
    if (!known_.contains(table.id)) return nullptr;
    const std::vector<UpstreamColumn>& columns = known_.at(table.id).columns;
    const auto found = std::ranges::find(columns, column, &UpstreamColumn::name);
    return found == columns.end() ? nullptr : &table.fields.at(found - columns.begin());
  }

  /// Gives the table a field for each upstream column. One that has the same name and type as before keeps its id.
  SourceTable shape(Relation& table, const Inspection& found) {
    if (found.is_rewritten) {
      throw Error(errc::kConnectorFailed,
                  fmt::format("{} was truncated or rewritten just as its copy began. Try again.", found.table.name));
    }
    if (found.table.publication.empty()) {
      throw Stopped(
          fmt::format("The publication {} must exist, and have every change to {} under that name, with no "
                      "row filter or column list.",
                      publication_of(source_), found.table.name));
    }
    const Relation old = table;
    table.last_field = catalog::new_field_id(table);
    table.fields.clear();
    SourceTable filled{.id = table.id, .upstream = found.table};
    std::map<int, FieldId> by_number;
    for (const UpstreamColumn& column : found.table.columns) {
      Field field = new_field(table, column, is_text(found, column));
      const Field* known = known_field(old, column.name);
      if (has_open_scale(column) && field.type.kind == TypeKind::Number) {
        const int largest = std::stoi(connection_.run(print_largest_scale(found.table, column.name)).value());
        field.type.scale = std::clamp(std::max(largest, known != nullptr ? known->type.scale : 0), kLeastOpenScale,
                                      kMaxPrecision - kLeastOpenDigits);
      }
      // A column of a new type keeps its name, by which its policies and tags know it.
      if (known != nullptr) field.name = known->name;
      table.fields.push_back(known != nullptr && known->type == field.type ? *known : field);
      filled.fields.push_back(by_number[column.number] = table.fields.back().id);
    }
    catalog::Key key{catalog::Key::Kind::Primary};
    for (const int number : found.key) {
      if (by_number.contains(number)) key.fields.push_back(by_number.at(number));
    }
    table.keys.assign(key.fields.empty() || key.fields.size() < found.key.size() ? 0 : 1, key);
    return filled;
  }

  /// Each run of the plan has a connection of its own, since a COPY that was given up cannot be started again.
  [[nodiscard]] plan::PlanRef upstream_rows(const UpstreamTable& upstream, const Relation& table) const {
    const TableReader reader(job_, upstream, table);
    const auto open = [this, reader]() -> plan::Feed::Next {
      const auto connection = std::make_shared<Connection>(login_, Connection::Use::Sql, job_.watch.stop);
      connection->run(print_begin_at(snapshot_));
      connection->run(print_copy_out(reader.upstream()));
      const auto next = [connection, own = TableReader(reader)](Row& row) mutable {
        while (connection->is_copying()) {
          const std::optional<std::string_view> line = connection->read_copy(kCopyPatience);
          if (!line) continue;
          own.read_line(line->substr(0, line->size() - 1), row);
          return true;
        }
        return false;
      };
      return plan::reading_ahead(next, reader.types().size());
    };
    return plan::fed_rows({reader.types(), open});
  }

  void commit(const std::vector<Relation>& tables, const State& state) {
    storage::Transaction transaction(job_.store);
    for (const auto& [table, upstream] : known_) job_.lock(transaction, table);
    std::int64_t rows = 0;
    transaction.run_and_commit(job_.watch, [&](storage::Statement& statement) {
      rows = 0;
      for (std::size_t i = 0; i < tables.size(); ++i)
        rows += statement.replace(tables[i], upstream_rows(source_.tables[i].upstream, tables[i]));
      if (creation_.prepare) creation_.prepare(statement);
      put_source(statement, source_, tables, is_new_);
      job_.states.commit_with(statement, job_.id, state);
    });
    job_.report(state.as_of, rows);
  }

  /// Without the index of its key, each of the first updates would scan the table.
  void index_keys(const std::vector<Relation>& tables, Duration budget) const {
    for (const Relation& table : tables) {
      if (table.keys.empty()) continue;
      RowChanges::Key key;
      for (const FieldId field : table.keys.front().fields)
        key.columns.push_back(std::ranges::find(table.fields, field, &Field::id) - table.fields.begin());
      try {
        RowChanges(key).anticipate(job_.store, table, budget, job_.watch);
      } catch (const Error&) {
        return;  // The source has committed, and this only saves it some time.
      }
    }
  }

  const Job& job_;
  const Creation& creation_;
  catalog::CatalogRef catalog_;
  Source source_;
  bool is_new_;
  Login login_;
  Connection connection_;
  Names text_columns_;
  /// What the source knew of the tables that it keeps.
  std::map<ObjectId, UpstreamTable> known_;
  std::string snapshot_;
};

}  // namespace

void copy_tables(const Job& job, Source source, const Creation& creation) {
  FirstCopy(job, std::move(source), creation).run();
}

}  // namespace firn::connectors::postgres
