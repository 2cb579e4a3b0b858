#include "types/xml_parser.h"

#include <expat.h>
#include <fmt/core.h>
#include <re2/re2.h>

#include <cmath>
#include <span>
#include <utility>

#include "base/error.h"
#include "base/strings.h"
#include "types/decimal.h"

namespace firn::xml {
namespace {

/// Returns the JSON of a number that would be written back much as it is. So `007` and `+1` are not numbers.
std::optional<std::string> plain_number(std::string_view text) {
  static const RE2 kNumber(R"(-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?)");
  if (text == "-0" || !RE2::FullMatch(text, kNumber)) return std::nullopt;
  if (text.find_first_of("eE") == std::string_view::npos) {
    if (const std::optional<Decimal> exact = parse_decimal(text)) return json::number(exact->digits, exact->scale);
  }
  const std::optional<double> approximate = parse_float(text);
  return approximate && std::isfinite(*approximate) ? std::optional(json::floating(*approximate)) : std::nullopt;
}

std::string one_or_array(std::vector<std::string> items) {
  return items.size() == 1 ? std::move(items.front()) : json::array(items);
}

}  // namespace

template <class Step>
void Parser::guarded(void* self, const Step& step) {
  Parser& parser = *static_cast<Parser*>(self);
  if (parser.problem_) return;
  try {
    step(parser);
  } catch (const std::exception& error) {
    parser.fail(error.what());
  }
}

Parser::Parser(const ParseOptions& options)
    : options_(options), parser_(XML_ParserCreate(options.is_utf8 ? "UTF-8" : nullptr), XML_ParserFree) {
  if (!parser_) throw std::bad_alloc();
  XML_SetUserData(parser_.get(), this);
  XML_SetElementHandler(
      parser_.get(),
      [](void* self, const char* name, const char** attributes) {
        guarded(self, [&](Parser& parser) { parser.open(name, attributes); });
      },
      [](void* self, const char* /*name*/) { guarded(self, [](Parser& parser) { parser.close(); }); });
  XML_SetCharacterDataHandler(parser_.get(), [](void* self, const char* text, int size) {
    guarded(self, [&](Parser& parser) { parser.text_.append(text, static_cast<std::size_t>(size)); });
  });
  XML_SetEntityDeclHandler(parser_.get(), [](void* self, auto... /*declaration*/) {
    guarded(self, [](Parser& parser) { parser.fail("entity declarations are not supported"); });
  });
  XML_SetSkippedEntityHandler(parser_.get(), [](void* self, const char* /*name*/, int /*is_parameter*/) {
    guarded(self, [](Parser& parser) { parser.fail("undefined entity"); });
  });
}

void Parser::feed(std::string_view piece, bool is_last) {
  if (XML_Parse(parser_.get(), piece.data(), static_cast<int>(piece.size()), is_last ? 1 : 0) == XML_STATUS_OK) return;
  const XML_Error code = XML_GetErrorCode(parser_.get());
  if (code == XML_ERROR_ABORTED || (code == XML_ERROR_NO_ELEMENTS && open_.empty())) return;
  const bool is_unclosed = !open_.empty() && (code == XML_ERROR_NO_ELEMENTS || code == XML_ERROR_TAG_MISMATCH);
  problem_ = {is_unclosed ? fmt::format("missing closing tag </{}>", open_.back().name) : XML_ErrorString(code),
              offset()};
}

std::optional<Parser::Element> Parser::take() {
  if (complete_.empty()) return std::nullopt;
  Element element = std::move(complete_.front());
  complete_.pop_front();
  return element;
}

std::size_t Parser::offset() const {
  return static_cast<std::size_t>(std::max<XML_Index>(XML_GetCurrentByteIndex(parser_.get()), 0));
}

void Parser::fail(std::string message) {
  problem_ = {std::move(message), offset()};
  XML_StopParser(parser_.get(), XML_FALSE);
}

std::string Parser::scalar(std::string_view text) const {
  if (options_.keeps_text) return json::string(text);
  if (text == "true" || text == "false") return std::string(text);
  std::optional<std::string> number = plain_number(text);
  return number ? *std::move(number) : json::string(text);
}

void Parser::end_text(bool is_whole_content) {
  const std::string text = std::exchange(text_, {});
  const bool counts = !trimmed(text).empty() || (options_.preserves_space && is_whole_content);
  if (counts && open_.size() > (options_.strips_outer_element ? 1U : 0U))
    open_.back().content.push_back(scalar(options_.preserves_space ? text : trimmed(text)));
}

void Parser::open(const char* name, const char** attributes) {
  if (open_.size() == kDeepestElement)
    return fail(fmt::format("the document is nested too deeply: the most is {} levels", kDeepestElement));
  end_text(false);
  OpenElement& element = open_.emplace_back(OpenElement{name, offset()});
  // The defaults of a DTD are left out, since each element would repeat them.
  const std::span given(attributes, static_cast<std::size_t>(XML_GetSpecifiedAttributeCount(parser_.get())));
  for (std::size_t i = 0; i < given.size(); i += 2)
    element.members.emplace_back(std::string("@") + given[i], scalar(given[i + 1]));
}

void Parser::close() {
  end_text(open_.back().content.empty());
  OpenElement element = std::move(open_.back());
  open_.pop_back();
  element.members.emplace_back("@", json::string(element.name));
  element.members.emplace_back("$",
                               element.content.empty() ? json::string("") : one_or_array(std::move(element.content)));
  for (auto& [name, positions] : element.positions)
    element.members.emplace_back(name, one_or_array(std::move(positions)));
  std::string json = json::object(std::move(element.members));

  const std::size_t end = offset() + static_cast<std::size_t>(XML_GetCurrentByteCount(parser_.get()));
  const std::size_t given_depth = options_.strips_outer_element ? 1 : 0;
  if (open_.size() == given_depth) {
    complete_.push_back({std::move(json), element.begin, end});
  } else if (open_.size() > given_depth) {
    open_.back().positions[element.name].push_back(std::to_string(open_.back().content.size()));
    open_.back().content.push_back(std::move(json));
  }
  if (!open_.empty()) return;
  end_of_root_ = end;
  if (options_.stops_after_root) XML_StopParser(parser_.get(), XML_FALSE);
}

}  // namespace firn::xml
