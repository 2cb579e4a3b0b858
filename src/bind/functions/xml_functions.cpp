// The functions of XML.

#include "bind/functions/definition.h"
#include "bind/functions/lowering.h"

namespace firn::bind {
namespace {

plan::ExprRef xml_get(const Invocation& call) {
  // Text would pass for a VARIANT, and always give NULL.
  if (!call[0]->type.is_semi_structured() && call[0]->type.kind != TypeKind::Null)
    throw argument_types_error(call.name, call.args, call.context);
  return plan::call(plan::Function::XmlChild, {call.apply("TO_VARIANT", {call[0]}), call[1], call[2]}, kObject);
}

}  // namespace

FunctionFamily xml_functions() {
  constexpr std::string_view kXmlText = "text str, [boolean disable_auto_convert = FALSE]";
  return {
      {"CHECK_XML", kXmlText, "What is wrong with the XML; NULL if nothing is.",
       primitive<plan::Function::CheckXml, kText>},
      {"PARSE_XML", kXmlText, "XML text as an OBJECT. Numbers and booleans are converted unless that is disabled.",
       primitive<plan::Function::ParseXml, kObject>},
      {"TO_XML", "variant value", "As XML text. A value that is no XML element is wrapped in `SnowflakeData`.",
       primitive<plan::Function::ToXml, kText>},
      {"XMLGET", "any element, text name, [integer instance = 0]",
       "The element's child of that name. `instance` counts such children from 0.", xml_get},
  };
}

}  // namespace firn::bind
