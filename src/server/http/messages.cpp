#include "server/http/messages.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <istream>
#include <utility>

#include "base/strings.h"
#include "execution/binds/bind_array.h"
#include "execution/parameters.h"

namespace firn::server {
namespace {

using Json = nlohmann::json;

Refusal not_an_object(std::string_view what) {
  return {400, fmt::format("The request's {} must be a JSON object.", what)};
}
/// The parser's own message would quote the body, which may hold a password.
Refusal not_json() { return {400, "The request's body is not valid JSON."}; }

const Json& as_object(const Json& value, std::string_view what) {
  if (!value.is_object()) throw not_an_object(what);
  return value;  // NOLINT(bugprone-return-const-ref-from-parameter): each is part of a document that lives on.
}

Json parse(std::string_view body) {
  Json document = Json::parse(body, nullptr, false);
  if (document.is_discarded()) throw not_json();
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
    if (execution::is_parameter(ascii_upper(name))) known.emplace(ascii_upper(name), value);
  }
  return known;
}

/// Hands a body to the JSON parser, and refuses it as soon as it is too large.
class LimitedBody final : public std::streambuf {
 public:
  explicit LimitedBody(const Pieces& pieces) : pieces_(pieces) {}

  /// The builder calls this after each token. Values in arrays of binds are counted apart, since they do not stay in
  /// memory.
  void note_token(bool is_array_value) {
    const std::size_t position = total_ - static_cast<std::size_t>(egptr() - gptr());
    if (is_array_value) in_arrays_ += position - last_token_;
    last_token_ = position;
  }

  /// Returns the bytes that have arrived, and that the parser has not read.
  [[nodiscard]] std::string_view unread() const { return {gptr(), egptr()}; }
  void skip(std::size_t bytes) { setg(eback(), gptr() + bytes, egptr()); }

 protected:
  int_type underflow() override {
    constexpr std::size_t kMostOtherBytes = std::size_t{64} << 20U;
    if (total_ - in_arrays_ > kMostOtherBytes)
      throw Refusal(413, "The request's body is larger than the limit of 64 MiB, not counting its array binds.");
    if (total_ > kMostMessageBytes)
      throw Refusal(413,
                    fmt::format("The request's body is larger than the limit of {} MiB.", kMostMessageBytes >> 20U));
    piece_ = pieces_();
    total_ += piece_.size();
    setg(piece_.data(), piece_.data(), piece_.data() + piece_.size());
    return piece_.empty() ? traits_type::eof() : traits_type::to_int_type(piece_.front());
  }

 private:
  const Pieces& pieces_;
  std::string piece_;
  std::size_t total_ = 0, in_arrays_ = 0, last_token_ = 0;
};

/// Builds a message from the JSON parser's events, since a document would take many times the size of its bind values.
class MessageBuilder final : public Json::json_sax_t {
 public:
  MessageBuilder(LimitedBody& body, const std::filesystem::path& working_folder)
      : body_(body), working_folder_(working_folder) {}

  Message take() { return std::move(message_); }

  bool null() override { return scalar(std::nullopt); }
  bool boolean(bool value) override { return scalar(value ? "true" : "false"); }
  bool number_integer(number_integer_t value) override { return scalar(std::to_string(value)); }
  bool number_unsigned(number_unsigned_t value) override { return scalar(std::to_string(value)); }
  bool number_float(number_float_t /*value*/, const string_t& text) override { return scalar(text); }
  bool string(string_t& text) override {
    scalar(text);
    if (parts_.back() == Part::Values) take_plain_values();
    return true;
  }
  bool binary(binary_t& /*bytes*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return open(true); }
  bool start_array(std::size_t /*size*/) override { return open(false); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }
  bool key(string_t& name) override {
    key_ = name;
    return true;
  }
  bool parse_error(std::size_t /*position*/, const std::string& /*token*/, const Json::exception& /*error*/) override {
    return false;
  }

 private:
  /// The object or array that the parser is in.
  enum class Part : std::uint8_t { Outside, Body, Parameters, Bindings, Binding, Values, Ignored };

  /// Returns what an object or array would be, if one began here.
  [[nodiscard]] Part next_part() const {
    switch (parts_.back()) {
      case Part::Outside:
        return Part::Body;
      case Part::Body:
        if (key_ == "parameters") return Part::Parameters;
        return key_ == "bindings" ? Part::Bindings : Part::Ignored;
      case Part::Bindings:
        return Part::Binding;
      case Part::Binding:
        return key_ == "value" ? Part::Values : Part::Ignored;
      default:
        return Part::Ignored;
    }
  }

