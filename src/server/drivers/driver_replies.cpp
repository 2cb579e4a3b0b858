#include "server/drivers/driver_replies.h"

#include <fmt/core.h>

#include <array>

#include "base/base64.h"
#include "base/join.h"
#include "base/strings.h"
#include "bind/environment.h"
#include "execution/result_pages.h"
#include "execution/settings.h"
#include "server/drivers/file_transfers.h"
#include "server/drivers/result_arrow.h"
#include "server/http/exposure.h"
#include "server/sessions/logins.h"

namespace firn::server {
namespace {

using execution::Verb;

constexpr int kSeveralStatements = 0xA000;

int statement_type(Verb verb) {
  switch (verb) {
    case Verb::Select:
      return 0x1000;
    case Verb::Insert:
      return 0x3100;
    case Verb::Update:
      return 0x3200;
    case Verb::Delete:
      return 0x3300;
    case Verb::Merge:
      return 0x3400;
    case Verb::MultiInsert:
      return 0x3500;
    case Verb::Copy:
      return 0x3600;
    case Verb::Unload:
      return 0x3700;
    case Verb::AlterSession:
      return 0x4100;
    case Verb::Use:
      return 0x4300;
    case Verb::Show:
      return 0x4400;
    case Verb::Describe:
      return 0x4500;
    case Verb::List:
      return 0x4701;
    case Verb::Transaction:
      return 0x5000;
    case Verb::Get:
      return 0x7101;
    case Verb::Put:
      return 0x7102;
    case Verb::Remove:
      return 0x7103;
    case Verb::Ddl:
      break;
  }
  return 0x6000;
}

std::string name_or_null(std::string_view name) { return name.empty() ? "null" : json::string(name); }

std::string parameters_json(const execution::Parameters& parameters) {
  constexpr std::array kTexts{"BINARY_OUTPUT_FORMAT",
                              "CLIENT_TIMESTAMP_TYPE_MAPPING",
                              "DATE_OUTPUT_FORMAT",
                              "QUERY_TAG",
                              "TIMESTAMP_LTZ_OUTPUT_FORMAT",
                              "TIMESTAMP_NTZ_OUTPUT_FORMAT",
                              "TIMESTAMP_OUTPUT_FORMAT",
                              "TIMESTAMP_TZ_OUTPUT_FORMAT",
                              "TIMEZONE",
                              "TIME_OUTPUT_FORMAT"};
  constexpr std::array kFlagsAndNumbers{"AUTOCOMMIT",
                                        "CLIENT_MEMORY_LIMIT",
                                        "CLIENT_METADATA_REQUEST_USE_CONNECTION_CTX",
                                        "CLIENT_METADATA_USE_SESSION_DATABASE",
                                        "CLIENT_PREFETCH_THREADS",
                                        "CLIENT_RESULT_CHUNK_SIZE",
                                        "CLIENT_RESULT_COLUMN_CASE_INSENSITIVE",
                                        "CLIENT_SESSION_KEEP_ALIVE",
                                        "CLIENT_SESSION_KEEP_ALIVE_HEARTBEAT_FREQUENCY",
                                        "CLIENT_STAGE_ARRAY_BINDING_THRESHOLD",
                                        "JDBC_TREAT_DECIMAL_AS_INT",
                                        "JDBC_TREAT_TIMESTAMP_NTZ_AS_UTC",
                                        "JDBC_USE_SESSION_TIMEZONE",
                                        "JS_TREAT_INTEGER_AS_BIGINT"};
  std::vector<std::string> all;
  const auto add = [&](std::string_view name, std::string_view value) {
    all.push_back(fmt::format(R"({{"name":"{}","value":{}}})", name, value));
  };
  for (const char* name : kTexts) add(name, json::string(parameters.text(name)));
  for (const char* name : kFlagsAndNumbers) add(name, parameters.text(name));
  add("CLIENT_OUT_OF_BAND_TELEMETRY_ENABLED", "false");
  add("CLIENT_TELEMETRY_ENABLED", "false");
  return json::array(all);
}

std::string transfer_json(const Query& query, const Outcome& outcome, const HttpRequest& request) {
  const execution::Result& result = *outcome.result;
  const execution::Transfer& transfer = *result.transfer;
  const bool upload = result.verb == Verb::Put;
  std::vector<std::string> sources = upload ? std::vector{transfer.local} : transfer.files;
  for (std::string& source : sources) source = json::string(source);
  json::Members data{{"queryId", json::string(query.id)},
                     {"command", json::string(upload ? "UPLOAD" : "DOWNLOAD")},
                     {"src_locations", json::array(sources)},

                     {"threshold", "209715200"},
                     {"encryptionMaterial", upload ? "null" : "[]"},
                     {"statementTypeId", std::to_string(statement_type(result.verb))},
                     {"parameters", parameters_json(result.settings->parameters)}};
  for (auto& member : stage_members(query, outcome, request)) data.push_back(std::move(member));
  if (upload) {
    data.insert(data.end(), {{"autoCompress", json::boolean(transfer.auto_compress)},
                             {"overwrite", json::boolean(transfer.overwrite)},
                             {"sourceCompression", json::string(ascii_lower(transfer.source_compression))}});
  } else {
    data.emplace_back("localLocation", json::string(transfer.local));
  }
  return json::object(std::move(data));
}

void add_rows(json::Members& data, const Query& query, const Outcome& outcome, const HttpRequest& request) {
  const execution::Result& result = *outcome.result;
  // The first page is in the reply. The Python connector can deadlock if the first Arrow that it ever decodes is
  // several chunks at once.
  const ColumnBatch batch = page_of(result, 0);
  data.emplace_back("queryResultFormat", json::string(outcome.encoding.arrow ? "arrow" : "json"));
  if (outcome.encoding.arrow) {
    data.emplace_back("rowsetBase64",
                      '"' + (result.row_count() == 0 ? "" : base64_encode(rows_arrow(result, batch))) + '"');
  } else {
    data.emplace_back("rowset", '[' + rows_json(result, batch, outcome.encoding.style) + ']');
  }
  if (!result.pages || result.pages->pages().size() == 1) return;
  std::vector<std::string> chunks;
  for (std::size_t i = 1; i < result.pages->pages().size(); ++i) {
    chunks.push_back(fmt::format(R"({{"url":{0},"rowCount":{1},"uncompressedSize":{2},"compressedSize":{2}}})",
                                 json::string(fmt::format("{}{}{}/{}", base_url(request), kChunkPath, query.id, i)),
                                 result.pages->pages()[i].rows, outcome.encoding.page_bytes[i]));
  }
  data.emplace_back("chunks", json::array(chunks));
  data.emplace_back("chunkHeaders", json::object({{kChunkKeyHeader, json::string(query.key)}}));
}

std::string result_json(const Query& query, const Outcome& outcome, const HttpRequest& request) {
  const execution::Result& result = *outcome.result;
  const execution::SessionContext& context = result.settings->context;
  const std::string rows = std::to_string(result.row_count());
  const std::vector binds(result.bind_count, column_json({"", Type::varchar()}));
  json::Members data{
      {"queryId", json::string(query.id)},
      {"rowtype", row_type_json(result)},
      {"total", rows},
      {"returned", rows},
      {"version", "1"},
      {"statementTypeId", std::to_string(outcome.parts.empty() ? statement_type(result.verb) : kSeveralStatements)},
      {"parameters", parameters_json(result.settings->parameters)},
      {"numberOfBinds", std::to_string(result.bind_count)},
      {"arrayBindSupported", json::boolean(result.verb == Verb::Insert)},
      {"finalDatabaseName", name_or_null(context.database)},
      {"finalSchemaName", name_or_null(context.schema)},
      {"finalWarehouseName", name_or_null(context.warehouse)},
      {"finalRoleName", name_or_null(context.role)}};
  if (result.row_count() == 0) data.emplace_back("metaDataOfBinds", json::array(binds));
  add_rows(data, query, outcome, request);
  // A skipped PUT may be the driver's own request for the URL of one file of many, which looks just the same.
  if (result.transfer) std::ranges::move(stage_members(query, outcome, request), std::back_inserter(data));
  if (std::string stats = stats_json(result); !stats.empty()) data.emplace_back("stats", std::move(stats));
  if (!outcome.parts.empty()) {
    const auto type_of = [](const auto& part) { return std::to_string(statement_type(part.second)); };
    data.emplace_back("resultIds",
                      json::string(join_text(outcome.parts, ",", [](const auto& part) { return part.first; })));
    data.emplace_back("resultTypes", json::string(join_text(outcome.parts, ",", type_of)));
  }
  return json::object(std::move(data));
}

}  // namespace

HttpResponse success_reply(std::string_view data, std::string_view code) {
  return {.body = fmt::format(R"({{"success":true,"code":{},"message":null,"data":{}}})", name_or_null(code), data)};
}

HttpResponse error_reply(const Error& error, std::string_view query_id) {
  const std::string code = json::string(error.code().text());
  const Location place = error.location().value_or(Location{-1, -1});
  json::Members data{{"errorCode", code},
                     {"sqlState", json::string(error.code().sqlstate)},
                     {"line", std::to_string(place.line)},
                     {"pos", std::to_string(place.position)},
                     {"internalError", "false"}};
  if (!query_id.empty()) data.emplace_back("queryId", json::string(query_id));
  // This makes the Python connector ask its `password_callback` for a new password, and log in again.
  if (const auto* expired = dynamic_cast<const PasswordExpired*>(&error)) {
    data.emplace_back("nextAction", json::string("PWD_CHANGE"));
    data.emplace_back("inFlightCtx", json::string(expired->ticket()));
  }
  return {.body = fmt::format(R"({{"success":false,"code":{},"message":{},"data":{}}})", code,
                              message_json(error.what()), json::object(std::move(data)))};
}

HttpResponse login_reply(const Connection& connection, const Connections& all, const Connections::Tokens& tokens) {
  const auto settings = connection.session.settings();
  const execution::SessionContext& context = settings->context;
  const std::string token_life = std::to_string(all.token_life().count());
  // The master token lasts as long as its session. Version 5 of the Python connector gives it up by its own clock,
  // which starts at the last renewal and not the last use, so this leaves room. Heartbeats come within a quarter of it.
  const std::string master_life = std::to_string(3 * all.timeout().count());
  // A login and a renewal have different names for the same things.
  return success_reply(
      json::object({{"token", json::string(tokens.session)},
                    {"sessionToken", json::string(tokens.session)},
                    {"masterToken", json::string(tokens.master)},
                    {"validityInSeconds", token_life},
                    {"validityInSecondsST", token_life},
                    {"masterValidityInSeconds", master_life},
                    {"validityInSecondsMT", master_life},
                    {"sessionId", std::to_string(raw(connection.session.id()))},
                    {"serverVersion", json::string(std::get<std::string>(bind::installation_value("CURRENT_VERSION")))},
                    {"parameters", parameters_json(settings->parameters)},
                    {"sessionInfo", json::object({{"databaseName", name_or_null(context.database)},
                                                  {"schemaName", name_or_null(context.schema)},
                                                  {"warehouseName", name_or_null(context.warehouse)},
                                                  {"roleName", name_or_null(context.role)}})}}));
}

HttpResponse query_reply(const Query& query, const OutcomeRef& outcome, const HttpRequest& request, bool detached) {
  if (!outcome) {
    return success_reply(fmt::format(R"({{"queryId":"{0}","getResultUrl":"/queries/{0}/result"}})", query.id),
                         detached ? "333334" : "333333");
  }
  if (outcome->error) return error_reply(*outcome->error, query.id);
  return success_reply(outcome->result->transfer && !outcome->encoding.skips_upload
                           ? transfer_json(query, *outcome, request)
                           : result_json(query, *outcome, request));
}

HttpResponse monitoring_reply(const QueryRef& query) {
  if (!query) return success_reply(R"({"queries":[]})");
  const OutcomeRef outcome = query->wait();
  json::Members entry{{"id", json::string(query->id)},
                      {"sqlText", json::string(query->sql)},
                      {"sessionId", std::to_string(raw(query->session))},
                      {"startTime", std::to_string(epoch_milliseconds(query->created_on))},
                      {"endTime", std::to_string(outcome ? epoch_milliseconds(outcome->end) : 0)}};
  const char* status = outcome ? "SUCCESS" : "RUNNING";
  if (outcome && outcome->failed) {
    status = "FAILED_WITH_ERROR";
    entry.emplace_back("errorCode", json::string(outcome->error->code().text()));
    entry.emplace_back("errorMessage", message_json(outcome->error->what()));
  }
  entry.emplace_back("status", json::string(status));
  return success_reply(json::object({{"queries", json::array({json::object(std::move(entry))})}}));
}

HttpResponse chunk_reply(const Outcome& outcome, std::size_t page) {
  const execution::Result& result = *outcome.result;
  const ColumnBatch batch = result.pages->read(page);
  if (outcome.encoding.arrow)
    return {.body = rows_arrow(result, batch), .content_type = "application/vnd.apache.arrow.stream"};
  // The rows have no outer brackets, so Node's driver must not take them for JSON. Python's needs the charset.
  return {.body = rows_json(result, batch, outcome.encoding.style), .content_type = "text/plain; charset=utf-8"};
}

}  // namespace firn::server
