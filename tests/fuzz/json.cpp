// The JSON parser, and what reads its canonical form. The input is a path, a line end, and a document.
#include "types/json.h"

#include "target.h"
#include "types/convert.h"

namespace firn::fuzz {
namespace {

void take_apart(const std::string& document) {
  const json::Kind kind = json::kind_of(document);
  if (kind == json::Kind::Array) {
    require(json::array_of_views(json::elements(document)) == document, "an array is its elements");
  } else if (kind == json::Kind::Object) {
    require(json::object(json::members(document)) == document, "an object is its members");
    for (const auto& [key, value] : json::member_views(document)) {
      require(json::member(document, key) == value, "each member is found by its key");
    }
  } else if (kind == json::Kind::String) {
    require(json::string(json::unquote(document)) == document, "a string is its text");
  }
}

void read(std::string_view text) {
  const std::string_view path = take_line(text);
  std::string problem;
  const std::optional<std::string> document = json::parse(text, &problem, path.size() % 2 == 1);
  require(document.has_value() == problem.empty(), "a refusal has a reason");
  if (!document) return;
  require(json::parse(*document) == document, "the canonical form parses to itself");
  require(json::parse(json::indented(*document, 1)) == document, "indenting changes no value");
  take_apart(*document);
  json::sort_key(*document);
  attempt([&] { json::at_path(*document, path); });
  for (const Type& type : {Type::boolean(), Type::number(38, 2), Type::floating(), Type::varchar(), Type::binary(),
                           Type::date(), Type::time(), Type::timestamp_tz(), Type::object(), Type::array()}) {
    attempt([&] { convert(*document, {Type::variant(), type}); });
  }
}

}  // namespace
}  // namespace firn::fuzz

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  firn::fuzz::read(firn::fuzz::as_text(data, size));
  return 0;
}