  /// Throws if the value that begins here must be an object.
  void refuse_non_object(bool is_null) const {
    const Part part = next_part();
    if (part == Part::Body) throw not_an_object("body");
    if (part == Part::Binding) throw not_an_object("binding");
    if ((part == Part::Parameters || part == Part::Bindings) && !is_null) throw not_an_object(key_);
  }

  bool scalar(execution::BindText text) {
    const Part part = parts_.back();
    body_.note_token(part == Part::Values);
    refuse_non_object(!text);
    if (part == Part::Values || next_part() == Part::Values) {
      array_->add(text);
      has_value_ = true;
    } else if (text && part == Part::Binding && key_ == "type") {
      array_->type = ascii_upper(*text);
    } else if (text && part == Part::Body) {
      message_.fields[key_] = *text;
    } else if (text && part == Part::Parameters && execution::is_parameter(ascii_upper(key_))) {
      message_.parameters[ascii_upper(key_)] = *text;
    }
    return true;
  }

  /// Takes the array's next values for as long as they are strings of plain ASCII, several times faster than the parser
  /// would. The parser has read no further than a closing quote, and goes on after another.
  void take_plain_values() {
    const auto ends_plain_text = [](unsigned char c) { return c == '"' || c == '\\' || c < ' ' || c > '~'; };
    for (;;) {
      const std::string_view rest = body_.unread();
      const std::size_t start = rest.starts_with(",\"") ? 2 : (rest.starts_with(", \"") ? 3 : 0);
      if (start == 0) break;
      const auto* const end = std::find_if(rest.begin() + start, rest.end(), ends_plain_text);
      if (end == rest.end() || *end != '"') break;
      array_->add(std::string_view(rest.begin() + start, end));
      body_.skip(static_cast<std::size_t>(end - rest.begin()) + 1);
    }
    body_.note_token(true);
  }

  bool open(bool is_object) {
    body_.note_token(false);
    if (!is_object) refuse_non_object(false);
    const Part part = next_part();
    if (parts_.back() == Part::Values || (part == Part::Values && is_object))
      throw Refusal(400, "A binding's value must be a string, null, or a list of those.");
    if (part == Part::Binding)
      message_.bindings[key_] = array_ = std::make_shared<execution::BindArray>(working_folder_);
    if (part == Part::Binding || part == Part::Values) has_value_ = part == Part::Values;
    parts_.push_back(part);
    return true;
  }

  bool close() {
    constexpr std::size_t kMostResidentBytes = std::size_t{8} << 20U;
    if (parts_.back() == Part::Binding) {
      if (array_->type.empty()) throw Refusal(400, "A binding needs a type.");
      if (!has_value_) array_->add(std::nullopt);
      if (resident_bytes_ > kMostResidentBytes && array_->size() > 1) array_->spill();
      resident_bytes_ += array_->bytes_in_memory();
    }
    parts_.pop_back();
    return true;
  }

  LimitedBody& body_;
  const std::filesystem::path& working_folder_;
  Message message_;
  std::vector<Part> parts_{Part::Outside};
  std::string key_;
  /// The binding that the parser is in, and whether it has had its `value` yet.
  std::shared_ptr<execution::BindArray> array_;
  bool has_value_ = false;
  std::size_t resident_bytes_ = 0;
};

}  // namespace

Message read_login(std::string_view body) {
  const Json document = parse(body);
  const Json& data = object_in(as_object(document, "body"), "data");
  // A login's second step has its ticket beside the data.
  Fields fields = fields_of(data);
  if (auto ticket = fields_of(document).extract("inFlightCtx")) fields.insert(std::move(ticket));
  return {.fields = std::move(fields),
          .parameters = parameters_of(object_in(data, "SESSION_PARAMETERS")),
          .environment = fields_of(object_in(data, "CLIENT_ENVIRONMENT"))};
}

Message read_message(std::string_view body) {
  return read_message([&] { return std::exchange(body, {}); }, {});
}

Message read_message(const Pieces& body, const std::filesystem::path& working_folder) {
  LimitedBody limited(body);
  std::istream stream(&limited);
  MessageBuilder builder(limited, working_folder);
  if (!Json::sax_parse(stream, &builder)) throw not_json();
  return builder.take();
}

}  // namespace firn::server
