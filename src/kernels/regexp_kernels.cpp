// The REGEXP functions, on RE2.

#include <fmt/core.h>
#include <re2/re2.h>

#include "base/strings.h"
#include "kernels/kernel.h"
#include "types/json.h"
#include "types/value_limits.h"

namespace firn::kernels {
namespace {

using plan::Function;
using Text = std::string_view;

std::unique_ptr<RE2> compile(Text pattern, Text flags) {
  RE2::Options options;
  options.set_log_errors(false);
  bool multiline = false;
  for (const char flag : flags) {
    if (flag == 'c' || flag == 'i') {
      options.set_case_sensitive(flag == 'c');
    } else if (flag == 's') {
      options.set_dot_nl(true);
    } else if (flag == 'm') {
      multiline = true;
    } else if (flag != 'e') {
      throw Error(errc::kBadParameter,
                  fmt::format("Invalid parameter value: {}. Reason: Unknown regular expression flag", flags));
    }
  }
  auto compiled = std::make_unique<RE2>((multiline ? "(?m)" : "") + std::string(pattern), options);
  if (!compiled->ok()) {
    throw Error(errc::kBadRegexp, fmt::format("Invalid regular expression: '{}', {}", pattern, compiled->error()));
  }
  return compiled;
}

/// The pattern is nearly always that of the row before. The reference holds until the next call.
const RE2& regexp(Text pattern, Text flags) {
  thread_local std::string last_pattern;
  thread_local std::string last_flags;
  thread_local std::unique_ptr<RE2> last;
  if (!last || pattern != last_pattern || flags != last_flags) {
    last = compile(pattern, flags);
    last_pattern = pattern;
    last_flags = flags;
  }
  return *last;
}

void require_at_least(std::int64_t value, std::int64_t least, Text what) {
  if (value < least) {
    throw Error(errc::kBadParameter,
                fmt::format("Invalid parameter value: {}. Reason: {} must be at least {}", value, what, least));
  }
}

/// The matches in a text from a position on, which `^` and `\b` take for its start. An empty pattern has none.
class Matches {
 public:
  Matches(Text text, Text pattern, std::int64_t position, Text flags)
      : text_(text),
        regexp_(regexp(pattern, flags)),
        extracts_(flags.find('e') != Text::npos),
        groups_(static_cast<std::size_t>(regexp_.NumberOfCapturingGroups()) + 1) {
    require_at_least(position, 1, "Position");
    const auto skipped = static_cast<std::size_t>(position - 1);
    start_ = utf8::offset(text, skipped);
    next_ = pattern.empty() || (skipped > 0 && skipped > utf8::length(text)) ? text.size() + 1 : start_;
  }

  bool next() {
    const Text searched = text_.substr(start_);
    if (next_ > text_.size() || !regexp_.Match({searched.data(), searched.size()}, next_ - start_, searched.size(),
                                               RE2::UNANCHORED, groups_.data(), static_cast<int>(groups_.size()))) {
      return false;
    }
    next_ = offset_of(whole()) + whole().size();
    if (whole().empty()) next_ += std::max<std::size_t>(1, utf8::offset(text_.substr(next_), 1));
    return true;
  }

  bool skip_to(std::int64_t occurrence) {
    require_at_least(occurrence, 1, "Occurrence");
    for (; occurrence > 0; --occurrence) {
      if (!next()) return false;
    }
    return true;
  }

  [[nodiscard]] Text whole() const { return {groups_[0].data(), groups_[0].size()}; }
  [[nodiscard]] bool has_group(std::int64_t number) const { return number < std::ssize(groups_); }
  /// A negative number means the first group under the flag `e`, and else the whole match.
  [[nodiscard]] std::optional<Text> group(std::int64_t number) const {
    if (number < 0) number = extracts_ && groups_.size() > 1 ? 1 : 0;
    if (!has_group(number)) return std::nullopt;
    const re2::StringPiece& found = groups_[static_cast<std::size_t>(number)];
    if (found.data() == nullptr) return std::nullopt;
    return Text(found.data(), found.size());
  }
  [[nodiscard]] std::size_t offset_of(Text part) const { return static_cast<std::size_t>(part.data() - text_.data()); }

 private:
  Text text_;
  const RE2& regexp_;
  bool extracts_;
  std::vector<re2::StringPiece> groups_;
  std::size_t start_ = 0;
  std::size_t next_ = 0;
};

bool matches_whole(Text text, Text pattern, Text flags) {
  return RE2::FullMatch({text.data(), text.size()}, regexp(pattern, flags));
}

std::int64_t count(Text text, Text pattern, std::int64_t position, Text flags) {
  std::int64_t found = 0;
  for (Matches matches(text, pattern, position, flags); matches.next();) ++found;
  return found;
}

std::optional<Text> find(Text text, Text pattern, std::int64_t position, std::int64_t occurrence, Text flags,
                         std::int64_t group) {
  Matches matches(text, pattern, position, flags);
  return matches.skip_to(occurrence) ? matches.group(group) : std::nullopt;
}

std::optional<std::string> find_all(Text text, Text pattern, std::int64_t position, std::int64_t occurrence, Text flags,
                                    std::int64_t group) {
  std::vector<std::string> found;
  Matches matches(text, pattern, position, flags);
  if (!matches.has_group(group)) return std::nullopt;
  for (bool more = matches.skip_to(occurrence); more; more = matches.next()) {
    found.push_back(json::string(matches.group(group).value_or("")));
  }
  return json::array(found);
}

std::int64_t position_of(Text text, Text pattern, std::int64_t position, std::int64_t occurrence, std::int64_t past_end,
                         Text flags, std::int64_t group) {
  const std::optional<Text> found = find(text, pattern, position, occurrence, flags, group);
  if (!found) return 0;
  return static_cast<std::int64_t>(utf8::length(Text(text.begin(), past_end != 0 ? found->end() : found->begin()))) + 1;
}

void append_replacement(std::string& result, Text replacement, const Matches& matches) {
  for (std::size_t i = 0; i < replacement.size(); ++i) {
    const bool escaped = replacement[i] == '\\' && i + 1 < replacement.size();
    if (escaped) ++i;
    if (escaped && is_ascii_digit(replacement[i])) {
      result += matches.group(replacement[i] - '0').value_or("");
    } else {
      result += replacement[i];
    }
    require_room(result.size());
  }
}

std::string replace(Text text, Text pattern, Text replacement, std::int64_t position, std::int64_t occurrence,
                    Text flags) {
  require_at_least(occurrence, 0, "Occurrence");
  std::string result;
  std::size_t copied = 0;
  Matches matches(text, pattern, position, flags);
  for (bool more = matches.skip_to(std::max<std::int64_t>(occurrence, 1)); more;
       more = occurrence == 0 && matches.next()) {
    const std::size_t start = matches.offset_of(matches.whole());
    result += text.substr(copied, start - copied);
    append_replacement(result, replacement, matches);
    copied = start + matches.whole().size();
  }
  result += text.substr(copied);
  return result;
}

}  // namespace

Kernels regexp_kernels() {
  return {kernel(Function::RegexpMatch, matches_whole),
          kernel(Function::RegexpCount, count),
          kernel(Function::RegexpFind, find),
          kernel(Function::RegexpFindAll, find_all),
          kernel(Function::RegexpPosition, position_of),
          kernel(Function::RegexpReplace, replace)};
}

}  // namespace firn::kernels
