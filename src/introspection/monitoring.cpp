#include "introspection/monitoring.h"

#include <algorithm>

#include "base/error.h"
#include "base/strings.h"
#include "introspection/logs/query_log.h"
#include "refresh/explain/disclosure.h"
#include "sql/parser.h"
#include "types/instant_value.h"

namespace firn::introspection {

using namespace execution;

namespace {

using catalog::Relation;

constexpr std::size_t kDefaultLimit = 100;
constexpr int kGreatestLimit = 10000;

bool has_name(const refresh::TableName& table, const std::vector<std::string>& parts) {
  const std::vector<std::string> own{table.database, table.schema, table.name};
  return !parts.empty() && parts.size() <= own.size() &&
         std::equal(parts.rbegin(), parts.rend(), own.rbegin(), same_ignoring_case);
}

}  // namespace

std::vector<const Relation*> dynamic_tables_in(const catalog::Catalog& catalog) {
  auto tables = catalog.all<Relation>();
  std::erase_if(tables, [](const Relation* table) {
    return table->kind() != catalog::RelationKind::DynamicTable || table->is_hidden();
  });
  return tables;
}

std::optional<Instant> instant_argument(const Value& value) {
  if (is_null(value)) return std::nullopt;
  return instant_at(std::get<Int128>(value));
}

std::size_t limit_argument(const Value& value) {
  const Int128 limit = is_null(value) ? 0 : std::get<Int128>(value);
  if (limit > kGreatestLimit) {
    throw compilation_error(errc::kInvalidValue,
                            "Value for parameter RESULT_LIMIT exceeds maximum allowable value (10,000).");
  }
  return limit > 0 ? static_cast<std::size_t>(limit) : kDefaultLimit;
}

std::function<bool(const refresh::TableName&)> name_argument(const SessionState& state, const Value& value) {
  if (is_null(value)) return [](const refresh::TableName& /*table*/) { return true; };
  const auto& text = std::get<std::string>(value);
  std::vector<std::string> parts;
  try {
    parts = sql::parse_name(text).parts;
  } catch (const Error&) {
    // The name needs quotes, and was given without them.
    parts = {text};
  }
  std::vector<std::string> whole = parts;
  if (whole.size() == 1) whole.insert(whole.begin(), state.context.schema);
  if (whole.size() == 2) whole.insert(whole.begin(), state.context.database);
  const catalog::CatalogRef catalog = state.services.store.catalog();
  const bind::Names names = state.names(*catalog, "SELECT");
  const auto is_meant = [&](const Relation* table) {
    return names.sees(*table) && has_name(refresh::name_in(*catalog, *table), whole);
  };
  if (std::ranges::any_of(dynamic_tables_in(*catalog), is_meant)) parts = whole;
  return [parts](const refresh::TableName& table) { return has_name(table, parts); };
}

std::string message_of_run(const catalog::Access& access, const catalog::Object* job, int error_number,
                           const std::string& message) {
  const ErrorCode code{error_number};
  const bool withholds = code.may_quote_data() && !access.may_act_for(job != nullptr ? job->owner : "");
  return withholds ? refresh::withheld_message(code) : message;
}

bool shows_extensions(const SessionState& state) {
  return !state.services.strict || state.parameters.text("QUERY_TAG") == kConsoleTag;
}

Cells name_cells(const refresh::TableName& name) {
  return {{"NAME", name.name},
          {"SCHEMA_NAME", name.schema},
          {"DATABASE_NAME", name.database},
          {"QUALIFIED_NAME", name.qualified}};
}

Seconds::Seconds(const catalog::Catalog& catalog) {
  for (const Relation* table : dynamic_tables_in(catalog)) {
    if (table->dynamic().target_lag.value_or(Duration{}) % std::chrono::seconds(1) != Duration{}) digits_ = 3;
  }
}

std::optional<std::int64_t> Seconds::operator()(std::optional<Duration> duration) const {
  if (!duration) return std::nullopt;
  return digits_ == 0 ? std::chrono::round<std::chrono::seconds>(*duration).count()
                      : std::chrono::round<std::chrono::milliseconds>(*duration).count();
}

}  // namespace firn::introspection
