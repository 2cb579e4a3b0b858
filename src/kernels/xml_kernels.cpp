// The functions of XML, whose elements are held as types/xml.h describes.

#include <fmt/core.h>

#include "base/error.h"
#include "base/strings.h"
#include "kernels/kernel.h"
#include "types/xml.h"
#include "types/xml_parser.h"

namespace firn::kernels {
namespace {

using plan::Function;

/// Gives the parser a whole text, and returns what is wrong with it.
std::optional<std::string> read_document(xml::Parser& parser, std::string_view text) {
  // XML allows nothing before its declaration, but a literal often starts with a new line.
  const std::size_t start = std::min(text.find_first_not_of(" \t\r\n"), text.size());
  parser.feed(text.substr(start), true);
  const auto& problem = parser.problem();
  if (!problem) return std::nullopt;
  return fmt::format("{}, pos {}", problem->message, utf8::length(text.substr(0, start + problem->offset)) + 1);
}

std::optional<std::string> parse_xml(std::string_view text, bool keeps_text) {
  xml::Parser parser({.keeps_text = keeps_text});
  if (const auto problem = read_document(parser, text)) throw Error(errc::kBadXml, "Error parsing XML: " + *problem);
  std::optional<xml::Parser::Element> root = parser.take();
  return root ? std::optional(std::move(root->json)) : std::nullopt;
}

std::optional<std::string> check_xml(std::string_view text, bool keeps_text) {
  xml::Parser parser({.keeps_text = keeps_text});
  return read_document(parser, text);
}

std::optional<std::string_view> xml_child(std::string_view element, std::string_view name, std::int64_t instance) {
  return instance < 0 ? std::nullopt : xml::child(element, name, static_cast<std::size_t>(instance));
}

std::string to_xml(std::string_view value) { return xml::text(value); }

}  // namespace

Kernels xml_kernels() {
  return {kernel(Function::ParseXml, parse_xml), kernel(Function::CheckXml, check_xml),
          kernel(Function::XmlChild, xml_child), kernel(Function::ToXml, to_xml)};
}

}  // namespace firn::kernels
