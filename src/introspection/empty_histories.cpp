#include "introspection/empty_histories.h"

#include "execution/listing.h"

namespace firn::introspection {

using namespace execution;

std::optional<bind::TableFunction> empty_history_function(std::string_view name) {
  const auto without_rows = [](std::vector<bind::Parameter> parameters, const char* columns) {
    return bind::TableFunction{std::move(parameters),
                               [columns](const Row& /*args*/) { return Listing(columns, kNanosecondScale).take(); }};
  };
  const auto in_range = [](const char* object) -> std::vector<bind::Parameter> {
    return {{"DATE_RANGE_START", Type::timestamp_ltz()},
            {"DATE_RANGE_END", Type::timestamp_ltz()},
            {object, Type::varchar()}};
  };
  if (name == "AUTOMATIC_CLUSTERING_HISTORY") {
    return without_rows(in_range("TABLE_NAME"),
                        "START_TIME:time END_TIME:time TABLE_NAME CREDITS_USED:seconds NUM_BYTES_RECLUSTERED:number "
                        "NUM_ROWS_RECLUSTERED:number");
  }
  if (name == "SEARCH_OPTIMIZATION_HISTORY") {
    return without_rows(in_range("TABLE_NAME"),
                        "START_TIME:time END_TIME:time CREDITS_USED:seconds INDEX_ID:number INDEX_NAME INDEX_TYPE "
                        "BASE_TABLE_ID:number BASE_TABLE_NAME TABLE_NAME");
  }
  return std::nullopt;
}

}  // namespace firn::introspection
