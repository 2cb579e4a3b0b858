#include "server/messages.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/strings.h"
#include "server/http.h"
#include "session/parameters.h"

namespace firn::server {
namespace {

using Json = nlohmann::json;

const Json& as_object(const Json& value, std::string_view what) {
  if (!value.is_object()) throw Refusal(400, fmt::format("The request's {} must be a JSON object.", what));
  return value;  // NOLINT(bugprone-return-const-ref-from-parameter): each is part of a document that lives on.
}

Json parse(std::string_view body) {
  // The parser's own message would quote the body, which may hold a password.
  Json document = Json::parse(body, nullptr, false);
  if (document.is_discarded()) throw Refusal(400, "The request's body is not valid JSON.");
  return document;
}

const Json& object_in(const Json& parent, const char* name) {
  static const Json kNone = Json::object();
  const auto found = parent.find(name);
  return found == parent.end() || found->is_null() ? kNone : as_object(*found, name);
}

std::optional<std::string> scalar_text(const Json& value) {
  if (value.is_null() || value.is_structured()) return std::nullopt;
  return value.is_string() ? value.get<std::string>() : value.dump();
}

Fields fields_of(const Json& object) {
  Fields fields;
  for (const auto& member : object.items()) {
    if (auto text = scalar_text(member.value())) fields.emplace(member.key(), *std::move(text));
  }
  return fields;
}

Fields parameters_of(const Json& object) {
  Fields known;
  for (const auto& [name, value] : fields_of(object)) {
    if (session::is_parameter(ascii_upper(name))) known.emplace(ascii_upper(name), value);
  }
  return known;
}

Binding binding_of(const Json& object) {
  const auto type = object.find("type");
  if (type == object.end() || !type->is_string()) throw Refusal(400, "A binding needs a type.");
  Binding binding{ascii_upper(type->get<std::string>())};
  const auto add = [&](const Json& value) {
    if (value.is_structured()) throw Refusal(400, "A binding's value must be a string, null, or a list of those.");
    binding.values.push_back(scalar_text(value));
  };
  const auto value = object.find("value");
  if (value == object.end()) {
    add(nullptr);
  } else if (value->is_array()) {
    for (const Json& item : *value) add(item);
  } else {
    add(*value);
  }
  return binding;
}

}  // namespace

Message read_login(std::string_view body) {
  const Json document = parse(body);
  const Json& data = object_in(as_object(document, "body"), "data");
  // A login's second step has its ticket beside the data.
  Fields fields = fields_of(data);
  if (auto ticket = fields_of(document).extract("inFlightCtx")) fields.insert(std::move(ticket));
  return {std::move(fields), parameters_of(object_in(data, "SESSION_PARAMETERS"))};
}

Message read_message(std::string_view body) {
  const Json document = parse(body);
  Message message{fields_of(as_object(document, "body")), parameters_of(object_in(document, "parameters"))};
  for (const auto& member : object_in(document, "bindings").items()) {
    message.bindings.emplace(member.key(), binding_of(as_object(member.value(), "binding")));
  }
  return message;
}

}  // namespace firn::server
