#include "ingest/loader/load_notes.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/count_text.h"
#include "base/join.h"
#include "base/strings.h"

namespace firn::ingest::loader {
namespace {

using Doubt = files::ColumnReading::Doubt;

/// The reasons are in the order of Skip.
constexpr std::array kSkipReasons{"above the table",      "of dashes", "of units",       "empty",
                                  "repeating the header", "of totals", "below the table"};

/// Returns a --type option, quoted for a shell.
std::string type_option(const std::string& column, std::string_view type) {
  const bool bare =
      std::ranges::all_of(column, [](char c) { return is_ascii_letter(c) || is_ascii_digit(c) || c == '_'; });
  if (bare && type.find('(') == std::string_view::npos) return fmt::format("--type {}={}", column, type);
  return fmt::format("--type '{}={}'", join_text(split_text(column, "'"), "'\\''"), type);
}

}  // namespace

std::vector<std::string> notes_on(const Survey& file, const FileHints& hints) {
  std::vector<std::string> notes;
  std::int64_t total = 0;
  const std::string reasons = join_text(file.skipped, ", ", [&](const auto& each) {
    total += each.second;
    return fmt::format("{} {}", each.second, kSkipReasons.at(static_cast<std::size_t>(each.first)));
  });
  if (total > 0) notes.push_back(fmt::format("skipped {}: {}.", count_text(total, "row"), reasons));
  if (!hints.quotes && file.quotes == Quotes::Backslash) notes.emplace_back("read as with --quotes backslash.");
  if (!hints.quotes && file.quotes == Quotes::None)
    notes.emplace_back("read as with --quotes none, so quotes are kept.");
  for (const FileColumn& column : file.columns) {
    if (const std::string own = fold_name(column.written_name); own != column.name)
      notes.push_back(fmt::format("another column is also named {}, and is read as {}.", own, column.name));
  }
  return notes;
}

std::string doubt_text(const std::string& column, const files::ColumnReading& reading) {
  const auto& [value, line] = reading.cause;
  const std::string because = fmt::format("the column {} is text, because '{}'{}", column, value,
                                          line > 0 ? fmt::format(" on line {}", line) : "");
  const auto or_code = [&](std::string_view what, std::string_view type) {
    return fmt::format("{} may be a code. To read {}, give {}.", because, what, type_option(column, type));
  };
  switch (reading.doubt) {
    case Doubt::DecimalsOrThousands:
      return fmt::format(
          "'{}' could have decimals or thousands. Say what comes before decimals, with --decimal point or --decimal "
          "comma.",
          value);
    case Doubt::DecimalsOrList:
      return fmt::format(
          "'{}' is a number only if commas come before decimals. Say so with --decimal comma, or keep it as text with "
          "{}.",
          value, type_option(column, "text"));
    case Doubt::DayOrMonth:
      return fmt::format(
          "'{}' could have the day or the month first. Say which, with --date-order dmy or --date-order mdy.", value);
    case Doubt::Stray:
      return because + " is neither a number nor a date.";
    case Doubt::NumberOrCode:
      return or_code("numbers", value.find_first_of(".eE") == std::string::npos ? "number" : "float");
    case Doubt::DateOrCode:
      return or_code("dates", "date");
    case Doubt::TimeOrCode:
      return or_code("times", "time");
    case Doubt::Century:
      return fmt::format("{} does not say its century. To read years from 1970 to 2069, give {}.", because,
                         type_option(column, "date"));
    case Doubt::None:
      break;
  }
  return "";
}

}  // namespace firn::ingest::loader
