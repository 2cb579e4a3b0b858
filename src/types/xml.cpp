#include "types/xml.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <vector>

#include "base/strings.h"
#include "types/json.h"
#include "types/value_limits.h"

namespace firn::xml {
namespace {

bool is_name(std::string_view text) {
  const auto may_start = [](char c) {
    return is_ascii_letter(c) || c == '_' || c == ':' || static_cast<unsigned char>(c) >= 0x80;
  };
  const auto may_follow = [&](char c) { return may_start(c) || is_ascii_digit(c) || c == '-' || c == '.'; };
  return !text.empty() && may_start(text.front()) && std::ranges::all_of(text, may_follow);
}

bool is_container(std::string_view json) { return json.starts_with('{') || json.starts_with('['); }

std::vector<std::string_view> content_of(std::string_view element) {
  const std::optional<std::string_view> content = json::member(element, "$");
  if (!content) return {};
  return content->starts_with('[') ? json::elements(*content) : std::vector{*content};
}

std::string name_of(std::string_view element) { return json::unquote(json::member(element, "@").value_or("")); }

std::string escaped(std::string_view text, bool in_attribute = false) {
  std::string result;
  for (const char c : text) {
    if (c == '&' || c == '<' || c == '>') {
      result += c == '&' ? "&amp;" : fmt::format("&{}t;", c == '<' ? 'l' : 'g');
    } else if (in_attribute && c == '"') {
      result += "&quot;";
    } else if (c == '\r' || (in_attribute && (c == '\n' || c == '\t'))) {
      // A parser would read these as other characters.
      result += fmt::format("&#{};", static_cast<int>(c));
    } else {
      result += c;
    }
  }
  return result;
}

void append_element(std::string& out, std::string_view element, std::size_t indent, std::size_t depth) {
  const auto new_line = [&](std::size_t level) {
    if (indent > 0) out.append(1, '\n').append(level * indent, ' ');
  };
  const std::string name = name_of(element);
  out += '<' + name;
  for (const auto& [key, value] : json::member_views(element)) {
    if (key.size() > 1 && key.front() == '@')
      out += fmt::format(" {}=\"{}\"", key.substr(1), escaped(json::unquote(value), true));
  }
  out += '>';
  const std::vector<std::string_view> content = content_of(element);
  const bool has_children = std::ranges::any_of(content, is_container);
  for (const std::string_view item : content) {
    if (has_children) new_line(depth + 1);
    if (is_container(item)) {
      append_element(out, item, indent, depth + 1);
    } else {
      out += escaped(json::unquote(item));
    }
  }
  if (has_children) new_line(depth);
  out += "</" + name + '>';
}

void append_data(std::string& out, const std::string& key, std::string_view json) {
  if (!is_name(key))
    throw Error(errc::kBadVariant, fmt::format("The key '{}' cannot be the name of an XML element", key));
  out += fmt::format("<{} type=\"{}\">", key, json::type_name(json));
  if (is_element(json)) {
    append_element(out, json, 0, 0);
  } else if (is_container(json)) {
    for (const std::string_view element : json::elements(json)) append_data(out, "e", element);
    for (const auto& [name, value] : json::member_views(json)) append_data(out, name, value);
  } else if (json != json::kNull && json != json::kUndefined) {
    out += escaped(json::unquote(json));
  }
  out += "</" + key + '>';
  require_room(out.size());
}

}  // namespace

bool is_element(std::string_view json) {
  // Canonical JSON sorts its keys, and `$` comes before every other key that an element has.
  if (!json.starts_with(R"({"$":)") || !json::member(json, "@").value_or("").starts_with('"') ||
      !is_name(name_of(json)))
    return false;
  std::set<std::string> children;
  for (const std::string_view item : content_of(json)) {
    if (!is_container(item)) continue;
    if (!is_element(item)) return false;
    children.insert(name_of(item));
  }
  return std::ranges::all_of(json::member_views(json), [&](const auto& member) {
    const auto& [key, value] = member;
    if (key == "$" || key == "@") return true;
    return key.starts_with('@') ? is_name(key.substr(1)) && !is_container(value) : children.contains(key);
  });
}

std::optional<std::string_view> child(std::string_view element, std::string_view name, std::size_t instance) {
  const std::string quoted = json::string(name);
  for (const std::string_view item : content_of(element)) {
    if (json::member(item, "@") == quoted && instance-- == 0) return item;
  }
  return std::nullopt;
}

std::string text(std::string_view json, int indent) {
  std::string out;
  if (is_element(json)) {
    append_element(out, json, static_cast<std::size_t>(indent), 0);
  } else {
    append_data(out, "SnowflakeData", json);
  }
  return out;
}

}  // namespace firn::xml
