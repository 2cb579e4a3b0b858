// The survey of a CSV file or a sheet.
#include <fmt/core.h>

#include <algorithm>

#include "base/join.h"
#include "base/strings.h"
#include "files/workbook.h"
#include "ingest/loader/survey_parts.h"
#include "ingest/loader/table_rows.h"

namespace firn::ingest::loader {
namespace {

using files::Field;

constexpr std::int64_t kSampleRows = 20'000;
constexpr std::size_t kLongRecord = 1 << 20;
constexpr std::string_view kQuotesAdvice = "Say how the file writes quotes, with --quotes doubled, backslash or none.";

/// A malformed row, and the ways of writing quotes under which it might not be.
struct RowFault : Error {
  RowFault(const Error& error, std::vector<Quotes> ways) : Error(error), alternatives(std::move(ways)) {}
  std::vector<Quotes> alternatives;
};

std::ptrdiff_t count_of(std::string_view text, std::string_view part) { return std::ssize(split_text(text, part)) - 1; }

class TableSurveyor {
 public:
  TableSurveyor(const SurveyRequest& request, const TableLayout& layout, files::RecordReader& reader, Quotes quotes)
      : request_(request),
        layout_(layout),
        reader_(reader),
        rows_(reader, layout, request),
        copy_(request),
        survey_{.path = request.path,
                .positional = request.hints.header == false,
                .semicolons = layout.delimiter == ';',
                .quotes = quotes} {}

  Survey run() && {
    take_header();
    const bool reads_all = request_.depth != SurveyDepth::Sample;
    for (std::int64_t count = 1; (survey_.whole || reads_all) && rows_.read(record_); ++count) {
      take_row();
      if (count == kSampleRows && request_.depth <= SurveyDepth::Rows) survey_.whole = false;
    }
    survey_.skipped = rows_.skipped();
    survey_.scanned.assign(survey_.columns.size(), Type::varchar());
    if (copy_.is_wanted()) {
      survey_.plain = true;
    } else {
      const bool skips_later =
          !survey_.whole && (request_.hints.footer_rows > 0 || request_.hints.skips_totals == true);
      survey_.plain = survey_.plain && reader_.is_plain() && rows_.is_plain() && !layout_.padded && !skips_later &&
                      survey_.quotes == Quotes::Doubled;
      survey_.source = {
          .delimiter = layout_.delimiter, .header = !survey_.positional, .quoted_empty_is_null = layout_.all_quoted};
    }
    copy_.finish(survey_.source);
    return std::move(survey_);
  }

 private:
  void take_header() {
    record_ = rows_.first();
    copy_.write(join_text(record_.fields, ",", [](const Field&) { return "c"; }) + '\n');
    for (const Field& field : record_.fields) survey_.columns.emplace_back(survey_.positional ? "" : field.text);
    if (survey_.positional) return;
    require_well_formed(true);
    for (std::size_t i = 0; i < record_.fields.size() && !request_.hints.header; ++i) {
      if (!looks_like_value(record_.fields[i].text)) continue;
      throw error_at(i, fmt::format("'{}' looks like a value, not a column's name. Say whether the file has a header, "
                                    "with --header yes or --header no. If this line is a title, use --skip-lines.",
                                    record_.fields[i].text));
    }
  }

  [[nodiscard]] Error error_at(std::size_t column, std::string_view detail) const {
    return files::file_error(request_.path,
                             fmt::format("line {}, column {}: {}", record_.start.line, column + 1, detail));
  }

  [[nodiscard]] RowFault fault(std::size_t column, std::string_view detail) const {
    std::vector<Quotes> alternatives;
    if (rows_.has_escaped_quote()) alternatives.push_back(Quotes::Backslash);
    // Few programs that write tab-separated files use quotes. In other files, a quote that is never closed shows that
    // the file was cut short.
    const bool has_stray_quote = record_.fault && record_.fault->code == errc::kTextAfterQuote;
    if (has_stray_quote || (layout_.delimiter == '\t' && std::ranges::any_of(record_.fields, &Field::quoted)))
      alternatives.push_back(Quotes::None);
    return {error_at(column, detail), std::move(alternatives)};
  }

