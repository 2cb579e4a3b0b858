// Firn's patterns are RE2's. Trino's are Java's, in which classes take in all of Unicode and anchors see more line
// ends.
#include <fmt/core.h>
#include <re2/re2.h>

#include <map>

#include "base/strings.h"
#include "engine/trino/scalar/json.h"

namespace firn::engine::trino {
namespace {

using enum plan::Function;

const std::map<std::string_view, std::string_view>& classes() {
  static const std::map<std::string_view, std::string_view> kClasses{
      {R"(\d)", "[0-9]"},
      {R"(\D)", "[^0-9]"},
      {R"(\w)", "[0-9A-Za-z_]"},
      {R"(\W)", "[^0-9A-Za-z_]"},
      {R"(\s)", R"([\t\n\f\r ])"},
      {R"(\S)", R"([^\t\n\f\r ])"},
      {"[:alnum:]", "[0-9A-Za-z]"},
      {"[:alpha:]", "[A-Za-z]"},
      {"[:digit:]", "[0-9]"},
      {"[:lower:]", "[a-z]"},
      {"[:upper:]", "[A-Z]"},
      {"[:space:]", R"([\t-\r ])"},
      {"[:blank:]", R"([\t ])"},
      {"[:xdigit:]", "[0-9A-Fa-f]"},
      {"[:print:]", "[ -~]"},
      {"[:graph:]", "[!-~]"},
      {"[:word:]", "[0-9A-Za-z_]"},
      {"[:ascii:]", R"([\x00-\x7F])"},
      {"[:cntrl:]", R"([\x00-\x1F\x7F])"},
      {"[:punct:]", R"([!-/:-@\[-`{-~])"},
      {R"(\b)", "(?:(?<![0-9A-Za-z_])(?=[0-9A-Za-z_])|(?<=[0-9A-Za-z_])(?![0-9A-Za-z_]))"},
      {R"(\B)", "(?:(?<=[0-9A-Za-z_])(?=[0-9A-Za-z_])|(?<![0-9A-Za-z_])(?![0-9A-Za-z_]))"}};
  return kClasses;
}

class Regexp {
 public:
  std::string text;
  int groups = 0;
  bool extracts;

  Regexp(const std::string& pattern, const std::string& flags)
      : extracts(has(flags, 'e')), lines_(has(flags, 'm')), any_dot_(has(flags, 's')), is_empty_(pattern.empty()) {
    const RE2 compiled(pattern, RE2::Quiet);
    if (!compiled.ok())
      throw Error(errc::kBadRegexp, fmt::format("Invalid regular expression: '{}', {}", pattern, compiled.error()));
    if (flags.find_first_not_of("cimes") != std::string::npos) throw Lacking("it has an unknown flag");
    groups = compiled.NumberOfCapturingGroups();
    const std::size_t last_case = flags.find_last_of("ci");
    if (last_case != std::string::npos && flags[last_case] == 'i') text = "(?i)";
    for (std::string_view rest = pattern; !rest.empty();) rest.remove_prefix(take(rest));
  }

  /// Returns the pattern to search with. An empty one finds nothing.
  [[nodiscard]] std::string sought() const { return is_empty_ ? "x\\A" : text; }

 private:
  static bool has(std::string_view flags, char flag) { return flags.find(flag) != std::string_view::npos; }

  /// Adds the first element of `rest`, and returns its length.
  std::size_t take(std::string_view rest) {
    for (const auto& [theirs, ours] : classes()) {
      if (rest.starts_with(theirs) && (in_class_ || theirs.front() != '[')) return put(ours, theirs.size());
    }
    const bool sets_flags =
        !in_class_ && rest.starts_with("(?") && !rest.starts_with("(?:") && !rest.starts_with("(?i)");
    if (sets_flags || rest.starts_with("\\Q") || (in_class_ && rest.starts_with("[:")))
      throw Lacking(fmt::format("its regular expression has something that Trino reads otherwise, at '{}'", rest));
    if (rest.front() == '\\') return put(rest.substr(0, 2), 2);
    if (!in_class_) return take_outside_class(rest);
    in_class_ = rest.front() != ']';
    if (rest.front() == '[' || rest.front() == '&') text += '\\';
    return put(rest.substr(0, 1), 1);
  }

