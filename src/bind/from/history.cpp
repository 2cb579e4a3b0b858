// Binds time Travel, CHANGES and streams.

#include <fmt/core.h>

#include "base/error.h"
#include "bind/binder.h"
#include "bind/from/past.h"
#include "plan/build.h"
#include "sql/parser.h"
#include "types/instant_value.h"

namespace firn::bind {
namespace {

using catalog::Relation;
using catalog::RelationKind;
using Kind = sql::TimePoint::Kind;

constexpr std::string_view kTimeTravel = "Time Travel";

Value point_value(Binder& binder, const sql::TimePoint& point, const Type& type) {
  Value value = bind_constant(binder, *point.value, type, kTimeTravel);
  if (is_null(value))
    throw compilation_error(errc::kNotConstant, "Time Travel cannot go to NULL.", point.value->location);
  return value;
}

Moment moment_of(Binder& binder, const sql::TimePoint& point) {
  return {bind_time_point(binder, point), point.kind == Kind::Stream};
}

}  // namespace

Source visible_rows(Binder& binder, const Relation& relation, Location location) {
  Source rows = bind_unprotected(binder, relation, location);
  std::erase_if(rows.columns, [](const NamedColumn& column) { return column.hidden; });
  // Each gets an id of its own, since a view may select one column twice.
  plan::Assignments own;
  for (NamedColumn& column : rows.columns)
    column.column = own.emplace_back(plan::assign(plan::ref(column.column))).column;
  rows.plan = binder.finish(plan::project(rows.plan, own));
  return rows;
}

Source with_metadata(Source rows, const plan::PlanRef& changes) {
  constexpr int kActionLength = 6;
  const plan::Columns added = plan::last_columns(changes, 3);
  const plan::Assignment action{plan::Column::fresh(Type::varchar(kActionLength)),
                                plan::if_else(plan::ref(added[0]), plan::text("INSERT"), plan::text("DELETE"))};
  const std::vector<std::string> table = rows.columns.front().table;
  rows.columns.push_back({"METADATA$ACTION", action.column, table});
  rows.columns.push_back({"METADATA$ISUPDATE", added[1], table});
  rows.columns.push_back({"METADATA$ROW_ID", added[2], table});
  rows.plan = plan::keep(plan::extend(changes, {action}), plan_columns(rows.columns));
  return rows;
}

Instant bind_time_point(Binder& binder, const sql::TimePoint& point) {
  constexpr int kOffsetPrecision = 18;
  const Past& past = binder.environment().past(kTimeTravel, point.value->location);
  Instant time;
  if (point.kind == Kind::Timestamp) {
    time = instant_at(std::get<Int128>(point_value(binder, point, Type::timestamp_ltz())));
  } else if (point.kind == Kind::Offset) {
    time =
        past.now() + Duration(as_int64(point_value(binder, point, Type::number(kOffsetPrecision, kMicrosecondScale))));
  } else {
    const auto text = std::get<std::string>(point_value(binder, point, Type::varchar()));
    if (point.kind == Kind::Statement) return past.end_of(text, point.before);
    const Relation& stream = binder.place().names.relation(sql::parse_name(text), "Stream");
    if (stream.kind() != RelationKind::Stream) {
      throw compilation_error(errc::kMisplaced, fmt::format("'{}' is not a stream.", stream.name),
                              point.value->location);
    }
    return past.offset_of(stream);
  }
  return point.before ? time - Duration(1) : time;
}

Source bind_history(Binder& binder, const Relation& relation, const sql::NamedTable& table) {
  const Location location = table.name.location;
  if (table.changes && !table.at) {
    throw compilation_error(errc::kSyntax, "CHANGES needs AT (...) or BEFORE (...) to say since when.", location);
  }
  Past& past = binder.environment().past(table.changes ? "CHANGES" : kTimeTravel, location);
  if (relation.kind() == RelationKind::Stream) {
    throw compilation_error(errc::kMisplaced, "AT, BEFORE and CHANGES cannot be used on a stream.", location);
  }
  const Moment from = table.at ? moment_of(binder, *table.at) : Moment{past.now()};
  if (!table.changes) {
    Source rows = bind_unprotected(binder, relation, location);
    rows.plan = past.rows_at(rows.plan, from);
    return protect(binder, relation, std::move(rows));
  }
  if (!relation.change_tracking) {
    throw Error(errc::kChangeTrackingOff,
                fmt::format("Change tracking is not enabled or has been missing for the time range requested on table "
                            "'{}'. Turn it on with SET CHANGE_TRACKING = TRUE.",
                            relation.name),
                location);
  }
  const Moment to = table.changes->end ? moment_of(binder, *table.changes->end) : Moment{past.now()};
  if (to.time < from.time) throw compilation_error(errc::kInvalidValue, "END is earlier than the start.", location);
  const Source rows = visible_rows(binder, relation, location);
  return protect(binder, relation, with_metadata(rows, past.changes(rows.plan, from, to, table.changes->append_only)));
}

Source bind_stream(Binder& binder, const Relation& stream, Location location) {
  Past& past = binder.environment().past(fmt::format("the stream '{}'", stream.name), location);
  const auto* source = binder.place().names.catalog().get<Relation>(stream.stream().source);
  if (source == nullptr) throw stale_stream(stream, "its source was dropped or replaced");
  binder.place().names.access().require_indirectly(*source, "SELECT");
  binder.depend_on(stream);
  const Source rows = visible_rows(binder, *source, location);
  return protect(binder, *source, with_metadata(rows, past.unread_changes(rows.plan, stream)));
}

plan::PlanRef bind_origin(const Names& names, Environment& environment, const Relation& relation,
                          const std::optional<sql::TimePoint>& at) {
  Binder binder(names, environment);
  const plan::PlanRef rows = visible_rows(binder, relation, {}).plan;
  return at ? environment.past(kTimeTravel, {}).rows_at(rows, moment_of(binder, *at)) : rows;
}

plan::PlanRef bind_origin_with_commit_times(const Names& names, Environment& environment, const Relation& table,
                                            const std::optional<sql::TimePoint>& at) {
  Binder binder(names, environment);
  const Source all = bind_unprotected(binder, table, {});
  plan::Columns columns;
  for (const NamedColumn* column : columns_of(all.columns, {})) columns.push_back(column->column);
  columns.push_back(column_named(all.columns, {catalog::kCommitTimeColumn}).column);
  const plan::PlanRef rows = plan::keep(all.plan, columns);
  return at ? environment.past(kTimeTravel, {}).rows_at(rows, moment_of(binder, *at)) : rows;
}

Instant bind_instant(const Names& names, Environment& environment, const sql::TimePoint& point) {
  Binder binder(names, environment);
  return bind_time_point(binder, point);
}

Error stale_stream(const Relation& stream, std::string_view cause) {
  return {errc::kStaleStream, fmt::format("Stream '{}' has become stale: {}. Create it again.", stream.name, cause)};
}

}  // namespace firn::bind
