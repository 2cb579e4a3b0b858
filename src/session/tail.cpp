#include "session/tail.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <chrono>
#include <utility>

#include "access/checks.h"
#include "base/bytes.h"
#include "bind/table_changes.h"
#include "catalog/governance.h"
#include "execution/environment.h"
#include "execution/result_pages.h"
#include "execution/statements/query_rows.h"
#include "execution/transactions.h"
#include "plan/build.h"
#include "sql/parser.h"

namespace firn::session {

using namespace execution;

namespace {

constexpr std::string_view kStartAgain = "Start again without a position, to get all of its rows.";

std::uint32_t shape_of(const catalog::Catalog& catalog, const catalog::Relation& table) {
  std::string text = catalog::is_protected(catalog, table) ? "protected" : "";
  for (const catalog::Field& field : table.fields)
    text += fmt::format("{} {} {},", raw(field.id), catalog::display_name(field.name), to_string(field.type));
  for (const catalog::PolicyUse& use : table.policies) text += fmt::format("{} {},", raw(use.policy), use.column);
  return static_cast<std::uint32_t>(hash_bytes(text));
}

}  // namespace

Tail::Tail(const SessionState& state, std::string_view table, std::string_view position)
    : state_(state), store_(state.services.store), name_(sql::parse_name(table)) {
  state_.request = &request_;
  const catalog::CatalogRef catalog = store_.catalog();
  const bind::Names names = state_.names(*catalog, "SELECT");
  name_ = names.as_queried(name_);
  const catalog::Relation& found = names.relation(name_, "Table");
  if (!found.has_rows())
    throw Error(errc::kWrongKind, fmt::format("Only a table or a dynamic table can be followed, and '{}' is a {}.",
                                              found.name, ascii_lower(sql::keyword_of(kind_of(found)))));
  table_ = found.id;
  shape_ = shape_of(*catalog, found);
  if (!position.empty()) {
    static const RE2 kPosition(R"((\d{1,18})-([0-9a-f]{8})-(-?\d{1,18}))");
    std::int64_t id = 0;
    std::int64_t micros = 0;
    if (!RE2::FullMatch(std::string(position), kPosition, &id, RE2::Hex(&shape_), &micros))
      throw Error(errc::kInvalidValue, fmt::format("'{}' is not a position that a tail has given.", position));
    table_ = ObjectId{id};
    read_ = Instant(Duration(micros));
  }
  check_position(checked_table(*catalog));
}

std::string Tail::position() const {
  return read_ ? fmt::format("{}-{:08x}-{}", raw(table_), shape_, read_->time_since_epoch().count()) : "";
}

const catalog::Relation& Tail::checked_table(const catalog::Catalog& catalog) const {
  access::require_valid_session(state_, catalog, sql::QueryPtr());
  const bind::Names names = state_.names(catalog, "SELECT");
  const catalog::Relation& table = names.relation(name_, "Table");
  names.access().require(table, "SELECT");
  const auto changed = [&](std::string_view how) {
    return Error(errc::kInvalidState, fmt::format("Table '{}' {}. {}", table.name, how, kStartAgain));
  };
  if (table.id != table_) throw changed("was replaced, or the position is in another table");
  if (shape_of(catalog, table) != shape_) throw changed("has other columns or policies than it had at the position");
  return table;
}

void Tail::check_position(const catalog::Relation& table) const {
  if (!store_.ledger().version_at(table_, Instant::max())) {
    throw Error(errc::kNotInitialized,
                fmt::format("Dynamic table '{}' is not initialized, so it has no rows to follow yet.", table.name));
  }
  if (!read_) return;
  const std::optional<storage::Version> version = store_.ledger().version_at(table_, *read_);
  const std::optional<storage::Version> next = store_.ledger().version_after(table_, *read_);
  // A position lasts as long as Time Travel could read its version.
  const bool is_retained = pin_ || !next || next->committed > store_.now() - std::chrono::days(table.retention_days);
  if (version && version->committed == *read_ && is_retained) return;
  throw Error(errc::kHistoryExpired,
              fmt::format("The position has expired: table '{}' no longer has its changes since then. {}", table.name,
                          kStartAgain));
}

std::optional<TailBatch> Tail::next(Duration longest, const Watch& watch) {
  const auto deadline = std::chrono::steady_clock::now() + longest;
  for (;;) {
    const Instant last_commit = store_.ledger().last_commit();
    std::shared_ptr<const void> pin = store_.ledger().pin(last_commit);
    const catalog::CatalogRef catalog = store_.catalog();
    const catalog::Relation& table = checked_table(*catalog);
    if (!read_ || store_.ledger().version_after(table_, *read_)) return read_batch(watch);
    // The pin moves along while the table is idle, since it holds back the clean-up of every table.
    pin_ = table.retention_days == 0 ? std::exchange(pin, nullptr) : nullptr;
    const auto left = std::chrono::ceil<Duration>(deadline - std::chrono::steady_clock::now());
    if (left <= Duration{} || watch.stop.stop_requested()) return std::nullopt;
    store_.await_commit(last_commit, left, watch.stop);
  }
}

TailBatch Tail::read_batch(const Watch& watch) {
  const StatementContext ctx{state_, watch, {}};
  TailBatch batch{.is_snapshot = !read_};
  Instant end;
  std::shared_ptr<const void> pin;
  read(ctx, [&](storage::Statement& statement) {
    const catalog::Relation& table = checked_table(statement.catalog());
    if (read_) statement.pin(*read_);
    check_position(table);
    use_warehouse(ctx);
    end = store_.ledger().version_at(table_, statement.now()).value().committed;
    if (table.retention_days == 0) pin = store_.ledger().pin(statement.now());

    StatementEnvironment environment(state_, statement);
    StatementPast past(state_, statement, StreamUse::Read);
    plan::PlanRef rows = bind::bind_table_changes(
        state_.names(statement.catalog(), "SELECT"), environment, table, [&](const plan::PlanRef& now) {
          return read_ ? past.changes(now, {*read_, true}, {end, true}, false) : past.rows_as_inserts(now, {end, true});
        });
    batch.result = {.time_zone = state_.parameters.time_zone, .conventions = state_.parameters.conventions};
    for (const catalog::Field& field : table.fields) batch.result.columns.push_back({field.name, field.type});
    batch.result.columns.insert(batch.result.columns.end(), {{"METADATA$ACTION", Type::varchar()},
                                                             {"METADATA$ISUPDATE", Type::boolean()},
                                                             {"METADATA$ROW_ID", Type::varchar()}});
    if (read_) rows = plan::sort(rows, {{rows->columns.at(batch.width())}});
    fetch_rows(ctx, statement, rows, batch.result);
  });
  // The batch may show a refresh whose wave has not synced yet.
  store_.engine().sync();
  read_ = end;
  pin_ = std::move(pin);
  batch.position = position();
  return batch;
}

void Tail::for_each_part(const TailBatch& batch, const std::function<void(const std::vector<Row>&)>& visit) const {
  const Result& result = batch.result;
  if (!result.pages) return visit(result.rows);
  for (std::size_t i = 0; i < result.pages->pages().size(); ++i) {
    std::ignore = checked_table(*store_.catalog());
    std::vector<Row> rows;
    result.pages->read(i).append_to(rows, result.types());
    visit(rows);
  }
}

}  // namespace firn::session
