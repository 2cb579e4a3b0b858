#include "server/tail_events.h"

#include <fmt/core.h>

#include <cmath>
#include <span>

#include "server/sessions/result_text.h"
#include "types/json.h"

namespace firn::server {
namespace {

std::string tail_cell(const execution::Result& result, const Row& row, std::size_t column) {
  if (is_null(row[column])) return "null";
  const Type& type = result.columns[column].type;
  const auto* real = std::get_if<double>(&row[column]);
  const bool bare = real != nullptr ? std::isfinite(*real) : type.is_numeric() || type.kind == TypeKind::Boolean;
  return bare ? result.text_of(row, column) : json::string(result.text_of(row, column));
}

}  // namespace

void write_events(const session::Tail& tail, const session::TailBatch& batch, const EventSink& sink) {
  const execution::Result& result = batch.result;
  const std::size_t width = batch.width();
  std::vector<std::string> keys;
  std::vector<std::string> types;
  for (const execution::ResultColumn& column : std::span(result.columns).first(width)) {
    keys.push_back(json::string(column.name));
    types.push_back(json::string(to_string(column.type)));
  }
  sink("begin", fmt::format(R"({{"event":"begin","snapshot":{},"columns":{},"types":{}}})", batch.is_snapshot,
                            json::array(keys), json::array(types)));
  tail.for_each_part(batch, [&](const std::vector<Row>& rows) {
    for (const Row& row : rows) {
      std::string members;
      for (std::size_t i = 0; i < width; ++i) members += (i > 0 ? "," : "") + keys[i] + ':' + tail_cell(result, row, i);
      sink("change", fmt::format(R"({{"event":"change","action":{},"is_update":{},"row_id":{},"row":{{{}}}}})",
                                 tail_cell(result, row, width), tail_cell(result, row, width + 1),
                                 tail_cell(result, row, width + 2), members));
    }
  });
  sink("commit", fmt::format(R"({{"event":"commit","position":"{}"}})", batch.position));
}

std::string error_event(const Error& error) {
  return fmt::format(R"({{"event":"error","code":"{}","sqlState":"{}","message":{}}})", error.code().text(),
                     error.code().sqlstate, message_json(error.what()));
}

}  // namespace firn::server
