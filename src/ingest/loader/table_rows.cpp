#include "ingest/loader/table_rows.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/strings.h"
#include "ingest/loader/survey_parts.h"
#include "types/decimal.h"

namespace firn::ingest::loader {
namespace {

using files::Field;
using files::Record;

/// Totals without a plain label are made by hand, and so are sought in short tables only.
constexpr std::int64_t kMostSummedRows = 1000;
/// With fewer rows, a last value is too often their sum by chance.
constexpr std::int64_t kLeastSummedRows = 3;
/// At most this many rows of totals and footers may end a table.
constexpr std::size_t kLongestEnding = 4;

bool is_label_among(std::string_view text, std::initializer_list<std::string_view> labels) {
  text = trimmed(text);
  if (text.ends_with(':')) text = trimmed(text.substr(0, text.size() - 1));
  return std::ranges::any_of(labels, [&](std::string_view label) { return same_ignoring_case(text, label); });
}

std::string_view first_filled(const Record& record) {
  const auto found =
      std::ranges::find_if(record.fields, [](const Field& field) { return !trimmed(field.text).empty(); });
  return found == record.fields.end() ? std::string_view() : found->text;
}

std::optional<double> amount_in(const Field& field) {
  std::optional<NumberField> number = read_number_field(field.text, false);
  if (!number) number = read_number_field(field.text, true);
  return number ? parse_float(number->plain) : std::nullopt;
}

/// A figure may have a currency sign, and a sheet's formula may lack its result.
bool has_figure(const Record& record) {
  return record.fault || std::ranges::any_of(record.fields, [](const Field& field) {
           return std::ranges::any_of(field.text, is_ascii_digit);
         });
}

}  // namespace

bool is_subtotal_label(std::string_view text) {
  return is_label_among(text, {"subtotal", "subtotals", "sub-total", "sub total", "zwischensumme", "sous-total"});
}

bool is_totals_label(std::string_view text) {
  return is_subtotal_label(text) ||
         is_label_among(text, {"total", "totals", "grand total", "sum", "summe", "gesamt", "gesamtsumme",
                               "gesamtergebnis", "insgesamt", "totale", "totaal", "total general", "suma", "summa",
                               "somme", "razem", "\u0418\u0442\u043E\u0433\u043E", "\u5408\u8A08", "\u5408\u8BA1"});
}

bool is_footer_text(std::string_view text) {
  text = trimmed(text);
  if (text == "```") return true;
  if (text.starts_with('(') && text.ends_with(')')) text = text.substr(1, text.size() - 2);
  if (text.ends_with('.')) text.remove_suffix(1);
  const std::size_t digits = text.find_first_not_of("0123456789");
  return digits != 0 && digits != std::string_view::npos &&
         is_label_among(text.substr(digits), {"row", "rows", "row affected", "rows affected", "row(s) affected",
                                              "row selected", "rows selected"});
}

TableRows::TableRows(files::RecordReader& reader, const TableLayout& layout, const SurveyRequest& request)
    : reader_(reader), layout_(layout), request_(request) {
  Record record;
  if (!read_filled(record)) throw files::file_error(request.path, "it is empty");
  first_ = record;
  skipped_.clear();
  if (first_.start.line > 1) skipped_[Skip::Title] = first_.start.line - 1;
  if (request.hints.header == false) ahead_.push_back(std::move(record));
}

bool TableRows::read(Record& row) {
  const auto footer_rows = static_cast<std::size_t>(request_.hints.footer_rows);
  for (;;) {
    if (!ahead_.empty()) {
      row = std::move(ahead_.front());
      ahead_.pop_front();
    } else if (!read_filled(row)) {
      return false;
    }
    if (look_ahead(footer_rows) < footer_rows || (is_footer(row) && is_at_end())) {
      ++skipped_[Skip::Footer];
    } else if (!is_totals(row)) {
      if (++rows_ <= kMostSummedRows) add_to_sums(row);
      return true;
    } else if (request_.hints.skips_totals) {
      ++skipped_[Skip::Totals];
    } else {
      throw files::file_error(
          request_.path, fmt::format("line {} looks like a row of totals, which would count everything twice. Leave "
                                     "such rows out with --totals skip, or load them with --totals keep.",
                                     row.start.line));
    }
  }
}

bool TableRows::read_filled(Record& record) {
  while (reader_.read(record)) {
    keep_watch(request_.watch, reader_, record);
    if (record.start.line < layout_.first_line) continue;
    has_escaped_quote_ = has_escaped_quote_ || record.text.find("\\\"") != std::string_view::npos;
    if (layout_.sheet_width && record.fields.size() < *layout_.sheet_width)
      record.fields.resize(*layout_.sheet_width, {.null = true});
    // Where only some fields have quotes, `""` is a value.
    const bool is_empty = !record.fault && filled_width(record) == 0 &&
                          (layout_.all_quoted || std::ranges::none_of(record.fields, &Field::quoted));
    if (is_empty) {
      count_empty(record);
      continue;
    }
    if (blank_lines_ > 0) skipped_[Skip::Empty] += std::exchange(blank_lines_, 0);
    if (const auto part = layout_.header_lines.find(record.start.line); part != layout_.header_lines.end()) {
      ++skipped_[part->second];
    } else if (repeats_header(record)) {
      ++skipped_[Skip::RepeatedHeader];
    } else {
      return true;
    }
  }
  return false;
}

void TableRows::count_empty(const Record& record) {
  if (record.text.empty()) {
    ++blank_lines_;
    return;
  }
  skipped_[Skip::Empty] += 1 + std::exchange(blank_lines_, 0);
  has_odd_empty_row_ = has_odd_empty_row_ || record.fields.size() != first_.fields.size() ||
                       std::ranges::any_of(record.fields, [](const Field& field) { return !field.text.empty(); });
}

bool TableRows::is_plain() const {
  return !has_odd_empty_row_ && std::ranges::all_of(skipped_, [](auto each) { return each.first == Skip::Empty; });
}

std::size_t TableRows::look_ahead(std::size_t count) {
  for (Record record; ahead_.size() < count && read_filled(record);) ahead_.push_back(record);
  return ahead_.size();
}

bool TableRows::is_at_end() {
  const auto footer_rows = static_cast<std::size_t>(request_.hints.footer_rows);
  const std::size_t waiting = look_ahead(footer_rows + kLongestEnding);
  if (waiting >= footer_rows + kLongestEnding) return false;
  return std::all_of(ahead_.begin(), ahead_.end() - static_cast<std::ptrdiff_t>(std::min(waiting, footer_rows)),
                     [&](const Record& record) { return is_footer(record) || is_totals_label(first_filled(record)); });
}

/// Files that were joined end to end repeat their header, and its byte-order mark.
bool TableRows::repeats_header(const Record& record) const {
  const auto unmarked = [](const Field& field) {
    constexpr std::string_view kMark = "\uFEFF";
    std::string_view text = field.text;
    if (!text.starts_with(kMark)) return text;
    text.remove_prefix(kMark.size());
    return text.size() > 1 && text.starts_with('"') && text.ends_with('"') ? text.substr(1, text.size() - 2) : text;
  };
  return request_.hints.header != false && first_.fields.size() > 1 &&
         std::ranges::equal(record.fields, first_.fields, {}, unmarked, unmarked);
}

bool TableRows::is_footer(const Record& record) const {
  const std::string& text = record.fields.front().text;
  // In a table of one column, `2 rows` may be a value.
  return filled_width(record) == 1 && is_footer_text(text) &&
         (record.fields.size() < first_.fields.size() || !is_ascii_digit(trimmed(text).front()));
}

bool TableRows::is_totals(const Record& record) {
  if (request_.hints.skips_totals == false || (rows_ == 0 && !request_.hints.skips_totals)) return false;
  const std::string_view label = first_filled(record);
  if (is_totals_label(label))
    return has_figure(record) && (request_.hints.skips_totals || is_subtotal_label(label) || is_at_end());
  if (rows_ > kMostSummedRows || rows_ < 2) return false;
  const bool is_unlabelled = trimmed(record.fields.front().text).empty() && rows_ >= kLeastSummedRows;
  return (is_unlabelled || ascii_lower(label).find("total") != std::string::npos) && holds_sums(record) && is_at_end();
}

bool TableRows::holds_sums(const Record& record) const {
  constexpr double kRounding = 0.005;
  bool has_sum = false;
  for (std::size_t i = 0; i < std::min(record.fields.size(), sums_.size()); ++i) {
    const std::optional<double> amount = amount_in(record.fields[i]);
    if (amount && std::abs(*amount - sums_[i]) > kRounding) return false;
    has_sum = has_sum || amount.value_or(0) != 0;
  }
  return has_sum;
}

void TableRows::add_to_sums(const Record& record) {
  sums_.resize(std::max(sums_.size(), record.fields.size()));
  for (std::size_t i = 0; i < record.fields.size(); ++i) sums_[i] += amount_in(record.fields[i]).value_or(0);
}

}  // namespace firn::ingest::loader
