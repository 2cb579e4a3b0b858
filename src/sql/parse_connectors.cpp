// Parses the clauses of CREATE SOURCE and CREATE SINK.

#include <nlohmann/json.hpp>

#include "sql/grammar.h"

namespace firn::sql::grammar {

ConnectorDefinition connector_definition(Cursor& in, ObjectKind kind, Options& options) {
  in.refuse_if_strict("Snowflake has no sources or sinks.");
  ConnectorDefinition definition;
  in.expect("FROM");
  if (kind == ObjectKind::Sink) {
    definition.table = in.name();
    in.expect("INTO");
  }
  if (in.accept("KAFKA")) {
    definition.system = ExternalSystem::Kafka;
  } else if (!in.accept_any("POSTGRES POSTGRESQL")) {
    throw in.unexpected("Expected POSTGRES or KAFKA.");
  }
  create_options(in, options);
  return definition;
}

Option connector_list(Cursor& in) {
  const Token& name = in.next();
  in.expect("=");
  const auto item = [&](Cursor& list) { return name.value == "KEY" ? list.identifier().name : list.string(); };
  const std::vector<std::string> items = in.at("(") ? in.parenthesized_list(item) : std::vector{item(in)};
  return {name.value, nlohmann::json(items).dump(), false, name.location};
}

}  // namespace firn::sql::grammar
