#include "objects/connector_options.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/join.h"
#include "base/strings.h"
#include "base/words.h"
#include "catalog/sources.h"
#include "connectors/login.h"
#include "execution/options.h"
#include "objects/grants/authorize.h"
#include "sql/parser.h"

namespace firn::objects {

using namespace execution;

namespace {

using sql::ExternalSystem;
using sql::ObjectKind;

/// The names have spaces between them.
struct ConnectorOptions {
  std::string_view required, optional;
};

ConnectorOptions connector_options(ObjectKind kind, ExternalSystem system) {
  const bool is_source = kind == ObjectKind::Source;
  if (system == ExternalSystem::Iceberg)
    return {"CATALOG_TABLE_NAME CATALOG_NAMESPACE", "CATALOG EXTERNAL_VOLUME AUTO_REFRESH REFRESH_INTERVAL_SECONDS"};
  if (system == ExternalSystem::Kafka) {
    return {"BROKERS TOPIC", is_source ? "FORMAT SECRET SECURITY_PROTOCOL SASL_MECHANISM CA_FILE"
                                       : "FORMAT SECRET SECURITY_PROTOCOL SASL_MECHANISM CA_FILE KEY"};
  }
  if (is_source) return {"HOST DATABASE TABLES", "PORT SECRET USER SSL_MODE CA_FILE TEXT_COLUMNS PUBLICATION"};
  return {"HOST DATABASE TABLE", "PORT SECRET USER SSL_MODE CA_FILE KEY"};
}

bool is_list_option(std::string_view name) { return is_one_of(name, "TABLES TEXT_COLUMNS KEY"); }

std::string checked_option_value(const sql::Option& option) {
  constexpr int kSecondsInDay = 86400;
  constexpr int kHighestPort = 65535;
  const auto one_of = [&](std::string_view words) {
    choice_of(option, words);
    return word_of(option);
  };
  if (option.name == "PORT") return std::to_string(number_of(option, 1, kHighestPort, 0));
  if (option.name == "AUTO_REFRESH") return one_of("TRUE FALSE");
  if (option.name == "REFRESH_INTERVAL_SECONDS") return std::to_string(number_of(option, 1, kSecondsInDay, 0));
  if (is_one_of(option.name, "CATALOG EXTERNAL_VOLUME")) return option.value.value();
  if (option.name == "FORMAT") return one_of("JSON");
  if (option.name == "SSL_MODE") return ascii_lower(one_of("DISABLE PREFER REQUIRE VERIFY-CA VERIFY-FULL"));
  if (option.name == "SECURITY_PROTOCOL") return one_of("PLAINTEXT SSL SASL_PLAINTEXT SASL_SSL");
  if (option.name == "SASL_MECHANISM") return one_of("PLAIN SCRAM-SHA-256 SCRAM-SHA-512");
  // The other systems tell upper from lower case, which a bare word would lose.
  const std::string& text = option.value.value();
  if (!is_list_option(option.name) && (!option.is_string || text.empty() || text.find('\0') != std::string::npos))
    throw invalid_value(option, "a text in single quotes");
  return text;
}

void check_kafka_security(const catalog::Endpoint& endpoint) {
  const std::string protocol = endpoint.option("SECURITY_PROTOCOL");
  if (!protocol.empty() && protocol.starts_with("SASL") != endpoint.secret.has_value()) {
    throw compilation_error(
        errc::kInvalidCombination,
        "A SECRET goes with SECURITY_PROTOCOL = SASL_SSL or SASL_PLAINTEXT, and each needs the other.");
  }
}

void require_to_contact_hosts(const bind::Names& names) {
  if (names.access().has_role(catalog::kAccountAdmin)) return;
  throw catalog::not_authorized(
      "Insufficient privileges to set up a source, a sink or an Iceberg table. Only ACCOUNTADMIN can make Firn contact "
      "a host.");
}

std::string_view connector_state(const catalog::Connector& connector, const tasks::JobStatus& status) {
  if (connector.suspended) return "SUSPENDED";
  if (status.is_stopped) return "STOPPED";
  return status.error.empty() ? "RUNNING" : "FAILING";
}

std::string location_of(const catalog::Endpoint& endpoint) {
  if (endpoint.system == ExternalSystem::Iceberg)
    return fmt::format("{}{}.{}", clause("", endpoint.option("CATALOG"), "."), endpoint.option("CATALOG_NAMESPACE"),
                       endpoint.option("CATALOG_TABLE_NAME"));
  if (endpoint.system == ExternalSystem::Kafka)
    return fmt::format("{}/{}", endpoint.option("BROKERS"), endpoint.option("TOPIC"));
  return fmt::format("{}:{}/{}{}", endpoint.option("HOST"), endpoint.option("PORT", "5432"),
                     endpoint.option("DATABASE"), clause("/", endpoint.option("TABLE")));
}

}  // namespace

void apply_connector_options(const bind::Names& names, ObjectKind kind, catalog::Connector& connector,
                             const sql::Options& options) {
  catalog::Endpoint& endpoint = connector.endpoint;
  const ConnectorOptions known = connector_options(kind, endpoint.system);
  check_distinct_options(options);
  for (const sql::Option& option : options) {
    if (option.name == "COMMENT") {
      connector.comment = option.value.value_or("");
    } else if (option.name == "PASSWORD") {
      throw compilation_error(errc::kInvalidProperty,
                              "A password goes in a secret: CREATE SECRET login TYPE = PASSWORD USERNAME = '...' "
                              "PASSWORD = '...', and then SECRET = login.",
                              option.location);
    } else if (!is_one_of(option.name, known.required) && !is_one_of(option.name, known.optional)) {
      throw invalid_property(option, sql::keyword_of(kind), fmt::format("{} {}", known.required, known.optional));
    } else if (option.name == "SECRET") {
      endpoint.secret.reset();
      if (option.value)
        endpoint.secret = catalog::Reference::to(names.object<catalog::Secret>(sql::parse_name(*option.value)));
    } else if (option.value) {
      endpoint.options[option.name] = checked_option_value(option);
    } else {
      endpoint.options.erase(option.name);
    }
  }
  for (const std::string_view name : split_words(known.required)) {
    if (!endpoint.options.contains(std::string(name)))
      throw compilation_error(errc::kMissingOption, fmt::format("Missing option(s): [{}]", name));
  }
  if (endpoint.system == ExternalSystem::Kafka) {
    check_kafka_security(endpoint);
  } else if (endpoint.system == ExternalSystem::Postgres &&
             endpoint.secret.has_value() == endpoint.options.contains("USER")) {
    throw compilation_error(errc::kMissingOption, "Give either a SECRET, or a USER that needs no password.");
  }
}

void authorize_connector_create(const StatementContext& /*ctx*/, const bind::Names& names, const sql::Create& create) {
  require_to_contact_hosts(names);
  if (create.or_alter || create.as<sql::ConnectorDefinition>() == nullptr) {
    throw sql::unsupported(
        fmt::format("{} of a {}", create.or_alter ? "CREATE OR ALTER" : "CLONE", sql::keyword_of(create.kind)),
        create.name.location);
  }
}

void authorize_connector_alter(const StatementContext& /*ctx*/, const bind::Names& names,
                               const catalog::Object& connector, const sql::Alter& alter) {
  require_to_alter(names, connector, alter, suspends_or_resumes(alter) ? "OPERATE" : catalog::kOwnership);
  if (alter.action == sql::Alter::Action::Set && !sets_only(alter, "COMMENT")) require_to_contact_hosts(names);
}

Cells connector_cells(const StatementContext& ctx, const bind::Names& names, const catalog::Connector& connector) {
  const tasks::JobStatus status = ctx.state.services.jobs.status_of(connector.id);
  const auto lag = std::chrono::duration_cast<std::chrono::milliseconds>(status.lag(ctx.store().now()));
  Cells cells{{"type", keyword_of(connector.endpoint.system)},
              {"state", connector_state(connector, status)},
              {"lag_seconds", std::int64_t{lag.count()}}};
  if (names.access().allows(connector, "MONITOR")) {
    cells.emplace_back("location", location_of(connector.endpoint));
    cells.emplace_back("error", unless_empty(status.error));
  }
  return cells;
}

std::string endpoint_text(const DdlStyle& style, const catalog::Connector& connector) {
  const catalog::Endpoint& endpoint = connector.endpoint;
  std::string text = endpoint.system == ExternalSystem::Iceberg ? "" : ascii_lower(keyword_of(endpoint.system));
  for (const auto& [name, value] : endpoint.options) {
    const auto item = name == "KEY" ? catalog::display_name : string_literal;
    std::string written = is_one_of(name, "PORT AUTO_REFRESH REFRESH_INTERVAL_SECONDS") ? value : string_literal(value);
    if (is_list_option(name)) written = '(' + join_text(connectors::list_option(endpoint, name), ", ", item) + ')';
    text += fmt::format("\n\t{} = {}", name, written);
  }
  const catalog::Catalog& catalog = style.names.catalog();
  if (const auto* secret = endpoint.secret ? catalog::resolve<catalog::Secret>(catalog, *endpoint.secret) : nullptr)
    text += "\n\tSECRET = " + catalog.qualified_name(*secret);
  return text + literal_clause("\n\tCOMMENT = ", connector.comment);
}

}  // namespace firn::objects