  std::size_t take_outside_class(std::string_view rest) {
    switch (rest.front()) {
      case '[': {
        in_class_ = true;
        const std::size_t opener = rest.starts_with("[^") ? put("[^", 2) : put("[", 1);
        return rest.substr(opener).starts_with(']') ? put("\\]", opener + 1) : opener;
      }
      case '.':
        return put(any_dot_ ? "(?s:.)" : "[^\\n]", 1);
      case '^':
        return put(lines_ ? "(?<![^\\n])" : "\\A", 1);
      case '$':
        return put(lines_ ? "(?![^\\n])" : "\\z", 1);
      default:
        return put(rest.substr(0, 1), 1);
    }
  }

  std::size_t put(std::string_view piece, std::size_t taken) {
    text += piece;
    return taken;
  }

  bool lines_, any_dot_, is_empty_;
  bool in_class_ = false;
};

/// Returns the text from the position that the argument with this index gives.
Sql searched(const Site& call, std::size_t position) {
  const std::int64_t start = call.number(position);
  if (start == 1) return call[0].sql;
  if (start < 1) throw Lacking("its position must be at least 1");
  return fill("substr(@0,@1)", {call[0].sql, std::to_string(start)});
}

/// Returns the wanted group of each match from the wanted occurrence on.
Sql found(const Site& call) {
  const Regexp regexp(call.text(1), call.text(4));
  std::int64_t group = call.number(5);
  if (group < 0) group = regexp.extracts && regexp.groups > 0 ? 1 : 0;
  if (group > regexp.groups) return "CAST(NULL AS ARRAY(VARCHAR))";
  return fill("slice(regexp_extract_all(@0,@1,@2),@3,2147483647)",
              {searched(call, 2), print_string(regexp.sought()), std::to_string(group), call[3].whole()});
}

/// Returns the replacement in Java's spelling, for a pattern that has `shift` more groups before its own.
std::string replacement_of(const std::string& written, int groups, int shift) {
  std::string replacement;
  for (std::size_t i = 0; i < written.size(); ++i) {
    const bool escaped = written[i] == '\\' && i + 1 < written.size();
    const char c = written[escaped ? ++i : i];
    if (!escaped || !is_ascii_digit(c)) {
      replacement.append(c == '$' || c == '\\' || is_ascii_digit(c) ? "\\" : "").append(1, c);
    } else if (c - '0' <= groups) {
      replacement += fmt::format("${}", c - '0' + shift);
    }
  }
  return replacement;
}

Sql replaced(const Site& call) {
  const Regexp regexp(call.text(1), call.text(5));
  const std::int64_t occurrence = call.number(4);
  if (occurrence < 0 || occurrence > 1) throw Lacking("its occurrence must be 0 or 1");
  // To replace one occurrence, a first group keeps whatever is before it.
  const std::string pattern = occurrence == 0 ? regexp.sought() : fmt::format("\\A((?s:.*?))({})", regexp.sought());
  const std::string replacement =
      (occurrence == 0 ? "" : "$1") + replacement_of(call.text(2), regexp.groups, occurrence == 0 ? 0 : 2);
  const Sql rest =
      fill("regexp_replace(@0,@1,@2)", {searched(call, 3), print_string(pattern), print_string(replacement)});
  return call.number(3) == 1 ? rest : fill("concat(substr(@0,1,@1-1),@2)", {call[0].sql, call[3].whole(), rest});
}

Sql place(const Site& call) {
  const Regexp regexp(call.text(1), call.text(5));
  if (call.number(4) != 0 || call.number(6) > 0 || regexp.extracts) throw Lacking("it asks for a group or for an end");
  const Sql within = fill("regexp_position(@0,@1,1,CAST(@2 AS INTEGER))",
                          {searched(call, 2), print_string(regexp.sought()), call[3].sql});
  return fill("IF(@0<0,BIGINT '0',@0+BIGINT '@1'-1)", {within, std::to_string(call.number(2))});
}

}  // namespace

std::optional<Sql> print_regexp_function(const Site& call) {
  switch (call.function) {
    case RegexpMatch:
      return fill("regexp_like(@0,@1)",
                  {call[0].sql, print_string("\\A(?:" + Regexp(call.text(1), call.text(2)).text + ")\\z")});
    case RegexpCount: {
      const Regexp regexp(call.text(1), call.text(3));
      return fill("cardinality(regexp_extract_all(@0,@1))", {searched(call, 2), print_string(regexp.sought())});
    }
    case RegexpFind:
      return fill("element_at(@0,1)", {found(call)});
    case RegexpFindAll:
      return json_array(each(found(call), [](const Sql& match) { return json_string("coalesce(" + match + ",'')"); }));
    case RegexpPosition:
      return place(call);
    case RegexpReplace:
      return replaced(call);
    default:
      return std::nullopt;
  }
}

}  // namespace firn::engine::trino
