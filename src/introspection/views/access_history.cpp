#include "introspection/views/access_history.h"

#include <array>

#include "introspection/views/catalog_views.h"
#include "types/json.h"

namespace firn::introspection {

using namespace execution;

namespace {

std::string accessed_json(const bind::AccessedObject& object, bool only_direct) {
  constexpr std::array kDomains{"Table", "View", "Dynamic table", "Stream"};
  std::vector<std::string> columns;
  for (const bind::AccessedColumn& column : object.columns) {
    if (only_direct && !column.direct) continue;
    columns.push_back(json::object(
        {{"columnId", json::number(column_id(object.id, column.id))}, {"columnName", json::string(column.name)}}));
  }
  return json::object({{"objectDomain", json::string(kDomains.at(static_cast<std::size_t>(object.kind)))},
                       {"objectId", json::number(raw(object.id))},
                       {"objectName", json::string(object.name)},
                       {"columns", json::array(columns)}});
}

}  // namespace

void list_accesses(const Subject& subject, Listing& rows) {
  for (const QueryRecord& record : subject.logs.queries.records()) {
    if (!record.accesses) continue;
    std::vector<std::string> direct;
    std::vector<std::string> base;
    std::vector<std::string> modified;
    for (const bind::AccessedObject& object : record.accesses->read) {
      if (object.direct) direct.push_back(accessed_json(object, true));
      if (object.kind != catalog::RelationKind::View) base.push_back(accessed_json(object, false));
    }
    for (const bind::AccessedObject& object : record.accesses->written)
      modified.push_back(accessed_json(object, false));
    rows.add({{"QUERY_ID", record.id},
              {"QUERY_START_TIME", record.start},
              {"USER_NAME", record.user},
              {"DIRECT_OBJECTS_ACCESSED", json::array(direct)},
              {"BASE_OBJECTS_ACCESSED", json::array(base)},
              {"OBJECTS_MODIFIED", json::array(modified)},
              {"PARENT_QUERY_ID", unless_empty(record.accesses->parent_id)},
              {"ROOT_QUERY_ID", unless_empty(record.accesses->root_id)},
              {"EVENT_SOURCE", "snowflake_sql"}});
  }
}

}  // namespace firn::introspection