  void require_well_formed(bool is_header) const {
    if (const auto& problem = record_.fault) {
      const std::size_t column = problem->field.value_or(0);
      std::string detail = problem->message;
      if (problem->code != errc::kUnclosedQuote && problem->code != errc::kTextAfterQuote)
        throw error_at(column, detail);
      detail.front() = ascii_lower(detail.front());
      throw fault(column,
                  fmt::format("{}{}. {}", detail,
                              problem->code == errc::kTextAfterQuote ? " after a closing quote" : "", kQuotesAdvice));
    }
    for (std::size_t i = 0; i < record_.fields.size(); ++i) {
      if (record_.fields[i].text.find('\0') != std::string::npos)
        throw error_at(i, "a zero byte. This is not a text file, or it needs --encoding.");
      if (!request_.hints.quotes && !layout_.sheet_width && belies_quotes(record_.fields[i], is_header))
        throw fault(i, fmt::format("its quotes can be read in more than one way. {}", kQuotesAdvice));
    }
  }

  /// Whether a field is well formed, and yet suggests that the file writes its quotes in another way.
  [[nodiscard]] bool belies_quotes(const Field& field, bool is_header) const {
    const std::string& text = field.text;
    const bool has_tabs = layout_.delimiter == '\t';
    if (survey_.quotes == Quotes::None)
      return (is_header || !has_tabs) && text.size() > 1 && text.starts_with('"') && text.ends_with('"');
    if (survey_.quotes == Quotes::Backslash) return false;
    if (!field.quoted)
      return rows_.has_escaped_quote() && count_of(text, "\"") > 0 && count_of(text, "\"") == count_of(text, "\\\"");
    // Two stray quotes may enclose whole rows.
    const std::ptrdiff_t lines = has_tabs ? std::ranges::count(text, '\n') : 0;
    return lines > 0 && std::ranges::count(text, '\t') == lines * (std::ssize(survey_.columns) - 1);
  }

  /// A first row that is wider than its header may show that the header or the delimiter was mistaken.
  [[nodiscard]] std::string advice_for_wide_row() const {
    const std::int64_t header = rows_.first().start.line;
    if (survey_.positional || record_.start.line > header + 1) return "";
    return fmt::format(
        " If line {0} is not the header, skip it with --skip-lines {0}; if it lacks a name, add --header no to "
        "that.{1}",
        header, survey_.columns.size() == 1 ? " If the file has one column, name another --delimiter." : "");
  }

  void require_width() const {
    const std::size_t width = survey_.columns.size();
    if (record_.fields.size() < std::max<std::size_t>(filled_width(rows_.first()), 1)) {
      throw fault(record_.fields.size(),
                  fmt::format("the row ends after '{}', with {} of its {} fields. If it is a note below the table, use "
                              "--skip-footer.",
                              utf8::prefix(record_.fields.back().text, 60), record_.fields.size(), width));
    }
    if (const std::size_t filled = filled_width(record_); filled > width) {
      throw fault(filled - 1, fmt::format("'{}' is beyond the file's {} columns.{}{}",
                                          utf8::prefix(record_.fields[filled - 1].text, 60), width,
                                          layout_.sheet_width ? "" : " A field that holds the delimiter needs quotes.",
                                          advice_for_wide_row()));
    }
  }

