// Draws the graph of dynamic tables as a tree, and the jobs below it, for `firn status`.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "base/strings.h"
#include "cli/operate/health_text.h"
#include "cli/output.h"

namespace firn::cli {
namespace {

using introspection::Health;
using introspection::TableHealth;

std::string one_line(std::string_view text) {
  std::string line = printable(text);
  std::ranges::replace(line, '\n', ' ');
  return line;
}

std::string state_text(const TableHealth& table) {
  const std::string state(state_of(table));
  return state == "suspended" && table.is_late() ? "suspended, late" : state;
}

std::string_view colour_of(const TableHealth& table) {
  if (table.is_failing()) return "\x1b[31m";
  return state_of(table) == "ok" ? "\x1b[32m" : "\x1b[33m";
}

struct StatusLine {
  std::array<std::string, 5> cells;
  /// The colour of the second cell, which is the state.
  std::string_view colour;
};

std::string aligned(const std::vector<StatusLine>& lines, bool coloured) {
  std::array<std::size_t, 5> widths{};
  for (const StatusLine& line : lines) {
    for (std::size_t i = 0; i < widths.size(); ++i)
      widths.at(i) = std::max(widths.at(i), utf8::width(line.cells.at(i)));
  }
  std::string text;
  for (const StatusLine& line : lines) {
    for (std::size_t i = 0; i < widths.size(); ++i) {
      const std::string& cell = line.cells.at(i);
      text += coloured && i == 1 && !line.colour.empty() ? fmt::format("{}{}\x1b[0m", line.colour, cell) : cell;
      text.append(widths.at(i) + 2 - utf8::width(cell), ' ');
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

std::vector<StatusLine> job_lines(const Health& health) {
  std::vector<StatusLine> lines{{{"JOB", "STATE", "LAG", "FAILING FOR"}}};
  for (const introspection::JobHealth& job : health.jobs) {
    const std::string_view colour = state_of(job) == "ok" ? "\x1b[32m" : "\x1b[33m";
    lines.push_back({{one_line(job_text(job)), std::string(state_of(job)), job.lag ? lag_text(*job.lag) : "",
                      job.failing_since ? lag_text(std::max(Duration{}, health.now - *job.failing_since)) : ""},
                     job.is_failing() ? "\x1b[31m" : colour});
  }
  return lines;
}

class Tree {
 public:
  explicit Tree(const Health& health) {
    std::set<std::string> dynamic;
    for (const TableHealth& table : health.tables) dynamic.insert(table.name.qualified);
    for (const TableHealth& table : health.tables) {
      for (const std::string& input : table.inputs) readers_[input].push_back(&table);
    }
    for (const auto& [name, readers] : readers_) {
      if (dynamic.contains(name)) continue;
      lines_.push_back({{one_line(name)}});
      add_readers(name, "");
    }
    for (const TableHealth& table : health.tables) {
      if (!shown_.contains(&table)) add(table, "", "");
    }
  }

  [[nodiscard]] const std::vector<StatusLine>& lines() const { return lines_; }

 private:
  /// A table that reads several others is shown in full only under the first.
  void add(const TableHealth& table, const std::string& branch, const std::string& indent) {
    const std::string name = branch + one_line(table.name.qualified);
    if (!shown_.insert(&table).second) return lines_.push_back({{name, "(above)"}});
    lines_.push_back({{name, state_text(table), target_text(table),
                       table.data_timestamp ? lag_text(table.lag) : "no data yet", last_refresh_text(table)},
                      colour_of(table)});
    add_readers(table.name.qualified, indent);
  }

  void add_readers(const std::string& name, const std::string& indent) {
    const auto found = readers_.find(name);
    if (found == readers_.end()) return;
    for (const TableHealth* reader : found->second) {
      const bool last = reader == found->second.back();
      add(*reader, indent + (last ? "└─ " : "├─ "), indent + (last ? "   " : "│  "));
    }
  }

  std::map<std::string, std::vector<const TableHealth*>> readers_;
  std::set<const TableHealth*> shown_;
  std::vector<StatusLine> lines_{{{"TABLE", "STATE", "TARGET LAG", "ACTUAL LAG", "LAST REFRESH"}}};
};

}  // namespace

std::string tree_text(const Health& health, bool coloured) {
  if (health.tables.empty() && health.jobs.empty())
    return "There are no dynamic tables that this role sees. `firn create` guides you through making one.\n";
  std::string below;
  for (const TableHealth& table : health.tables) {
    if (table.is_failing())
      below += one_line(fmt::format("Error in {}: {}", table.name.qualified, error_text(table))) + '\n';
  }
  for (const introspection::JobHealth& job : health.jobs) {
    if (job.is_failing()) below += one_line(fmt::format("Error in {}: {}", job_text(job), job.error)) + '\n';
  }
  for (const std::string& warning : warnings_of(health)) below += one_line("Warning: " + warning) + '\n';
  std::string text = health.tables.empty() ? "" : aligned(Tree(health).lines(), coloured);
  if (!health.jobs.empty()) text += (text.empty() ? "" : "\n") + aligned(job_lines(health), coloured);
  return text + (below.empty() ? "" : '\n' + below);
}

}  // namespace firn::cli
