#include "objects/numbering.h"

#include <fmt/format.h>

#include <charconv>

#include "execution/options.h"

namespace firn::objects {

using namespace execution;

namespace {

std::int64_t whole_number(const sql::Option& option) {
  const std::string text = option.value.value_or("");
  std::int64_t number = 0;
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (problem != std::errc{} || end != text.data() + text.size())
    throw invalid_value(option, "a whole number of 64 bits");
  return number;
}

}  // namespace

bool apply_numbering(catalog::Numbering& numbering, const sql::Option& option) {
  if (option.name == "START") {
    numbering.start = whole_number(option);
  } else if (option.name == "INCREMENT") {
    numbering.step = whole_number(option);
    if (numbering.step == 0) throw invalid_value(option, "a whole number other than 0");
  } else if (option.name == "ORDER") {
    numbering.ordered = flag_of(option, false);
  } else {
    return false;
  }
  return true;
}

catalog::Numbering numbering_of(const sql::Options& options) {
  catalog::Numbering numbering;
  for (const sql::Option& option : options) apply_numbering(numbering, option);
  return numbering;
}

std::string default_text(const catalog::Field& field) {
  if (!field.identity) return field.default_sql;
  return fmt::format("IDENTITY START {} INCREMENT {} {}", field.identity->start, field.identity->step,
                     field.identity->ordered ? "ORDER" : "NOORDER");
}

}  // namespace firn::objects
