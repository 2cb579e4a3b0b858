#include "ingest/loader/table_layout.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "base/strings.h"
#include "base/words.h"
#include "files/byte_file.h"

namespace firn::ingest::loader {
namespace {

using files::Field;
using files::Record;

constexpr std::size_t kLayoutRecords = 200;
constexpr std::size_t kMostTitleRecords = 12;

bool is_blank(const Field& field) { return trimmed(field.text).empty(); }
bool is_value(const Field& field) { return looks_like_value(field.text); }
bool has_value(const Record& record) { return std::ranges::any_of(record.fields, is_value); }

/// The start of a file as one delimiter splits it.
struct Trial {
  char delimiter = ',';
  std::vector<Record> records;
  std::size_t usual_width = 0;
  std::size_t agreeing = 0;

  Trial(char candidate, std::vector<Record> first_records) : delimiter(candidate), records(std::move(first_records)) {
    std::map<std::size_t, std::size_t> counts;
    for (const Record& record : records) {
      const std::size_t width = record.fields.size();
      if (width > 1 && filled_width(record) > 0 && ++counts[width] > agreeing) {
        agreeing = counts[width];
        usual_width = width;
      }
    }
  }

  /// Drops the empty columns to the left of a table, which would make its titles look wide.
  void drop_margin() {
    std::size_t margin = usual_width;
    for (const Record& record : records) {
      const auto filled = std::ranges::find_if_not(record.fields, is_blank);
      if (filled != record.fields.end()) margin = std::min<std::size_t>(margin, filled - record.fields.begin());
    }
    for (Record& record : records) {
      if (record.fields.size() > margin)
        record.fields.erase(record.fields.begin(), record.fields.begin() + static_cast<std::ptrdiff_t>(margin));
    }
    usual_width -= margin;
  }

  [[nodiscard]] bool is_title(std::size_t index) const {
    const Record& record = records[index];
    const std::string& start = record.fields.front().text;
    if (filled_width(record) == 0 || (index == 0 && start.starts_with("sep=")) || start.starts_with("```")) return true;
    if (is_above_header(index)) return true;
    if (index >= kMostTitleRecords || usual_width < 2) return false;
    const bool short_row = record.fields.size() < usual_width;
    if (short_row && start.starts_with('#')) return true;
    if (filled_width(record) == 1 && (usual_width > 2 || !short_row))
      return has_full_row() && !lacks_second_name(index);
    // Any row that is narrower than the table is a title, if a blank line sets it apart.
    for (std::size_t i = index; i < std::min(records.size(), kMostTitleRecords); ++i) {
      if (filled_width(records[i]) == 0) return i != index + 1 || !is_header_of(index, i + 1);
      if (filled_width(records[i]) >= usual_width) break;
    }
    return false;
  }

  /// Whether this row is narrower than, or set apart from, a later row of names that has values below it.
  [[nodiscard]] bool is_above_header(std::size_t index) const {
    bool apart = false;
    for (std::size_t i = index + 1; i + 1 < std::min(records.size(), kMostTitleRecords); ++i) {
      const std::size_t width = filled_width(records[i]);
      apart = apart || width == 0;
      if (width == 0 || width + 1 < usual_width || width < filled_width(records[i + 1])) continue;
      if (has_value(records[i]) || !has_value(records[i + 1])) return false;
      return filled_width(records[index]) < width || (apart && usual_width < 2);
    }
    return false;
  }

  /// Whether a row has names, if not for its last columns, and a later one has values.
  [[nodiscard]] bool is_header_of(std::size_t index, std::size_t row) const {
    return row < records.size() && records[index].fields.size() == usual_width && !has_value(records[index]) &&
           has_value(records[row]);
  }

  /// `id,` right above `1,x` is a header, where `Sales report,` is a title.
  [[nodiscard]] bool lacks_second_name(std::size_t index) const {
    return usual_width == 2 && is_header_of(index, index + 1) &&
           records[index].fields.front().text.find(' ') == std::string::npos;
  }

  [[nodiscard]] bool has_full_row() const {
    return std::ranges::any_of(records, [](const Record& record) { return filled_width(record) > 1; });
  }
};

/// Splits the first records by a delimiter, and stops at a quote that is out of place. Quotes seldom fit the wrong
/// delimiter, and with the right one the survey reports the fault.
Trial try_delimiter(const OpenCsv& open, char delimiter) {
  const auto reader = open(delimiter);
  std::vector<Record> records;
  for (Record record; records.size() < kLayoutRecords && reader->read(record);) {
    if (record.fault && record.fault->code != errc::kInvalidCharacters) break;
    records.push_back(record);
  }
  return {delimiter, std::move(records)};
}

Trial best_trial(const OpenCsv& open) {
  Trial best = try_delimiter(open, ',');
  for (const char candidate : {';', '\t', '|'}) {
    Trial trial = try_delimiter(open, candidate);
    const bool declared = !trial.records.empty() && trial.records[0].fields[0].text == "sep=";
    // A delimiter that splits only a few rows is part of their text.
    const bool widespread =
        trial.agreeing * 2 > trial.records.size() || (!trial.records.empty() && trial.records[0].fields.size() > 1);
    if (declared && trial.records[0].fields.size() > 1) return trial;
    if (widespread && std::pair(trial.agreeing, trial.usual_width) >= std::pair(best.agreeing, best.usual_width))
      best = std::move(trial);
  }
  return best;
}

/// Whether a record is the line of dashes that SQL shells and Markdown draw below a header.
bool is_rule(const Record& record) {
  std::string text;
  for (const Field& field : record.fields) text += field.text + ' ';
  return text.find_first_not_of("-+=:| ") == std::string::npos && text.find("---") != std::string::npos;
}

bool states_unit(const Field& field) {
  const std::string_view text = trimmed(field.text);
  const bool bracketed =
      (text.starts_with('[') && text.ends_with(']')) || (text.starts_with('(') && text.ends_with(')'));
  return bracketed || is_unit_name(text) || ascii_lower(text).find("yyyy") != std::string::npos;
}

/// How the row below a header compares with the columns below it.
struct SecondRow {
  int units_over_values = 0, words_over_values = 0, other_words = 0;

