#include "cli/output.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <ranges>

#include "base/join.h"
#include "base/strings.h"
#include "types/json.h"

namespace firn::cli {
namespace {

using execution::Result;
using Cells = std::vector<std::string>;

/// Prints what has gathered once it is worth a write, so that a large result is not held twice.
void spill(std::string& text, const Print& print) {
  constexpr std::size_t kBatch = 1 << 16;
  if (text.size() < kBatch) return;
  print(text);
  text.clear();
}

template <class CellText>
std::string row_text(const Result& result, const Row& row, CellText cell_text) {
  return join_text(std::views::iota(std::size_t{0}, row.size()), ",", [&](std::size_t i) {
    const Type& type = result.columns[i].type;
    return cell_text(row[i], type, result.text_of(row, i));
  });
}

std::string json_cell(const Value& value, const Type& type, const std::string& text) {
  if (is_null(value)) return "null";
  const auto* real = std::get_if<double>(&value);
  const bool bare = real != nullptr ? std::isfinite(*real) : type.is_numeric() || type.kind == TypeKind::Boolean;
  return bare ? text : json::string(text);
}

void print_json(const Result& result, const Print& print) {
  std::string text =
      R"({"columns":[)" + join_text(result.columns, ",", [](const auto& c) { return json::string(c.name); });
  text += R"(],"rows":[)";
  for (const Row& row : result.rows) {
    text += (&row == result.rows.data() ? "[" : ",[") + row_text(result, row, json_cell) + ']';
    spill(text, print);
  }
  const std::string types =
      join_text(result.columns, ",", [](const auto& c) { return json::string(to_string(c.type)); });
  print(text + R"(],"types":[)" + types + "]}\n");
}

/// An empty text is quoted, to tell it from NULL.
std::string csv_field(const std::string& text) {
  if (!text.empty() && text.find_first_of(",\"\r\n") == std::string::npos) return text;
  return '"' + join_text(split_text(text, "\""), "\"\"") + '"';
}

void print_csv(const Result& result, const Print& print) {
  std::string text = join_text(result.columns, ",", [](const auto& c) { return csv_field(c.name); }) + '\n';
  for (const Row& row : result.rows) {
    text += row_text(result, row, [](const Value& value, const Type&, const std::string& cell) {
      return is_null(value) ? "" : csv_field(cell);
    });
    text += '\n';
    spill(text, print);
  }
  print(text);
}

class Grid {
 public:
  explicit Grid(const Result& result) : result_(result), widths_(result.columns.size()) {
    measure(names());
    for (const Row& row : result.rows) measure(cells(row));
  }

  void draw(const Print& print) const {
    const std::string rule =
        "+-" + join_text(widths_, "-+-", [](std::size_t width) { return std::string(width, '-'); }) + "-+\n";
    std::string text = rule + lines(names()) + rule;
    for (const Row& row : result_.rows) {
      text += lines(cells(row));
      spill(text, print);
    }
    print(result_.rows.empty() ? text : text + rule);
  }

 private:
  [[nodiscard]] Cells names() const {
    Cells names;
    for (const auto& column : result_.columns) names.push_back(printable(column.name));
    return names;
  }

  [[nodiscard]] Cells cells(const Row& row) const {
    Cells cells;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string text = result_.text_of(row, i);
      cells.push_back(
          printable(result_.columns[i].type.is_semi_structured() ? json::indented(text, result_.json_indent) : text));
    }
    return cells;
  }

  void measure(const Cells& cells) {
    for (std::size_t i = 0; i < cells.size(); ++i) {
      for (const std::string_view line : split_text(cells[i], "\n"))
        widths_[i] = std::max(widths_[i], utf8::width(line));
    }
  }

  /// Formats one row, as tall as its tallest cell. Numbers are aligned to the right.
  [[nodiscard]] std::string lines(const Cells& cells) const {
    std::vector<std::vector<std::string_view>> columns;
    std::size_t height = 1;
    for (const std::string& cell : cells)
      height = std::max(height, columns.emplace_back(split_text(cell, "\n")).size());
    std::string text;
    for (std::size_t line = 0; line < height; ++line) {
      for (std::size_t i = 0; i < columns.size(); ++i) {
        const std::string part(line < columns[i].size() ? columns[i][line] : "");
        const std::string padding(widths_[i] - utf8::width(part), ' ');
        text += "| " + (result_.columns[i].type.is_numeric() ? padding + part : part + padding) + ' ';
      }
      text += "|\n";
    }
    return text;
  }

  const Result& result_;
  std::vector<std::size_t> widths_;
};

}  // namespace

std::string printable(std::string_view text) {
  std::string shown;
  for (const char c : text) {
    if (c == '\t') {
      shown += "  ";
    } else if (c != '\n' && (static_cast<unsigned char>(c) < 0x20 || c == 0x7F)) {
      shown += fmt::format("\\x{:02x}", static_cast<int>(c));
    } else {
      shown += c;
    }
  }
  return shown;
}

void print_text(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write the output");
  }
}

void print_result(const Result& result, Format format, const Print& print) {
  switch (format) {
    case Format::Json:
      print_json(result, print);
      break;
    case Format::Csv:
      print_csv(result, print);
      break;
    case Format::Table:
    case Format::Mermaid:
      Grid(result).draw(print);
      break;
  }
}

void print_error(const Error& error, Format format) {
  // A message may quote bytes of the input that are not UTF-8.
  const std::string message = utf8::encode(utf8::decode(error.what()));
  if (format == Format::Json) {
    print_text(fmt::format(R"({{"error":{{"code":"{}","sqlstate":"{}","message":{}}}}})", error.code().text(),
                           error.code().sqlstate, json::string(message)) +
               '\n');
  } else {
    fmt::print(stderr, "{} ({}): {}\n", error.code().text(), error.code().sqlstate, printable(message));
  }
}

std::string duration_text(std::chrono::duration<double> duration) {
  const double seconds = duration.count();
  return seconds < 1 ? fmt::format("{:.1f} ms", seconds * 1000) : fmt::format("{:.2f} s", seconds);
}

std::string lag_text(Duration lag) {
  const double seconds = std::chrono::duration<double>(lag).count();
  if (seconds < 1) return fmt::format("{:.0f} ms", seconds * 1000);
  if (seconds < 60) return fmt::format("{:.1f} s", seconds);
  const auto whole = static_cast<std::int64_t>(seconds);
  if (whole < 3600) return fmt::format("{} min {} s", whole / 60, whole % 60);
  if (whole < 86400) return fmt::format("{} h {} min", whole / 3600, whole / 60 % 60);
  return fmt::format("{} d {} h", whole / 86400, whole / 3600 % 24);
}

}  // namespace firn::cli
