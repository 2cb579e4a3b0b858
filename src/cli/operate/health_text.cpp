#include "cli/operate/health_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/durations.h"
#include "base/join.h"
#include "base/strings.h"
#include "cli/output.h"
#include "introspection/monitoring.h"
#include "types/json.h"
#include "types/value_text.h"

namespace firn::cli {
namespace {

using introspection::Health;
using introspection::JobHealth;
using introspection::TableHealth;

Value milliseconds(std::optional<Duration> duration) {
  return duration ? Value(Int128{std::chrono::round<std::chrono::milliseconds>(*duration).count()}) : Value();
}

Value text_or_null(std::string text) { return execution::cell_value(execution::unless_empty(std::move(text))); }

std::string texts_json(const std::vector<std::string>& texts) {
  return '[' + join_text(texts, ",", json::string) + ']';
}

/// Mermaid reads a label as HTML, and has its own form of character references.
std::string mermaid_label(std::string_view text) {
  std::string label;
  for (const char c : text) {
    const bool plain = is_ascii_letter(c) || is_ascii_digit(c) || static_cast<unsigned char>(c) >= 0x80 ||
                       std::string_view(" _.,$()-").find(c) != std::string_view::npos;
    label += plain ? std::string(1, c) : fmt::format("#{};", static_cast<int>(c));
  }
  return label;
}

execution::Result job_rows(const Health& health) {
  const Type text = Type::varchar();
  execution::Result result{.columns = {{"name", text},
                                       {"kind", text},
                                       {"state", text},
                                       {"error", text},
                                       {"failing_since", Type::timestamp_ltz()},
                                       {"lag_seconds", Type::number(kMaxPrecision, 3)},
                                       {"moved_rows", Type::counter()},
                                       {"rejected", Type::counter()},
                                       {"failures", Type::counter()}}};
  for (const JobHealth& job : health.jobs) {
    result.rows.push_back({job.name.qualified, ascii_lower(sql::keyword_of(job.kind)), std::string(state_of(job)),
                           text_or_null(utf8::encode(utf8::decode(job.error))),
                           execution::cell_value(job.failing_since), milliseconds(job.lag), Int128{job.rows},
                           Int128{job.rejected}, Int128{job.failures}});
  }
  return result;
}

/// Writes the rows as an array of objects.
std::string objects_json(const execution::Result& result) {
  std::vector<std::string> objects;
  for (const Row& row : result.rows) {
    json::Members members;
    for (std::size_t i = 0; i < row.size(); ++i)
      members.emplace_back(result.columns[i].name, value_json(row[i], result.columns[i].type));
    objects.push_back(json::object(std::move(members)));
  }
  return json::array(objects);
}

execution::Result table_rows(const Health& health) {
  const Type text = Type::varchar();
  const Type seconds = Type::number(kMaxPrecision, 3);
  execution::Result result{.columns = {{"name", text},
                                       {"state", text},
                                       {"late", Type::boolean()},
                                       {"target_lag", text},
                                       {"target_lag_seconds", seconds},
                                       {"lag_seconds", seconds},
                                       {"data_timestamp", Type::timestamp_ltz()},
                                       {"refresh_mode", text},
                                       {"warehouse", text},
                                       {"rows", Type::counter()},
                                       {"last_state", text},
                                       {"last_action", text},
                                       {"last_seconds", seconds},
                                       {"error", text},
                                       {"caused_by", text},
                                       {"inputs", Type::array()},
                                       {"source_lag_seconds", seconds},
                                       {"lagging_source", text},
                                       {"kind", text}}};
  for (const TableHealth& table : health.tables) {
    const introspection::LastRefresh last = table.last.value_or(introspection::LastRefresh{});
    result.rows.push_back(
        {table.name.qualified, std::string(state_of(table)), table.is_late(), text_or_null(table.declared_lag),
         milliseconds(table.target_lag), milliseconds(table.data_timestamp ? std::optional(table.lag) : std::nullopt),
         execution::cell_value(table.data_timestamp), table.mode, text_or_null(table.warehouse),
         execution::cell_value(table.rows), text_or_null(table.last ? refresh::name_of(last.state) : ""),
         text_or_null(refresh::name_of(last.action)), table.last ? milliseconds(last.time) : Value(),
         text_or_null(utf8::encode(utf8::decode(last.error))), text_or_null(last.cause), texts_json(table.inputs),
         milliseconds(table.source_lag), text_or_null(table.lagging_source), std::string("dynamic table")});
  }
  return result;
}

}  // namespace

bool is_healthy(const Health& health) {
  return std::ranges::none_of(health.tables,
                              [](const TableHealth& table) { return table.is_failing() || table.is_late(); }) &&
         std::ranges::none_of(health.jobs, &JobHealth::is_failing);
}

std::string job_text(const JobHealth& job) {
  return fmt::format("{} {}", ascii_lower(sql::keyword_of(job.kind)), job.name.qualified);
}

std::string target_text(const TableHealth& table) {
  if (table.declared_lag.empty()) return "unscheduled";
  if (table.declared_lag != "DOWNSTREAM" || !table.target_lag) return table.declared_lag;
  return fmt::format("DOWNSTREAM ({})", firn::duration_text(*table.target_lag));
}

std::string last_refresh_text(const TableHealth& table) {
  if (!table.last) return table.monitored ? "none yet" : "needs MONITOR";
  const introspection::LastRefresh& last = *table.last;
  if (last.state != refresh::RefreshState::Succeeded) return refresh::name_of(last.state);
  if (last.action == refresh::RefreshAction::NoData) return refresh::name_of(last.action);
  return fmt::format("{} +{} -{} in {}", refresh::name_of(last.action), last.rows_inserted, last.rows_deleted,
                     duration_text(last.time));
}

std::string error_text(const TableHealth& table) {
  if (!table.last || !table.is_failing()) return "";
  return table.last->cause.empty() ? table.last->error
                                   : fmt::format("Its input {} failed: {}", table.last->cause, table.last->error);
}

std::vector<std::string> warnings_of(const Health& health) {
  std::vector<std::string> warnings;
  for (const TableHealth& table : health.tables) {
    if (table.is_undriven()) {
      warnings.push_back(
          fmt::format("{} has TARGET_LAG = DOWNSTREAM, but nothing drives it: no table with a lag reads it, so it "
                      "never refreshes by itself.",
                      table.name.qualified));
    }
    if (!table.monitored)
      warnings.push_back(fmt::format("Without MONITOR on {}, a failure or suspension shows only once it is late.",
                                     table.name.qualified));
    if (!table.suspension.empty())
      warnings.push_back(fmt::format("{} is suspended. {}", table.name.qualified, table.suspension));
    if (table.is_late() && !table.lagging_source.empty())
      warnings.push_back(fmt::format("{} is late because {} is {} behind.", table.name.qualified, table.lagging_source,
                                     lag_text(table.source_lag)));
  }
  if (!health.has_scheduler && !health.manual_clock && std::ranges::any_of(health.tables, &TableHealth::is_late))
    warnings.emplace_back("Nothing is refreshing these tables. They refresh while `firn serve` or `firn sql` runs.");
  return warnings;
}

std::string mermaid_text(const Health& health) {
  std::map<std::string, std::size_t> numbers;
  std::string text = "flowchart LR\n";
  for (const TableHealth& table : health.tables) {
    const std::size_t number = numbers.emplace(table.name.qualified, numbers.size()).first->second;
    const char* look = table.is_failing() ? "failed" : "idle";
    if (!table.is_failing() && table.is_late()) look = "late";
    if (state_of(table) == "ok") look = "ok";
    text += fmt::format("  n{}[\"{}<br/>{}, lag {} of {}\"]:::{}\n", number, mermaid_label(table.name.qualified),
                        state_of(table), lag_text(table.lag), target_text(table), look);
  }
  for (const TableHealth& table : health.tables) {
    for (const std::string& input : table.inputs) {
      const auto [source, is_new] = numbers.emplace(input, numbers.size());
      if (is_new) text += fmt::format("  n{}[(\"{}\")]\n", source->second, mermaid_label(input));
      text += fmt::format("  n{} --> n{}\n", source->second, numbers.at(table.name.qualified));
    }
  }
  return text +
         "  classDef ok fill:#d9f2e3,stroke:#1a7f4b,color:#111\n  classDef late "
         "fill:#fdeecb,stroke:#a86500,color:#111\n"
         "  classDef failed fill:#fcdcdc,stroke:#c22f2f,color:#111\n  classDef idle "
         "fill:#eceef1,stroke:#6b7482,color:#111\n";
}

execution::Result health_rows(const Health& health) {
  execution::Result all = table_rows(health);
  const execution::Result jobs = job_rows(health);
  for (const Row& job : jobs.rows) {
    Row& row = all.rows.emplace_back();
    for (const execution::ResultColumn& column : all.columns) {
      const auto own = std::ranges::find(jobs.columns, column.name, &execution::ResultColumn::name);
      row.push_back(own != jobs.columns.end() ? job[static_cast<std::size_t>(own - jobs.columns.begin())] : Value());
    }
  }
  return all;
}

std::string json_text(const Health& health) {
  return json::object({{"healthy", json::boolean(is_healthy(health))},
                       {"time", json::string(instant_text(health.now))},
                       {"tables", objects_json(table_rows(health))},
                       {"jobs", objects_json(job_rows(health))},
                       {"warnings", texts_json(warnings_of(health))}}) +
         '\n';
}

}  // namespace firn::cli
