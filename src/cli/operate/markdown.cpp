#include "cli/operate/markdown.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/join.h"
#include "base/strings.h"

namespace firn::cli::markdown {
namespace {

constexpr std::string_view kIndent = "    ";

/// Returns where a section's content begins and ends.
std::optional<std::pair<std::size_t, std::size_t>> span_of(std::string_view page, std::string_view heading) {
  const std::string line = fmt::format("\n## {}\n", heading);
  const std::size_t found = page.find(line);
  if (found == std::string_view::npos) return std::nullopt;
  const std::size_t begin = found + line.size();
  return std::pair(begin, std::max(begin, std::min(page.find("\n## ", begin - 1), page.size())));
}

}  // namespace

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char c : text) {
    if (std::string_view("\\`*[]<>|&#").find(c) != std::string_view::npos) safe += '\\';
    safe += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
  }
  return safe;
}

std::string table(const Rows& rows) {
  std::string text;
  for (const std::vector<std::string>& row : rows) {
    text += "| " + join_text(row, " | ", escaped) + " |\n";
    if (&row == rows.data()) text += '|' + join_text(row, "", [](const std::string&) { return "---|"; }) + '\n';
  }
  return text;
}

std::string list(const std::vector<std::string>& items) {
  return join_text(items, "", [](const std::string& item) { return "- " + escaped(item) + '\n'; });
}

// The block is indented and not fenced, so that no line of it can pass for a heading or end it.
std::string code(std::string_view text) {
  return join_text(split_text(text, "\n"), "",
                   [](std::string_view line) { return fmt::format("{}{}\n", kIndent, line); });
}

std::string_view section(std::string_view page, std::string_view heading) {
  const auto span = span_of(page, heading);
  return span ? page.substr(span->first, span->second - span->first) : "";
}

void set_section(std::string& page, std::string_view heading, std::string_view content) {
  if (const auto span = span_of(page, heading)) {
    page.replace(span->first, span->second - span->first, fmt::format("\n{}", content));
  } else {
    page += fmt::format("\n## {}\n\n{}", heading, content);
  }
}

Rows rows_in(std::string_view section) {
  constexpr std::size_t kHeaderLines = 2;
  Rows rows;
  std::size_t seen = 0;
  for (const std::string_view line : split_text(section, "\n")) {
    if (!line.starts_with('|') || ++seen <= kHeaderLines) continue;
    std::vector<std::string>& cells = rows.emplace_back();
    std::string cell;
    for (std::size_t i = 1; i < line.size(); ++i) {
      if (line[i] == '|') {
        cells.emplace_back(trimmed(std::exchange(cell, {})));
      } else {
        cell += line[line[i] == '\\' && i + 1 < line.size() ? ++i : i];
      }
    }
  }
  return rows;
}

std::string code_in(std::string_view section) {
  std::string text;
  for (const std::string_view line : split_text(section, "\n")) {
    if (line.starts_with(kIndent)) text += fmt::format("{}\n", line.substr(kIndent.size()));
  }
  return text;
}

}  // namespace firn::cli::markdown
