#include "objects/explain_changes.h"

#include <fmt/core.h>

#include "base/overloaded.h"
#include "execution/listing.h"
#include "execution/lookup.h"
#include "execution/options.h"
#include "objects/descriptor.h"
#include "objects/grants/authorize.h"
#include "objects/kinds/dynamic_table.h"
#include "types/json.h"

namespace firn::objects {

using namespace execution;

namespace {

using PredictedTables = std::vector<PredictedTable>;

constexpr std::string_view kDomain = "DYNAMIC_TABLE";

PredictedTables touched_tables(const StatementContext& ctx, const sql::ExplainChanges& explain) {
  const catalog::CatalogRef catalog = ctx.store().catalog();
  const bind::Names names = ctx.state.names(*catalog, "EXPLAIN");
  PredictedTables tables;
  std::visit(Overloaded{[&](const sql::Create& create) {
                          check_distinct_options(create.options);
                          tables.push_back(predict_after(ctx, create));
                        },
                        [&](const sql::Alter& alter) {
                          check_distinct_options(alter.options);
                          for (const sql::Name& name : alter.names) {
                            if (!alter.if_exists || !lacks_object(names, name, alter.kind))
                              tables.push_back(predict_after(ctx, alter, name));
                          }
                        },
                        [&](const sql::Drop& drop) {
                          if (drop.if_exists && lacks_object(names, drop.name, drop.kind)) return;
                          tables.push_back(
                              {"DROP", refresh::name_in(*catalog, relation_of_kind(names, drop.name, drop.kind))});
                        }},
             explain.statement);
  return tables;
}

std::string fully_quoted(const refresh::TableName& name) {
  std::string text;
  for (const std::string* part : {&name.database, &name.schema, &name.name}) {
    text += text.empty() ? "\"" : ".\"";
    for (const char c : *part) text.append(c == '"' ? 2 : 1, c);
    text += '"';
  }
  return text;
}

json::Members properties_of(const refresh::Prediction& prediction) {
  using enum refresh::RefreshAction;
  const bool fails = !prediction.failure.empty();
  const refresh::RefreshAction action = prediction.action;
  const char* without_action = fails ? "FAILURE" : "CREATE";
  json::Members properties{
      {"effective_refresh_action", json::string(action == None ? without_action : name_of(action))},
      {"effective_refresh_action_is_incremental",
       json::boolean(action == Incremental || action == CustomIncremental || action == NoData)},
      {"is_expect_failure", json::boolean(fails)}};
  const auto add = [&](const char* name, std::string_view text) {
    if (!text.empty()) properties.emplace_back(name, json::string(text));
  };
  add("effective_refresh_action_reason", prediction.reinit_reason);
  add("expect_failure_reason", prediction.failure);
  add("refresh_mode", fails ? "" : name_of(prediction.mode));
  add("refresh_mode_reason", prediction.mode_reason);
  return properties;
}

std::string effects_json(const PredictedTable& table) {
  if (!table.refresh) return json::array({});
  return json::array({json::object({{"effect_type", json::string("DYNAMIC_TABLE_REFRESH")},
                                    {"properties", json::object(properties_of(*table.refresh))}})});
}

std::string changes_as_json(const PredictedTables& tables) {
  std::vector<std::string> objects;
  objects.reserve(tables.size());
  for (const PredictedTable& table : tables) {
    objects.push_back(json::object({{"operation", json::string(table.operation)},
                                    {"domain", json::string(kDomain)},
                                    {"name", json::string(fully_quoted(table.name))},
                                    {"changes", json::array({})},
                                    {"effects", effects_json(table)}}));
  }
  return json::array(objects);
}

std::string changes_as_text(const PredictedTables& tables) {
  std::string text;
  for (const PredictedTable& table : tables) {
    text += fmt::format("{}{} {} {}", text.empty() ? "" : "\n", table.operation, kDomain, fully_quoted(table.name));
    for (const auto& [name, value] : table.refresh ? properties_of(*table.refresh) : json::Members{})
      text += fmt::format("\n  {}: {}", name, json::unquote(value));
  }
  return text;
}

}  // namespace

void authorize(const StatementContext& ctx, const catalog::Catalog& catalog, const sql::ExplainChanges& explain) {
  std::visit([&](const auto& statement) { authorize(ctx, catalog, statement); }, explain.statement);
}

Result execute(const StatementContext& ctx, const sql::ExplainChanges& explain) {
  using Format = sql::ExplainFormat;
  const PredictedTables tables = touched_tables(ctx, explain);
  if (explain.format != Format::Tabular) {
    Listing content("content");
    content.add({{"content", explain.format == Format::Json ? changes_as_json(tables) : changes_as_text(tables)}});
    return result_of(content.take());
  }
  Listing rows("operation domain name changes:array effects:array");
  for (const PredictedTable& table : tables) {
    rows.add({{"operation", table.operation},
              {"domain", kDomain},
              {"name", fully_quoted(table.name)},
              {"changes", json::array({})},
              {"effects", effects_json(table)}});
  }
  return result_of(rows.take());
}

}  // namespace firn::objects
