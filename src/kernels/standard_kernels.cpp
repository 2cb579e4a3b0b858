// The functions that DuckDB has built in with Snowflake's meaning. DuckDB runs its own, which it can push into scans,
// and the runtime runs these. Each gives what DuckDB's gives, or else throws, and the runtime then asks DuckDB.

#include <utf8proc.h>

#include <algorithm>
#include <cmath>

#include "base/strings.h"
#include "base/uuid.h"
#include "kernels/kernel.h"

namespace firn::kernels {
namespace {

using plan::Function;

Error left_to_engine() { return internal_error("Only the engine answers for these arguments."); }

/// Returns the bytes of the first character.
std::string_view first_character(std::string_view text) { return utf8::prefix(text, 1); }

std::string lowered(std::string_view text) {
  if (std::ranges::all_of(text, [](char c) { return static_cast<signed char>(c) >= 0; })) return ascii_lower(text);
  std::u32string characters = utf8::decode(text);
  for (char32_t& each : characters) each = static_cast<char32_t>(utf8proc_tolower(static_cast<std::int32_t>(each)));
  return utf8::encode(characters);
}

std::string_view trim_start(std::string_view text, std::string_view unwanted) {
  while (!text.empty() && unwanted.find(first_character(text)) != std::string_view::npos)
    text.remove_prefix(first_character(text).size());
  return text;
}

std::string_view trim_end(std::string_view text, std::string_view unwanted) {
  while (!text.empty()) {
    std::size_t last = text.size() - 1;
    while (last > 0 && (static_cast<unsigned char>(text[last]) & 0xC0U) == 0x80U) --last;
    if (unwanted.find(text.substr(last)) == std::string_view::npos) break;
    text = text.substr(0, last);
  }
  return text;
}

/// After a mismatch only the last `%` need take more of the text, so the time is at most the product of the lengths.
bool matches(std::string_view text, std::string_view pattern, std::string_view escape) {
  std::optional<std::pair<std::string_view, std::string_view>> retry;
  while (!text.empty()) {
    const bool is_escaped = !escape.empty() && pattern.starts_with(escape);
    if (pattern.starts_with('%')) {
      pattern.remove_prefix(1);
      retry = {text, pattern};
    } else if (pattern.starts_with('_')) {
      pattern.remove_prefix(1);
      text.remove_prefix(first_character(text).size());
    } else if (pattern.substr(is_escaped ? 1 : 0).starts_with(text.front())) {
      pattern.remove_prefix(is_escaped ? 2 : 1);
      text.remove_prefix(1);
    } else if (retry) {
      retry->first.remove_prefix(first_character(retry->first).size());
      // What follows the `%` can match only where its first byte is.
      if (const std::string_view next = retry->second;
          !next.empty() && next[0] != '_' && next[0] != '%' && !escape.starts_with(next[0]))
        retry->first.remove_prefix(std::min(retry->first.find(next[0]), retry->first.size()));
      std::tie(text, pattern) = *retry;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('%') == std::string_view::npos;
}

bool matches_with_escape(std::string_view text, std::string_view pattern, std::string_view escape) {
  const bool is_usual = escape.size() == 1 && escape != "%" && escape != "_" && !is_ascii_letter(escape.front());
  if (!is_usual || pattern.ends_with(escape)) throw left_to_engine();
  return matches(text, pattern, escape);
}

std::string translated(std::string_view text, std::string_view from, std::string_view to) {
  const std::u32string sources = utf8::decode(from);
  const std::u32string targets = utf8::decode(to);
  std::string result;
  for (const char32_t each : utf8::decode(text)) {
    const std::size_t position = sources.find(each);
    if (position == std::u32string::npos) utf8::append(result, each);
    if (position < targets.size()) utf8::append(result, targets[position]);
  }
  return result;
}

double if_finite(double value) {
  if (!std::isfinite(value)) throw left_to_engine();
  return value;
}

template <double (*Compute)(double)>
double of_finite(double value) {
  return if_finite(Compute(if_finite(value)));
}

void concatenate(Arguments args, ColumnWriter& out, std::size_t count) {
  std::string text;
  for (std::size_t row = 0; row < count; ++row) {
    if (std::ranges::any_of(args, [&](const ColumnView& arg) { return arg.is_null(row); })) {
      out.set_null(row);
      continue;
    }
    text.clear();
    for (const ColumnView& arg : args) text += arg.text(row);
    out.set_text(row, text);
  }
}

using View = std::string_view;

}  // namespace

Kernels standard_kernels() {
  return {
      {kernel_name(Function::Concat), Kernel::Result::Text, Kernel::kVariadic, concatenate},
      kernel(Function::Uuid, random_uuid),
      kernel(
          Function::Length, +[](View text) { return static_cast<std::int64_t>(utf8::length(text)); }),
      kernel(Function::Lower, lowered),
      kernel(Function::TrimStart, trim_start),
      kernel(Function::TrimEnd, trim_end),
      kernel(
          Function::TrimBoth, +[](View text, View some) { return trim_end(trim_start(text, some), some); }),
      kernel(
          Function::StartsWith, +[](View text, View part) { return text.starts_with(part); }),
      kernel(
          Function::EndsWith, +[](View text, View part) { return text.ends_with(part); }),
      kernel(
          Function::Contains, +[](View text, View part) { return text.find(part) != View::npos; }),
      kernel(
          Function::Like, +[](View text, View pattern) { return matches(text, pattern, ""); }),
      kernel(
          Function::ILike, +[](View text, View pattern) { return matches(lowered(text), lowered(pattern), ""); }),
      kernel(Function::LikeEscaped, matches_with_escape),
      kernel(
          Function::ILikeEscaped,
          +[](View text, View pattern, View escape) {
            return matches_with_escape(lowered(text), lowered(pattern), escape);
          }),
      kernel(Function::Translate, translated),
      kernel(
          Function::CodePoint,
          +[](View text) -> std::int64_t { return text.empty() ? 0 : utf8::decode(first_character(text)).front(); }),
      kernel(Function::Exp, of_finite<std::exp>),
      kernel(Function::Atan, of_finite<std::atan>),
      kernel(
          Function::Atan2, +[](double y, double x) { return std::atan2(if_finite(y), if_finite(x)); }),
      kernel(Function::Sinh, of_finite<std::sinh>),
      kernel(Function::Cosh, of_finite<std::cosh>),
      kernel(Function::Tanh, of_finite<std::tanh>),
      kernel(Function::Asinh, of_finite<std::asinh>)};
}

}  // namespace firn::kernels
