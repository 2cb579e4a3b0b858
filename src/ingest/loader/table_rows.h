// Tells a table's rows of data from the titles, totals and footers around them.
#pragma once

#include <deque>
#include <map>
#include <vector>

#include "ingest/loader/table_layout.h"

namespace firn::ingest::loader {

/// Whether a field is `Total`, `Subtotal:` or the like, in one of several languages.
bool is_totals_label(std::string_view text);
/// Whether a field labels totals that stand between the rows, and not just below them.
bool is_subtotal_label(std::string_view text);
/// Whether a line is `(2 rows)` or the like, which tools print below a table.
bool is_footer_text(std::string_view text);

/// The rows of a table, without its titles, units, repeated headers, totals and footers.
class TableRows {
 public:
  /// Throws if there is no row. The object must not outlive its arguments.
  TableRows(files::RecordReader& reader, const TableLayout& layout, const SurveyRequest& request);

  /// Returns the header, or else the first row.
  [[nodiscard]] const files::Record& first() const { return first_; }
  /// Returns false after the last row. The row may have a fault, and its `text` must not be used. Throws for a row that
  /// looks like totals, unless the user has said what to do with those.
  bool read(files::Record& row);

  [[nodiscard]] const std::map<Skip, std::int64_t>& skipped() const { return skipped_; }
  /// Whether the engine's reader would skip the same rows.
  [[nodiscard]] bool is_plain() const;
  /// Whether a backslash has stood before a quote.
  [[nodiscard]] bool has_escaped_quote() const { return has_escaped_quote_; }

 private:
  /// Gives the next record that is neither empty nor a part of a header.
  bool read_filled(files::Record& record);
  void count_empty(const files::Record& record);
  /// Reads ahead until `count` records are buffered, and returns how many are.
  std::size_t look_ahead(std::size_t count);
  /// Whether no more than totals and footers follow.
  bool is_at_end();
  [[nodiscard]] bool repeats_header(const files::Record& record) const;
  [[nodiscard]] bool is_footer(const files::Record& record) const;
  bool is_totals(const files::Record& record);
  [[nodiscard]] bool holds_sums(const files::Record& record) const;
  void add_to_sums(const files::Record& record);

  files::RecordReader& reader_;
  const TableLayout& layout_;
  const SurveyRequest& request_;
  files::Record first_;
  std::deque<files::Record> ahead_;
  std::int64_t rows_ = 0;
  /// Blank lines count as skipped rows only once another row follows.
  std::int64_t blank_lines_ = 0;
  std::map<Skip, std::int64_t> skipped_;
  /// The sum of each column, which is kept only for a short table.
  std::vector<double> sums_;
  bool has_escaped_quote_ = false, has_odd_empty_row_ = false;
};

}  // namespace firn::ingest::loader