  void take_row() {
    require_well_formed(false);
    require_width();
    if (record_.fields.size() != survey_.columns.size()) survey_.plain = false;
    record_.fields.resize(survey_.columns.size());
    line_.clear();
    for (std::size_t i = 0; i < survey_.columns.size() && survey_.whole; ++i) {
      const Field& field = record_.fields[i];
      const std::string_view text = layout_.padded && !field.quoted ? trimmed(field.text) : field.text;
      const bool null = text.empty() && (!field.quoted || layout_.all_quoted);
      survey_.columns[i].profile.add_text(text, record_.start.line);
      if (request_.inspect) request_.inspect(record_.start.line, i, null ? std::nullopt : std::optional(text));
      if (i > 0) line_ += ',';
      if (!null && copy_.is_wanted()) append_quoted(text);
    }
    if (line_.size() > kLongRecord) survey_.source.has_long_records = true;
    copy_.write(line_ += '\n');
  }

  void append_quoted(std::string_view text) {
    line_ += '"';
    for (const char c : text) line_.append(c == '"' ? 2 : 1, c);
    line_ += '"';
  }

  const SurveyRequest& request_;
  const TableLayout& layout_;
  files::RecordReader& reader_;
  TableRows rows_;
  PlainCopy copy_;
  Survey survey_;
  files::Record record_;
  std::string line_;
};

Survey survey_with(const SurveyRequest& request, Quotes quotes) {
  const OpenCsv open = [&](char delimiter) {
    files::Format format{.encoding = request.hints.encoding,
                         .record_delimiter = "\n",
                         .field_delimiter = std::string(1, delimiter),
                         .skip_header = request.hints.skipped_lines.value_or(0),
                         .lenient = true};
    if (quotes != Quotes::None) format.quote = '"';
    if (quotes == Quotes::Backslash) format.escape = format.escape_unenclosed = '\\';
    return files::read_csv(request.path, format);
  };
  const TableLayout layout = csv_layout(request, open);
  return TableSurveyor(request, layout, *open(layout.delimiter), quotes).run();
}

/// Returns the sheet that the user names, or else the only one that is visible and has rows.
const files::Workbook::Sheet& chosen_sheet(const files::Workbook& book, const SurveyRequest& request) {
  using Sheet = files::Workbook::Sheet;
  const std::string& wanted = request.hints.sheet;
  std::vector<const Sheet*> found;
  for (const Sheet& sheet : book.sheets()) {
    files::Record record;
    if (wanted.empty() ? !sheet.hidden && book.read(sheet, false)->read(record)
                       : fold_name(sheet.name) == fold_name(wanted))
      found.push_back(&sheet);
  }
  if (found.size() == 1) return *found.front();
  if (found.empty() && wanted.empty()) throw files::file_error(request.path, "it is empty");
  const std::string problem =
      wanted.empty() ? "several of its sheets have rows" : fmt::format("it has no sheet '{}'", wanted);
  throw files::file_error(request.path, fmt::format("{}. Name one with --sheet: '{}'.", problem,
                                                    join_text(book.sheets(), "', '", &Sheet::name)));
}

}  // namespace

Survey survey_csv(const SurveyRequest& request) {
  if (request.hints.quotes) return survey_with(request, *request.hints.quotes);
  try {
    return survey_with(request, Quotes::Doubled);
  } catch (const RowFault& fault) {
    for (const Quotes quotes : fault.alternatives) {
      try {
        return survey_with(request, quotes);
      } catch (const RowFault&) {
        continue;
      }
    }
    throw;
  }
}

Survey survey_workbook(const SurveyRequest& request) {
  const files::Workbook book(request.path);
  const files::Workbook::Sheet& sheet = chosen_sheet(book, request);
  // Numbers are written with the mark that the user has named for the text cells beside them.
  const bool decimal_comma = request.hints.decimal_comma.value_or(false);
  const TableLayout layout = sheet_layout(request, *book.read(sheet, decimal_comma));
  SurveyRequest copying = request;
  if (!request.inspect) copying.depth = SurveyDepth::Copy;
  return TableSurveyor(copying, layout, *book.read(sheet, decimal_comma), Quotes::Doubled).run();
}

}  // namespace firn::ingest::loader
