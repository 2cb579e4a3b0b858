#include "workers/code.h"

#include <fmt/core.h>

#include <algorithm>

#include "sql/parser.h"
#include "types/json.h"

namespace firn::workers {
namespace {

constexpr std::array<std::string_view, 4> kKindNames{"scalar", "row", "partition", "procedure"};

template <class Item, class Write>
std::string array_of(const std::vector<Item>& items, const Write& write) {
  std::vector<std::string> elements;
  std::ranges::transform(items, std::back_inserter(elements), write);
  return json::array(elements);
}

std::string column_json(const Code::Column& column) {
  return json::object({{"name", json::string(column.name)}, {"type", json::string(to_string(column.type))}});
}

std::string text_at(std::string_view object, std::string_view key) {
  return json::unquote(json::member(object, key).value());
}

std::vector<std::string_view> elements_at(std::string_view object, std::string_view key) {
  return json::elements(json::member(object, key).value());
}

std::vector<Code::Column> columns_at(std::string_view object, std::string_view key) {
  std::vector<Code::Column> columns;
  for (const std::string_view each : elements_at(object, key))
    columns.push_back({text_at(each, "name"), sql::parse_type(text_at(each, "type"))});
  return columns;
}

}  // namespace

std::string Code::text() const {
  const auto file_json = [](const File& file) {
    return json::object({{"name", json::string(file.name)}, {"digest", json::string(file.digest)}});
  };
  return json::object({{"kind", json::string(kKindNames.at(static_cast<std::size_t>(kind)))},
                       {"language", json::string(sql::keyword_of(language))},
                       {"name", json::string(name)},
                       {"handler", json::string(handler)},
                       {"body", json::string(body)},
                       {"parameters", array_of(parameters, column_json)},
                       {"results", array_of(results, column_json)},
                       {"returnsTable", json::boolean(returns_table)},
                       {"strict", json::boolean(strict)},
                       {"timeZone", json::string(time_zone)},
                       {"audience", json::string(audience)},
                       {"packages", array_of(packages, json::string)},
                       {"imports", array_of(imports, file_json)}});
}

Code Code::from_text(std::string_view text) {
  const bool is_python = text_at(text, "language") == sql::keyword_of(sql::Language::Python);
  Code code{.kind = static_cast<Kind>(std::ranges::find(kKindNames, text_at(text, "kind")) - kKindNames.begin()),
            .language = is_python ? sql::Language::Python : sql::Language::JavaScript,
            .name = text_at(text, "name"),
            .handler = text_at(text, "handler"),
            .body = text_at(text, "body"),
            .parameters = columns_at(text, "parameters"),
            .results = columns_at(text, "results"),
            .returns_table = text_at(text, "returnsTable") == "true",
            .strict = text_at(text, "strict") == "true",
            .time_zone = text_at(text, "timeZone"),
            .audience = text_at(text, "audience")};
  for (const std::string_view each : elements_at(text, "packages")) code.packages.push_back(json::unquote(each));
  for (const std::string_view each : elements_at(text, "imports"))
    code.imports.push_back({text_at(each, "name"), text_at(each, "digest")});
  return code;
}

Error Code::failure(std::string_view cause) const {
  if (language == sql::Language::JavaScript)
    return {errc::kJavaScriptFailed, fmt::format("JavaScript execution error: {} in {}", cause, name)};
  return {errc::kPythonFailed,
          fmt::format("Python Interpreter Error:\n{}\n in function {} with handler {}", cause, name, handler)};
}

}  // namespace firn::workers