  /// `rows` begins with the row below the header.
  explicit SecondRow(std::span<const Record> rows) {
    const std::vector<Field>& fields = rows.front().fields;
    for (std::size_t i = 0; i < fields.size(); ++i) {
      if (is_missing_value(fields[i].text) || trimmed(fields[i].text) == "-") continue;
      if (holds_values(rows.subspan(1), i)) {
        ++(states_unit(fields[i]) ? units_over_values : words_over_values);
      } else if (!states_unit(fields[i]) && !is_one_of(ascii_lower(trimmed(fields[i].text)), "unit text")) {
        ++other_words;
      }
    }
  }

  /// Whether the column's first field that is not missing is a number or a date.
  static bool holds_values(std::span<const Record> rows, std::size_t column) {
    for (const Record& row : rows) {
      if (column < row.fields.size() && !is_missing_value(row.fields[column].text)) return is_value(row.fields[column]);
    }
    return false;
  }
};

/// `rows` begins with the row below the header.
bool is_units_row(const SurveyRequest& request, std::int64_t header_line, std::span<const Record> rows) {
  if (request.hints.units_row) return *request.hints.units_row;
  if (has_value(rows.front())) return false;
  const auto [units, words, others] = SecondRow(rows);
  if (units > 0 && words + others == 0) return true;
  const std::string advice = "If it holds units, skip it with --units-row yes; if data, say --units-row no.";
  if (units == 0 && words > 1 && !request.hints.skipped_lines) {
    throw files::file_error(request.path, fmt::format("line {0} and the row below it both look like headers. Say which "
                                                      "is, with --skip-lines {1} or --skip-lines {0}. {2}",
                                                      header_line, header_line - 1, advice));
  }
  // One word among numbers is a stray value, unless it stands alone in its row.
  if (units > 0 || (words == 1 && others == 0 && rows.front().fields.size() > 1)) {
    throw files::file_error(request.path, fmt::format("line {} has words above columns of numbers or dates. {}",
                                                      rows.front().start.line, advice));
  }
  return false;
}

void note_quoting(TableLayout& layout, std::span<const Record> rows) {
  const auto in_every_row = [&](std::size_t skipped, auto test) {
    return std::ranges::all_of(rows, [&](const Record& row) {
      return filled_width(row) == 0 || std::ranges::all_of(std::span(row.fields).subspan(skipped), test);
    });
  };
  const auto is_padded = [](const Field& field) { return field.text.starts_with(' '); };
  layout.all_quoted = in_every_row(0, [](const Field& field) { return field.quoted; });
  layout.padded = !layout.all_quoted && rows[0].fields.size() > 1 && std::ranges::any_of(rows[0].fields, is_padded) &&
                  in_every_row(1, [&](const Field& field) {
                    return field.quoted || field.text.empty() || is_padded(field) || field.text.starts_with("---");
                  });
}

TableLayout layout_of(const SurveyRequest& request, Trial trial) {
  TableLayout layout{.delimiter = trial.delimiter, .first_line = request.hints.skipped_lines.value_or(0) + 1};
  trial.drop_margin();
  std::span<const Record> rows = trial.records;
  const auto is_above_table = [&] {
    return request.hints.skipped_lines ? filled_width(rows.front()) == 0
                                       : trial.is_title(trial.records.size() - rows.size());
  };
  while (!rows.empty() && is_above_table()) rows = rows.subspan(1);
  if (rows.empty()) return layout;
  layout.first_line = rows.front().start.line;
  note_quoting(layout, rows);
  if (request.hints.header == false) return layout;
  rows = rows.subspan(1);
  if (!rows.empty() && is_rule(rows.front())) {
    layout.header_lines[rows.front().start.line] = Skip::Rule;
    rows = rows.subspan(1);
  }
  if (!rows.empty() && is_units_row(request, layout.first_line, rows))
    layout.header_lines[rows.front().start.line] = Skip::Units;
  return layout;
}

}  // namespace

std::size_t filled_width(const Record& record) {
  std::size_t width = record.fields.size();
  while (width > 0 && is_blank(record.fields[width - 1])) --width;
  return width;
}

bool looks_like_value(std::string_view text) {
  return std::ranges::any_of(text, is_ascii_digit) &&
         (read_number_field(text, false) || read_number_field(text, true) || read_time_field(text, false) ||
          read_time_field(text, true));
}

TableLayout csv_layout(const SurveyRequest& request, const OpenCsv& open) {
  return layout_of(request, request.hints.delimiter ? try_delimiter(open, *request.hints.delimiter) : best_trial(open));
}

TableLayout sheet_layout(const SurveyRequest& request, files::RecordReader& sheet) {
  std::vector<Record> records;
  std::size_t width = 1;
  for (Record record; records.size() < kLayoutRecords && sheet.read(record);) {
    if (record.start.line <= request.hints.skipped_lines.value_or(0)) continue;
    // A sheet does not store its empty rows.
    if (!records.empty() && record.start.line > records.back().start.line + 1)
      records.push_back({.start = {.line = record.start.line - 1}});
    width = std::max(width, record.fields.size());
    records.push_back(record);
  }
  for (Record& record : records) record.fields.resize(width);
  TableLayout layout = layout_of(request, {',', std::move(records)});
  layout.padded = false;
  layout.sheet_width = width;
  return layout;
}

}  // namespace firn::ingest::loader
